"""Routes tend to start and end at someone's door, so the page shows nothing from near their ends."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from firmware.frames.frame import position_of
from firmware.frames.north import EARTH_RADIUS_M
from firmware.frames.route import Route
from firmware.frames.selecting import Frames
from firmware.frames.timekeeping import tracked_of
from store.fact import Fact
from store.records import PLACE, VISIT, Shot
from store.register import Roll
from store.store import Store
from vision.arrays import Array

WALKING_M_PER_S = 1.4


class Candidate(NamedTuple):
    """A frame that the page might pick as an example."""

    key: str
    shot: Shot
    time: datetime | None
    is_visit: bool


class Trim:
    """Give it all of a store's routes: a door is no less private for lying outside a selection."""

    def __init__(self, routes: Sequence[Route], trim_m: float) -> None:
        self._routes, self._trim_m = routes if trim_m else [], trim_m
        self._ends = np.array([on_globe(end) for route in self._routes for end in route.ends]).reshape(-1, 3)
        self._photos: set[str] = set()
        self.frame_ids: set[str] = set()  # of the frames whose photos are kept back

    def look_through(self, every: Frames) -> None:
        """Find the photos to keep back, under whatever frame or view they come up."""
        unplaced = {key for route in self._routes for key in self._unplaced_ends(route)}
        store = every.store
        for frame in map(store.facts.index.fact, every.fact_ids if self._routes else ()):
            if "station" not in frame.value and (
                self.is_near(position_of(frame.value, tracked_of(store.facts, frame)))
                or (frame.key in unplaced and not _is_chosen(store, frame))
            ):
                self._photos.add(frame.value["photo"])
                self.frame_ids.add(frame.id)

    def is_near(self, position: Sequence[float] | None) -> bool:
        if not position or not len(self._ends):
            return False
        return bool((self._ends @ on_globe(position)).max() > math.cos(self._trim_m / EARTH_RADIUS_M))

    def hides(self, shot: Shot) -> bool:
        return shot["photo"] in self._photos or self.is_near(shot.get("position"))

    def picked_from(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A device shoots from the moment that it is switched on, which is often indoors, and for any time.

        So a photo that it took is fit only at a place, or with a fix that puts it well along a route.
        """
        keys = {each.key for each in candidates if "moment" in each.shot and not each.is_visit}
        placed = (
            point.key for route in self._routes if route.ends for point in route.points if point.position
        )
        unsure = keys.difference(placed) if keys and self._trim_m else set()
        return [
            each
            for each in candidates
            if "station" in each.shot or not (each.key in unsure or self.hides(each.shot))
        ]

    def _unplaced_ends(self, route: Route) -> Iterator[str]:
        """The frames with no position that may be near an end, by their time or by the fixes around them."""
        trim_s, last_fix = self._trim_m / WALKING_M_PER_S, None
        since_fix: list[str] = []
        for point in route.points:
            if point.position:
                if since_fix and (last_fix is None or self.is_near(last_fix) or self.is_near(point.position)):
                    yield from since_fix
                since_fix, last_fix = [], point.position
            elif min(point.time - route.start, route.end - point.time).total_seconds() < trim_s:
                yield point.key
            elif route.ends:
                since_fix.append(point.key)
        yield from since_fix


def _is_chosen(store: Store, frame: Fact) -> bool:
    """With no position to go by, a photo that a person imported or filed is one that they chose."""
    visit = store.facts.get(VISIT, frame.key)
    return "moment" not in frame.value or bool(
        visit and Roll(store.facts, PLACE).current(visit.value["place"] or "")
    )


def on_globe(position: Sequence[float]) -> Array:
    """A unit vector, which has no seam at the date line."""
    latitude, longitude = map(math.radians, position[:2])
    across = math.cos(latitude)
    return np.array([across * math.cos(longitude), across * math.sin(longitude), math.sin(latitude)])
