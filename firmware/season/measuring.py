"""Measure one frame of a fixed camera against its keyframes, the cheapest way first."""

import math
import statistics
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from firmware.analysis.engine import Engine
from firmware.frames.shots import image_of, pose_of
from firmware.season.course import IDENTITY, Aim, Course, Seen, between_px, seconds_between
from firmware.season.following import (
    DAY_S,
    MAX_KEYFRAMES,
    MAX_RUNS,
    ROUGH_PX,
    SURE_STRENGTH,
    is_sure,
    is_weakly_registered,
    is_whitened,
)
from firmware.season.rulings import Ruling
from store.errors import BadFileError, DamageError
from store.fact import Fact
from store.records import Shot
from store.store import Store
from vision.arrays import Array
from vision.quality import FOGGED, flags_of
from vision.registration import register
from vision.registration.fixed_view import PIXELS, Fit, Picture, follow, layouts_apart, pooled

FOG_CLEARNESS = 0.4  # of the keyframes' usual
ENOUGH_SHARE = 0.3  # of one keyframe's corners, to need no other
SURVEY_EVERY = 16  # frames: then the oldest keyframe that matches well takes over
SLIGHT_SHARE = 0.15  # so few corners may be dirt on the window, or the housing
MIN_STRENGTH = 10.0  # from one spot, even bare trees against leaves reach this
TURNED_DEG, STILL_DEG = 5.0, 2.0
SUDDEN_S, SOON_S = 1.5 * DAY_S, 5 * DAY_S  # nothing grows out of recognition in this time
MAX_INTERVAL_S = 20 * DAY_S
OTHER_LAYOUT, OTHER_LAYOUT_SOON = 0.19, 0.16


class Match(NamedTuple):
    against: str
    aim: Aim
    step: Array
    share: float = 0.0  # if corners were tracked
    strength: float = 0.0


class Measurer:
    def __init__(self, engine: Engine) -> None:
        self._store, self._network = engine.store, engine.network
        self._picture = lru_cache(MAX_KEYFRAMES + MAX_RUNS)(self._load)

    def seen(
        self, course: Course, frame: Fact, time_s: float | None, has_turned: bool | None, ruling: Ruling
    ) -> Seen:
        image, is_vouched = image_of(self._store, frame.value, PIXELS), ruling.is_good or ruling.has_moved
        if not is_vouched and (flags := flags_of(image)):
            return Seen(flags=flags)
        picture, match = Picture(image, self._network), None
        if course["views"]:
            view = course["views"][-1]["aim"]
            usual = [
                each["clearness"] for each in course["keyframes"] if each["aim"]["origin"] == view["origin"]
            ]
            is_dull = picture.clearness < FOG_CLEARNESS * statistics.median(usual or [0])
            is_dull = is_dull and not (has_turned or is_vouched)
            if is_dull and is_whitened(course, picture.paleness):
                return Seen(flags=[FOGGED])
            match = self._matched(course, picture)
            is_in_scene = match is not None and match.aim["origin"] == view["origin"]
            if is_dull and is_in_scene:
                return Seen(flags=[FOGGED])
            if ruling.has_moved:
                match = (
                    match
                    if match and between_px(view, match.aim) >= (1 if match.share else ROUGH_PX)
                    else None
                )
            elif not is_in_scene and has_turned is False:
                match = self._unmoved(course)
            elif not match:
                match = self._presumed(course, picture, time_s, has_turned)
        seen = Seen(flags=[], clearness=picture.clearness, paleness=picture.paleness)
        if match is None:
            return seen | {"against": frame.id, "step": IDENTITY, "share": 1.0}
        seen["against"], seen["step"] = match.against, match.step.tolist()
        return seen | {"share": match.share} if match.share else seen | {"strength": match.strength}

    def _matched(self, course: Course, picture: Picture) -> Match | None:
        """Corners first, from where the camera was. Then registration, in this scene before any other."""
        guesses = [course["views"][-1]["aim"], *(run["aims"][-1] for run in course["runs"])]
        best = None
        for guess in guesses:
            if match := self._followed(course, picture, guess, course["count"] % SURVEY_EVERY == 0):
                best = max(best or match, match, key=lambda each: each.share)
            if best and best.share >= SLIGHT_SHARE:
                return best
        origins = [each["origin"] for each in guesses] + [
            each["aim"]["origin"] for each in course["keyframes"]
        ]
        for origin in dict.fromkeys(origins):
            if found := self._registered(course, picture, origin):
                is_same = best and between_px(best.aim, found.aim) < ROUGH_PX
                return best if best and is_same and best.share > found.share else found
        return None

    def _followed(self, course: Course, picture: Picture, guess: Aim, oldest_first: bool) -> Match | None:
        """Against the best keyframe. Where that shows too few corners, the others add theirs."""
        known, fits = _keyframes(course, guess["origin"], oldest_first), dict[str, Fit]()
        for frame_id, earlier in self._pictures(known):
            if fit := follow(earlier, picture, guess["matrix"] @ np.linalg.inv(known[frame_id])):
                fits[frame_id] = fit
                if fit.share >= ENOUGH_SHARE:
                    break
        if not fits:
            return None
        against = max(fits, key=lambda each: fits[each].share)
        step = fits[against].homography
        if len(fits) > 1:
            # Fitted from the newest, as the least has happened to the lens since.
            *_, newest = _keyframes(course, guess["origin"], oldest_first=True).values()
            to_newest = {each: newest @ np.linalg.inv(known[each]) for each in fits}
            start = step @ np.linalg.inv(to_newest[against])
            step = pooled(picture, [(fit, to_newest[each]) for each, fit in fits.items()], start)
            step = step @ to_newest[against]
        aim = Aim(origin=guess["origin"], matrix=(step @ known[against]).tolist())
        return Match(against, aim, step, share=fits[against].share)

    def _registered(self, course: Course, picture: Picture, origin: str) -> Match | None:
        """With the scene's newest keyframe; unless that is sure, with the last used and the first too."""
        known, best = _keyframes(course, origin, oldest_first=True), None
        tried = next(reversed(known)), next(iter(_keyframes(course, origin))), next(iter(known))
        for frame_id, earlier in self._pictures(dict.fromkeys(tried)):
            found = register(earlier, picture, is_fixed=True)
            if found and found.strength > (best.strength if best else MIN_STRENGTH):
                aim = Aim(origin=origin, matrix=(found.second_from_first @ known[frame_id]).tolist())
                best = Match(frame_id, aim, found.second_from_first, strength=found.strength)
                if found.strength >= SURE_STRENGTH:
                    break
        if best is None or between_px(course["views"][-1]["aim"], best.aim) < 1:  # corners have been tried
            return best
        finer = self._followed(course, picture, best.aim, oldest_first=False)
        return (finer and self._followed(course, picture, finer.aim, oldest_first=False)) or best

    def _presumed(
        self, course: Course, picture: Picture, time_s: float | None, has_turned: bool | None
    ) -> Match | None:
        """Lost landmarks prove nothing. The camera has not moved, unless the picture shows somewhere else."""
        view, last = course["views"][-1]["aim"], course["last"]
        assert last
        gap_s = seconds_between(last["time_s"], time_s)
        # A few days, and then weeks of nothing, are more often a trial at home than the start of a season.
        was_trial = gap_s > max(MAX_INTERVAL_S, seconds_between(course["scene_since_s"], last["time_s"]))
        # A view that matched yesterday is not lost overnight, except under snow.
        is_sudden = gap_s < SUDDEN_S and is_sure(last["seen"]) and course["clear"] > 1
        if not has_turned and (not is_sudden or is_whitened(course, picture.paleness)):
            _, earlier = next(self._pictures(_keyframes(course, view["origin"])), (None, None))
            limit = OTHER_LAYOUT_SOON if gap_s < SOON_S or was_trial else OTHER_LAYOUT
            if earlier is None or layouts_apart(earlier, picture) < limit:
                return self._unmoved(course)
        for aim in (run["aims"][-1] for run in course["runs"] if run["aims"][-1]["origin"] != view["origin"]):
            if (earlier := self._picture(aim["origin"])) and layouts_apart(
                earlier, picture
            ) < OTHER_LAYOUT_SOON:
                return self._unmoved(course, aim)
        return None

    def _unmoved(self, course: Course, aim: Aim | None = None) -> Match:
        """By default, since the last frame."""
        last = course["last"]
        aim = aim or (
            last["aim"] if last and not is_weakly_registered(last["seen"]) else course["views"][-1]["aim"]
        )
        against, matrix = next(iter(_keyframes(course, aim["origin"]).items()))
        return Match(against, aim, aim["matrix"] @ np.linalg.inv(matrix))

    def _pictures(self, known: Iterable[str]) -> Iterator[tuple[str, Picture]]:
        return ((each, picture) for each in known if (picture := self._picture(each)))

    def _load(self, frame_id: str) -> Picture | None:
        try:
            image = image_of(self._store, self._store.facts.index.fact(frame_id).value, PIXELS)
        except (BadFileError, DamageError):
            return None  # the other keyframes serve, and `check` names the photo
        return Picture(image, self._network)


def _keyframes(course: Course, origin: str, oldest_first: bool = False) -> dict[str, Array]:
    """A scene's, each with its matrix, the last used first. One that is no scene yet has only its origin."""
    keyframes = [each for each in course["keyframes"] if each["aim"]["origin"] == origin]
    if not oldest_first:
        keyframes = sorted(keyframes, key=lambda each: each["used"])[::-1]
    return {each["frame"]: np.array(each["aim"]["matrix"]) for each in keyframes} or {origin: np.eye(3)}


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
