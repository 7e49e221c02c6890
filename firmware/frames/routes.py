"""Walks and rides: green view and sky share along each, and the arrivals at known places."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from statistics import median

from firmware.frames.north import way
from firmware.frames.selecting import UNKNOWN_CLASS, Frame, Frames
from firmware.teaching.roles import SKY, classes_in
from store.records import GREEN, RIG

GAP_S, GAP_M = 300.0, 500.0  # frames further apart are not one route
FEWEST_FRAMES = 3
WANDER_M, MOST_WANDER_M = 8.0, 30.0  # how far a GPS strays while it stands; more if it says so itself
MOST_HIDDEN = 0.9  # a frame with more of the rig in it shows no view
AWAY_S = 60.0  # a place that is lost from sight for less was never left


@dataclass(frozen=True, slots=True)
class Point:
    """Its shares are of the picture less the rig; None if it is flagged, or no such class is taught."""

    key: str  # the frame's
    time: datetime
    position: tuple[float, float] | None
    green_view: float | None
    sky_share: float | None
    unknown_share: float | None
    weight_m: float = 0.0  # how much of the route it stands for


@dataclass(frozen=True)
class Route:
    points: list[Point]
    length_m: float | None  # None without positions, and then the frames count equally
    green_view: float | None
    sky_share: float | None
    unknown_share: float | None
    green_classes: list[str]
    sky_classes: list[str]
    rig_classes: list[str]  # left out of the total
    hfov_deg: float  # the median, as is the pitch. Both shares depend on them
    pitch_deg: float | None
    is_time_doubtful: bool

    @property
    def weighting(self) -> str:
        return "frames equally, for want of positions" if self.length_m is None else "by distance"


@dataclass(frozen=True)
class Arrival:
    place: str  # its name
    place_id: str
    key: str  # the first frame's, as are the time and the position
    time: datetime | None
    position: tuple[float, float] | None
    left: datetime | None  # the last frame's time
    frames: int = 1


@dataclass(frozen=True, slots=True)
class _Seen:
    point: Point
    wander_m: float
    hfov_deg: float
    pitch_deg: float | None
    is_time_doubtful: bool


class Journeys:
    """Routes and arrivals, from frames that are added oldest first. A fixed camera has neither."""

    def __init__(self, frames: Frames) -> None:
        green, sky, rig = (list(classes_in(frames.store.facts, role).values()) for role in (GREEN, SKY, RIG))
        green, sky = ([name for name in names if name not in rig] for names in (green, sky))
        self._roles = green, sky, rig
        self._seen: dict[tuple[str, bool], list[_Seen]] = defaultdict(list)  # by camera
        self._latest: dict[tuple[str, bool], tuple[int, bool]] = {}  # its arrival, and whether it has left
        self.arrivals: list[Arrival] = []  # one for each run of frames at a known place

    def add(self, frame: Frame) -> None:
        if "station" in frame.shot:
            return
        self._note_place(frame, camera := _camera(frame))
        if frame.time:
            point = Point(frame.fact.key, frame.time, frame.position, *_shares(frame, *self._roles))
            wander_m = min(max(frame.shot.get("accuracy_m", 0.0), WANDER_M), MOST_WANDER_M)
            pose = frame.pose
            self._seen[camera].append(
                _Seen(point, wander_m, pose.hfov_deg, pose.angles_deg()[0], frame.is_time_doubtful)
            )

    def routes(self) -> list[Route]:
        """Oldest first. A camera that stayed where it was has none."""
        found = [_route(run, *self._roles) for seen in self._seen.values() for run in _runs(seen)]
        moved = (route for route in found if route.length_m != 0)
        return sorted(moved, key=lambda route: route.points[0].time.utctimetuple())

    def _note_place(self, frame: Frame, camera: tuple[str, bool]) -> None:
        found, (at, has_left) = self.arrivals, self._latest.get(camera, (-1, True))
        if not (frame.placed and frame.place):
            self._latest[camera] = at, True
            return
        last = found[at] if at >= 0 and found[at].place_id == frame.placed.place else None
        apart_s = (frame.time - last.left).total_seconds() if last and last.left and frame.time else None
        if last and apart_s is not None and apart_s <= (AWAY_S if has_left else GAP_S):
            found[at] = replace(last, left=frame.time, frames=last.frames + 1)
        else:
            at = len(found)
            found.append(
                Arrival(
                    frame.place, frame.placed.place, frame.fact.key, frame.time, frame.position, frame.time
                )
            )
        self._latest[camera] = at, False


def journeys_of(frames: Frames) -> Journeys:
    journeys = Journeys(frames)
    for frame in frames:
        journeys.add(frame)
    return journeys


def routes(frames: Frames) -> list[Route]:
    return journeys_of(frames).routes()


def arrivals(frames: Frames) -> list[Arrival]:
    return journeys_of(frames).arrivals


def _camera(frame: Frame) -> tuple[str, bool]:
    """Merged stores interleave their frames, and times with and without an offset do not compare."""
    boot = frame.shot["moment"]["boot"] if "moment" in frame.shot else ""
    return boot, bool(frame.time and frame.time.tzinfo)


def _shares(
    frame: Frame, green: list[str], sky: list[str], rig: list[str]
) -> tuple[float | None, float | None, float | None]:
    shares = frame.shares or {}
    hidden = sum(shares.get(name, 0.0) for name in rig)

    def of(names: list[str]) -> float | None:
        if frame.flags or hidden > MOST_HIDDEN or not any(name in shares for name in names):
            return None
        return min(1.0, sum(shares.get(name, 0.0) for name in names) / (1 - hidden))

    return of(green), of(sky), of([UNKNOWN_CLASS])


def _runs(seen: list[_Seen]) -> Iterator[list[_Seen]]:
    breaks = [row for row, (a, b) in enumerate(pairwise(seen), 1) if _is_gap(a.point, b.point)]
    runs = (seen[start:end] for start, end in pairwise([0, *breaks, len(seen)]))
    return (run for run in runs if len(run) >= FEWEST_FRAMES)


def _is_gap(a: Point, b: Point) -> bool:
    is_far = bool(a.position and b.position and way(a.position, b.position)[0] > GAP_M)
    return is_far or (b.time - a.time).total_seconds() > GAP_S


def _route(run: list[_Seen], green: list[str], sky: list[str], rig: list[str]) -> Route:
    weights_m = _weights_m(run)
    points = [each.point for each in run]
    if weights_m:
        points = [replace(point, weight_m=each) for point, each in zip(points, weights_m, strict=True)]
    weights = weights_m or [1.0] * len(run)
    pitches_deg = [each.pitch_deg for each in run if each.pitch_deg is not None]
    return Route(
        points,
        sum(weights_m) if weights_m else None,
        _mean((point.green_view for point in points), weights),
        _mean((point.sky_share for point in points), weights),
        _mean((point.unknown_share for point in points), weights),
        green,
        sky,
        rig,
        median(each.hfov_deg for each in run),
        median(pitches_deg) if pitches_deg else None,
        any(each.is_time_doubtful for each in run),
    )


def _weights_m(run: list[_Seen]) -> list[float] | None:
    """A step ends once the position is further off than a GPS wanders. The frames on it share its length.

    None if the positions span less than half of the frames.
    """
    fixes = [(row, each.point.position) for row, each in enumerate(run) if each.point.position]
    if not fixes or 2 * (fixes[-1][0] - fixes[0][0] + 1) < len(run):
        return None
    weights_m, (start, origin) = [0.0] * len(run), fixes[0]
    for end, position in fixes[1:]:
        step_m = way(origin, position)[0]
        is_tail = end == fixes[-1][0] and start != fixes[0][0]
        if is_tail or step_m >= max(run[start].wander_m, run[end].wander_m):
            for row in range(start, end):
                weights_m[row] += step_m / (end - start) / 2
                weights_m[row + 1] += step_m / (end - start) / 2
            start, origin = end, position
    return weights_m


def _mean(values: Iterable[float | None], weights: Sequence[float]) -> float | None:
    pairs = [(value, weight) for value, weight in zip(values, weights, strict=True) if value is not None]
    total = sum(weight for _, weight in pairs)
    return sum(value * weight for value, weight in pairs) / total if total else None
