"""Routes, drawn in metres from their own middle, so that the drawing holds no coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from firmware.frames.north import EARTH_RADIUS_M
from firmware.frames.route import Position, Route
from firmware.report.plots import RouteMap
from firmware.report.privacy import Trim, on_globe

MOST_DRAWN, MOST_LISTED = 6, 60
MOST_STEPS = 1000


@dataclass(frozen=True)
class Drawn:
    route: Route
    chart: RouteMap
    origin: tuple[float, float] | None  # of the chart's metres, if coordinates were asked for


class _Step(NamedTuple):
    start: Position
    end: Position
    green_view: float  # NaN if there is none


def drawn(walked: list[Route], trim: Trim, coordinates: bool) -> list[Drawn]:
    """The latest that have something left when they are trimmed."""
    found: list[Drawn] = []
    for route in reversed(walked):
        if len(found) < MOST_DRAWN and (steps := list(_steps(route, trim))):
            origin = steps[len(steps) // 2].start
            up = on_globe(origin)
            east = on_globe((0, origin[1] + 90))
            axes = np.array([east, np.cross(up, east)]).T * EARTH_RADIUS_M
            ends = np.array([[on_globe(step.start), on_globe(step.end)] for step in steps])
            chart = RouteMap(ends @ axes, np.array([step.green_view for step in steps]))
            found.insert(0, Drawn(route, chart, origin if coordinates else None))
    return found


def _steps(route: Route, trim: Trim) -> Iterator[_Step]:
    """Each starts where the last ended, but none crosses a trimmed stretch."""
    fixes = ((point.position, point.green_view) for point in route.points if point.position)
    stride = len(route.weights_m) // MOST_STEPS + 1
    for is_near, run in groupby(fixes, lambda fix: trim.is_near(fix[0])):
        start = next(run)
        while not is_near and (more := list(islice(run, stride))):
            known = [green_view for _, green_view in (start, *more) if green_view is not None]
            yield _Step(start[0], more[-1][0], sum(known) / len(known) if known else np.nan)
            start = more[-1]
