"""Measure one frame of a fixed camera against its keyframes, the cheapest way first."""

import math
import statistics
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from firmware.frames.shots import image_of, pose_of
from firmware.season.course import IDENTITY, Aim, Course, Seen
from firmware.season.following import MOST_KEYFRAMES, MOST_RUNS, is_whitened
from store.errors import BadFileError, DamageError
from store.records import Shot
from store.store import Store
from vision.fixed_view import SIZE, Fit, Picture, follow, pooled, search
from vision.quality import FOGGED, flags_of

PIXELS = SIZE[0] * SIZE[1]
FOG_CLEARNESS = 0.45  # of the keyframes' usual
ENOUGH_SHARE = 0.3  # of one keyframe's corners, to need no other
SURVEY_EVERY = 16  # frames: then the oldest keyframe that matches well takes over
SLIGHT_SHARE = 0.15  # so few corners may be dirt on the window, or the housing
TURNED_DEG, STILL_DEG = 5.0, 2.0


class Match(NamedTuple):
    against: str
    fit: Fit


class Measurer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._picture = lru_cache(MOST_KEYFRAMES + MOST_RUNS)(self._load)

    def seen(self, course: Course, frame_id: str, shot: Shot, has_turned: bool | None) -> Seen:
        image = image_of(self._store, shot, PIXELS)
        if flags := flags_of(image):
            return Seen(flags=flags)
        picture, match = Picture(image), None
        if course["views"]:
            origin = course["views"][-1]["aim"]["origin"]
            usual = [each["clearness"] for each in course["keyframes"] if each["aim"]["origin"] == origin]
            is_dull = (
                usual and not has_turned and picture.clearness < FOG_CLEARNESS * statistics.median(usual)
            )
            if is_dull and is_whitened(course, picture.paleness):
                return Seen(flags=[FOGGED])
            match = self._matched(course, picture)
            # If it is neither white nor the view, the camera may have been turned to a plainer scene.
            if is_dull and match and match.against in (each["frame"] for each in course["keyframes"]):
                return Seen(flags=[FOGGED])
        against, (step, share, *_) = match or (frame_id, (np.array(IDENTITY), 1.0))
        return Seen(
            flags=[],
            clearness=picture.clearness,
            paleness=picture.paleness,
            against=against,
            step=step.tolist(),
            share=share,
        )

    def _matched(self, course: Course, picture: Picture) -> Match | None:
        view, home = course["views"][-1]["aim"], course["views"][0]["aim"]["origin"]
        is_survey, is_lost = course["count"] % SURVEY_EVERY == 0, view["origin"] != home
        guesses = [view, *(run["aims"][-1] for run in course["runs"])]
        best = None
        for guess in sorted(guesses, key=lambda each: each["origin"] != home):
            if match := self._followed(course, picture, guess, is_survey):
                best = max(best or match, match, key=lambda each: each.fit.share)
            if best and best.fit.share >= SLIGHT_SHARE:
                return (is_lost and is_survey and self._searched(course, picture, home)) or best
        found = self._searched(course, picture, home)
        if is_lost and not found:
            found = self._searched(course, picture, view["origin"])
        return found if found and (not best or found.fit.share > 2 * best.fit.share) else best

    def _followed(self, course: Course, picture: Picture, guess: Aim, oldest_first: bool) -> Match | None:
        """Against the best keyframe. Where that shows too few corners, the others add theirs."""
        keyframes = [each for each in course["keyframes"] if each["aim"]["origin"] == guess["origin"]]
        if not oldest_first:
            keyframes.sort(key=lambda each: -each["used"])
        known = {each["frame"]: np.array(each["aim"]["matrix"]) for each in keyframes}
        fits = {}
        for frame_id, matrix in (known or {guess["origin"]: np.eye(3)}).items():
            earlier = self._picture(frame_id)
            if earlier and (fit := follow(earlier, picture, guess["matrix"] @ np.linalg.inv(matrix))):
                fits[frame_id] = fit
                if fit.share >= ENOUGH_SHARE:
                    break
        if not fits:
            return None
        against = max(fits, key=lambda each: fits[each].share)
        if len(fits) == 1:
            return Match(against, fits[against])
        # Fitted from the newest, as the least has happened to the lens since.
        newest = known[next(each["frame"] for each in course["keyframes"][::-1] if each["frame"] in known)]
        to_newest = {each: newest @ np.linalg.inv(known[each]) for each in fits}
        start = fits[against].homography @ np.linalg.inv(to_newest[against])
        step = pooled([(fit, to_newest[each]) for each, fit in fits.items()], start) @ to_newest[against]
        return Match(against, fits[against]._replace(homography=step))

    def _searched(self, course: Course, picture: Picture, origin: str) -> Match | None:
        keyframes = [each for each in course["keyframes"] if each["aim"]["origin"] == origin]
        latest = sorted(keyframes, key=lambda each: -each["used"])[:2]
        for frame_id, aim in {each["frame"]: each["aim"] for each in latest + keyframes[:1]}.items():
            if (earlier := self._picture(frame_id)) and (fit := search(earlier, picture)):
                guess = Aim(origin=origin, matrix=(fit.homography @ aim["matrix"]).tolist())
                return self._followed(course, picture, guess, False) or Match(frame_id, fit)
        return None

    def _load(self, frame_id: str) -> Picture | None:
        try:
            return Picture(image_of(self._store, self._store.facts.index.fact(frame_id).value, PIXELS))
        except (BadFileError, DamageError):
            return None  # the other keyframes serve, and `check` names the photo


def turned_deg(store: Store, before: Shot, after: Shot) -> float | None:
    """By the IMU. Without a compass it is the change of tilt alone."""
    one, other = pose_of(store, before), pose_of(store, after)
    if one.world_from_camera is None or other.world_from_camera is None:
        return None
    if one.has_heading and other.has_heading:
        cosine = (np.trace(one.world_from_camera.T @ other.world_from_camera) - 1) / 2
    else:
        cosine = one.world_from_camera[2] @ other.world_from_camera[2]
    return math.degrees(math.acos(np.clip(cosine, -1, 1)))


def has_turned(store: Store, before: Shot, after: Shot) -> bool | None:
    """None if the IMU cannot tell: without a compass, it misses a turn round the pole."""
    if (angle_deg := turned_deg(store, before, after)) is None:
        return None
    if angle_deg < STILL_DEG and pose_of(store, before).has_heading and pose_of(store, after).has_heading:
        return False
    return True if angle_deg > TURNED_DEG else None
