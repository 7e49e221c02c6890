"""Guidance to a stored view. It is always to the first photo, so that error does not build up."""

from collections import deque
from dataclasses import replace

from firmware.analysis.engine import Engine
from firmware.frames.shots import image_of, pose_of
from firmware.places.visiting import find_view, views_of
from store.errors import LookbackError
from store.fact import Fact
from store.records import PLACE, Shot
from store.register import Register
from store.store import Store
from vision.guidance import Advice, Guide
from vision.registration import TRACKING_PIXELS

STEADY_FRAMES, AGREEING = 3, 2


def first_views(store: Store, place: str, view: str | None = None) -> list[Fact]:
    """The first photo's fact for the named view of a place (an id), or for each of its views."""
    if view is not None:
        return [find_view(store, place, view)[0]]
    if not (views := views_of(store, place)):
        raise LookbackError(f'"{Register(store.facts, PLACE).name(place)}" has no view to go back to')
    return [facts[0] for facts in views.values()]


def guide_to(engine: Engine, view: Fact) -> Guide:
    """Make it once, and ask it about each frame."""
    store, shot = engine.store, view.value["shots"][0]
    return Guide(
        engine.network, image_of(store, shot, TRACKING_PIXELS), pose_of(store, shot), lens_known(shot)
    )


def lens_known(shot: Shot) -> bool:
    return "calibration" in shot or "hfov_deg" in shot.get("pose", {})


class Steadier:
    """One frame's steps are noisy. A step or a match counts if the latest frame and a recent one agree."""

    def __init__(self) -> None:
        self._recent: deque[Advice] = deque(maxlen=STEADY_FRAMES)

    def add(self, advice: Advice) -> Advice:
        self._recent.append(advice)

        def agreed(part: str) -> int:
            votes = [int(getattr(each, part)) for each in self._recent]
            return votes[-1] if sum(votes) * votes[-1] >= AGREEING else 0

        return replace(
            advice,
            step_right=agreed("step_right"),
            step_nearer=agreed("step_nearer"),
            step_up=agreed("step_up"),
            matched=bool(agreed("matched")),
        )
