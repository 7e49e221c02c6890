"""Sorting frames into walks and rides."""

from firmware.frames.frame import UNKNOWN_CLASS, Frame
from firmware.frames.north import way
from firmware.frames.route import Roles, Route, Run
from firmware.frames.selecting import Frames
from firmware.frames.trail import Point
from firmware.teaching.roles import SKY, classes_in
from store.facts import Facts
from store.records import GREEN, RIG

GAP_S, GAP_M = 300.0, 500.0  # frames further apart are not one route
AWAY_S = 60.0  # a place that is lost from sight for less was never left
FEWEST_FRAMES = 3
MOST_HIDDEN = 0.9  # a frame with more of the rig in it shows no view

Camera = tuple[str, bool]


class Routes:
    """From frames that are added oldest first. A fixed camera has none, nor has one that never moved."""

    def __init__(self, facts: Facts) -> None:
        green, sky, rig = (list(classes_in(facts, role).values()) for role in (GREEN, SKY, RIG))
        green, sky = ([name for name in names if name not in rig] for names in (green, sky))
        self._roles = Roles(green, sky, rig)
        self._runs: dict[Camera, Run] = {}
        self._ended: list[Route] = []

    def add(self, frame: Frame) -> None:
        if "station" in frame.shot or frame.time is None:
            return
        point = Point(frame.fact.key, frame.time, frame.position, *_shares(frame, self._roles))
        run = self._runs.get(camera := camera_of(frame))
        if run is None or _is_gap(run.last, point):
            for other, each in list(self._runs.items()):
                if other == camera or (other[1] == camera[1] and _is_late(each.last, point)):
                    self._end(other)
            run = self._runs[camera] = Run(point)
        run.add(point, frame)

    def finished(self) -> list[Route]:
        """Oldest first."""
        for camera in list(self._runs):
            self._end(camera)
        return sorted(self._ended, key=lambda route: route.start.utctimetuple())

    def _end(self, camera: Camera) -> None:
        run = self._runs.pop(camera)
        if len(run) >= FEWEST_FRAMES and (route := run.route(self._roles)).length_m != 0:
            self._ended.append(route)


def routes(frames: Frames) -> list[Route]:
    found = Routes(frames.store.facts)
    for frame in frames:
        found.add(frame)
    return found.finished()


def camera_of(frame: Frame) -> Camera:
    """Merged stores interleave their frames, and times with and without an offset do not compare."""
    boot = frame.shot["moment"]["boot"] if "moment" in frame.shot else ""
    return boot, bool(frame.time and frame.time.tzinfo)


def _shares(frame: Frame, roles: Roles) -> tuple[float | None, float | None, float | None]:
    shares = frame.shares or {}
    hidden = sum(shares.get(name, 0.0) for name in roles.rig)
    if frame.flags or hidden > MOST_HIDDEN:
        return None, None, None

    def of(names: list[str]) -> float | None:
        taught = [shares[name] for name in names if name in shares]
        return min(1.0, sum(taught) / (1 - hidden)) if taught else None

    return of(roles.green), of(roles.sky), of([UNKNOWN_CLASS])


def _is_late(a: Point, b: Point) -> bool:
    return (b.time - a.time).total_seconds() > GAP_S


def _is_gap(a: Point, b: Point) -> bool:
    return _is_late(a, b) or bool(a.position and b.position and way(a.position, b.position)[0] > GAP_M)
