"""What each chart shows. firmware/report/drawing.py draws it, once the network has left memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vision.arrays import Array


@dataclass(frozen=True)
class Mark:
    """A point on a line, with the interval of its time."""

    time: datetime
    earliest: datetime
    latest: datetime
    value: float


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    times: Sequence[datetime]
    values: Sequence[float]
    gaps: Sequence[tuple[datetime, datetime]] = ()  # its own, beside those of the whole chart
    marks: Sequence[Mark] = ()
    number: int | None = None  # written at its start, where several lines have one name


@dataclass(frozen=True)
class Events:
    gaps: Sequence[tuple[datetime, datetime]] = ()
    shifts: Sequence[datetime] = ()


@dataclass(frozen=True)
class OverTime:
    lines: Sequence[Line]
    events: Events
    label: str
    is_share: bool


@dataclass(frozen=True, eq=False)
class RouteMap:
    steps_m: Array  # (n, 2, 2): each step's two ends, as east and north
    green_views: Array  # (n,), NaN where there is none
