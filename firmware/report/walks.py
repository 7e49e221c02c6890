"""Routes, drawn in metres from their own middle, so that the drawing holds no coordinates."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from firmware.frames.north import EARTH_RADIUS_M
from firmware.frames.routes import Point, Route, routes
from firmware.frames.selecting import Frames, Selection
from firmware.report.plots import RouteMap
from firmware.report.privacy import Trim, on_globe

MOST_DRAWN, MOST_LISTED = 6, 60
MOST_STEPS = 1000


@dataclass(frozen=True)
class Drawn:
    route: Route
    chart: RouteMap
    origin: tuple[float, float] | None  # of the chart's metres, if coordinates were asked for


def summed_up(frames: Frames, trim_m: float, coordinates: bool) -> tuple[Trim, list[Route], list[Drawn]]:
    """To save memory, each route comes back with its first point alone."""
    every = frames if frames.selection == Selection() else Frames(frames.analyst, catch_up=False)
    walked = routes(every)
    trim = Trim(every, walked, trim_m)
    if every is not frames:
        walked = [] if frames.selection.place else routes(frames)  # the frames at one place are no route
    maps = drawn(walked, trim, coordinates)
    for route in walked:
        del route.points[1:]
    return trim, walked, maps


def drawn(walked: list[Route], trim: Trim, coordinates: bool) -> list[Drawn]:
    """The latest that have something left when they are trimmed."""
    found: list[Drawn] = []
    for route in reversed(walked):
        if len(found) < MOST_DRAWN and (steps := _steps(route, trim)):
            origin = steps[len(steps) // 2][0].position
            assert origin
            up = on_globe(origin)
            east = on_globe((0, origin[1] + 90))
            axes = np.array([east, np.cross(up, east)]).T * EARTH_RADIUS_M
            ends = np.array([[on_globe(step[end].position or ()) for end in (0, -1)] for step in steps])
            chart = RouteMap(ends @ axes, np.array(list(map(_green_view, steps))))
            found.insert(0, Drawn(route, chart, origin if coordinates else None))
    return found


def _steps(route: Route, trim: Trim) -> list[list[Point]]:
    """Runs of points that share their ends. None crosses a trimmed stretch."""
    fixes = [point for point in route.points if point.position]
    stride = len(fixes) // MOST_STEPS + 1
    runs = (
        list(run) for is_near, run in groupby(fixes, lambda each: trim.is_near(each.position)) if not is_near
    )
    return [
        run[a : b + 1] for run in runs for a, b in pairwise([*range(0, len(run) - 1, stride), len(run) - 1])
    ]


def _green_view(step: list[Point]) -> float:
    known = [point.green_view for point in step if point.green_view is not None]
    return sum(known) / len(known) if known else np.nan
