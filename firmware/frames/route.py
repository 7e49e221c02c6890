"""One walk or ride: its length, and its shares weighted by distance."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import nan
from typing import NamedTuple

import numpy as np

from firmware.frames.frame import Frame
from firmware.frames.north import way
from firmware.frames.trail import Point, Trail
from vision.arrays import Array

WANDER_M, MOST_WANDER_M = 8.0, 30.0  # how far a GPS strays while it stands; more if it says so itself

Position = tuple[float, float]


class Roles(NamedTuple):
    """The names of the classes that count as each."""

    green: list[str]
    sky: list[str]
    rig: list[str]  # left out of the total


@dataclass(frozen=True)
class Route:
    points: Iterable[Point]
    weights_m: Sequence[float]  # how much of the route each point stands for
    start: datetime
    end: datetime
    ends: list[Position]  # the first and the last that are known, if any is
    length_m: float | None  # None without positions, and then the frames count equally
    green_view: float | None
    sky_share: float | None
    unknown_share: float | None
    roles: Roles
    hfov_deg: float  # the median, as is the pitch. Both shares depend on them
    pitch_deg: float | None
    is_time_doubtful: bool

    @property
    def weighting(self) -> str:
        return "frames equally, for want of positions" if self.length_m is None else "by distance"


class _Fix(NamedTuple):
    row: int
    position: Position
    wander_m: float


class Run:
    """A step ends once the position is further off than a GPS wanders. The frames on it share its length."""

    def __init__(self, first: Point) -> None:
        self._start, self.last = first.time, first
        self._points, self._weights_m = Trail(), array("d")
        self._figures = array("d")  # for each point: its three shares, its lens and its pitch, or NaN
        self._fixes: tuple[_Fix, _Fix, _Fix] | None = None  # the first, the step's start, and the last
        self._is_time_doubtful = False

    def __len__(self) -> int:
        return len(self._weights_m)

    def add(self, point: Point, frame: Frame) -> None:
        figures = point.green_view, point.sky_share, point.unknown_share, frame.hfov_deg, frame.pitch_deg
        self._figures.extend([nan if each is None else each for each in figures])
        self._points.append(point)
        self._weights_m.append(0.0)
        self._is_time_doubtful |= frame.is_time_doubtful
        self.last = point
        if point.position:
            wander_m = min(max(frame.shot.get("accuracy_m", 0.0), WANDER_M), MOST_WANDER_M)
            fix = _Fix(len(self) - 1, point.position, wander_m)
            first, start, _ = self._fixes or (fix, fix, fix)
            has_stepped = self._step(start, fix, max(start.wander_m, wander_m))
            self._fixes = first, fix if has_stepped else start, fix

    def route(self, roles: Roles) -> Route:
        """It has no length if the positions span less than half of the frames."""
        self._points.pack()
        ends, is_measured = [], False
        if self._fixes:
            first, start, last = self._fixes
            ends = [first.position, last.position]
            is_measured = 2 * (last.row - first.row + 1) >= len(self)
            if start != first:
                self._step(start, last, 0.0)
        weights = np.asarray(self._weights_m) if is_measured else np.ones(len(self))
        *shares, hfov_deg, pitch_deg = np.asarray(self._figures).reshape(-1, 5).T
        pitch_deg = pitch_deg[np.isfinite(pitch_deg)]
        green_view, sky_share, unknown_share = (_mean(each, weights) for each in shares)
        return Route(
            points=self._points,
            weights_m=self._weights_m,
            start=self._start,
            end=self.last.time,
            ends=ends,
            length_m=sum(self._weights_m) if is_measured else None,
            green_view=green_view,
            sky_share=sky_share,
            unknown_share=unknown_share,
            roles=roles,
            hfov_deg=float(np.median(hfov_deg)),
            pitch_deg=float(np.median(pitch_deg)) if len(pitch_deg) else None,
            is_time_doubtful=self._is_time_doubtful,
        )

    def _step(self, start: _Fix, end: _Fix, least_m: float) -> bool:
        if (step_m := way(start.position, end.position)[0]) < least_m:
            return False
        for row in range(start.row, end.row):
            self._weights_m[row] += step_m / (end.row - start.row) / 2
            self._weights_m[row + 1] += step_m / (end.row - start.row) / 2
        return True


def _mean(values: Array, weights: Array) -> float | None:
    known = np.isfinite(values)
    return float(values[known] @ weights[known] / total) if (total := weights[known].sum()) else None
