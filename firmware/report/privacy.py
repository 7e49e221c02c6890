"""Routes tend to start and end at someone's door, so the page shows nothing from near their ends."""

import math
from collections.abc import Sequence

import numpy as np

from firmware.frames.north import EARTH_RADIUS_M
from firmware.frames.routes import Point, Route
from firmware.frames.selecting import Frame, Frames
from firmware.places.visiting import CONFIRMED
from store.records import Shot
from vision.arrays import Array

WALKING_M_PER_S = 1.4


class Trim:
    """Give it all of a store's frames and routes: a door is no less private for lying outside a selection."""

    def __init__(self, frames: Frames, routes: Sequence[Route], trim_m: float) -> None:
        self.trim_m = trim_m
        fixes = [[point.position for point in route.points if point.position] for route in routes]
        self._ends = np.array([on_globe(each[end]) for each in fixes if each for end in (0, -1)]).reshape(
            -1, 3
        )
        self._photos: set[str] = set()
        unplaced = {key for route in routes for key in self._unplaced_ends(route)}
        for frame in frames if trim_m and routes else ():
            # With no position to go by, a photo that a person imported or filed is one that they chose.
            is_chosen = "moment" not in frame.shot or (frame.placed and frame.placed.how == CONFIRMED)
            if self._is_at_an_end(frame) or (frame.fact.key in unplaced and not is_chosen):
                self._photos.add(frame.shot["photo"])

    def is_near(self, position: Sequence[float] | None) -> bool:
        if not position or not self.trim_m:
            return False
        return bool((self._ends @ on_globe(position) > math.cos(self.trim_m / EARTH_RADIUS_M)).any())

    def hides(self, shot: Shot) -> bool:
        return shot["photo"] in self._photos or self.is_near(shot.get("position"))

    def _is_at_an_end(self, frame: Frame) -> bool:
        return "station" not in frame.shot and self.is_near(frame.position)

    def _unplaced_ends(self, route: Route) -> set[str]:
        """The frames with no position that may be near an end, by their time or by the fixes around them."""
        start, end, trim_s = route.points[0].time, route.points[-1].time, self.trim_m / WALKING_M_PER_S
        keys = {
            point.key
            for point in route.points
            if not point.position and min(point.time - start, end - point.time).total_seconds() < trim_s
        }
        if any(point.position for point in route.points):
            keys |= self._after_near_fixes(route.points) | self._after_near_fixes(route.points[::-1])
        return keys

    def _after_near_fixes(self, points: Sequence[Point]) -> set[str]:
        keys, is_near = set(), True
        for point in points:
            if point.position:
                is_near = self.is_near(point.position)
            elif is_near:
                keys.add(point.key)
        return keys


def on_globe(position: Sequence[float]) -> Array:
    """A unit vector, which has no seam at the date line."""
    latitude, longitude = map(math.radians, position[:2])
    across = math.cos(latitude)
    return np.array([across * math.cos(longitude), across * math.sin(longitude), math.sin(latitude)])
