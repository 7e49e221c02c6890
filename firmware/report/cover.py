"""The shares of many frames, boiled down to a few means and lines."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from firmware.frames.frame import UNKNOWN_CLASS
from firmware.report.plots import Events, Line, OverTime
from store.formats.colours import class_colour
from vision.arrays import Array

MOST_CLASSES = 8
MOST_POINTS = 400
STEPS = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(1),
    "week": timedelta(7),
    "month": timedelta(30),
    "year": timedelta(365),
}
DAILY_FROM = timedelta(2)  # over a longer time, the hours of the day are only noise
PALEST = 200  # a paler line is lost on white


@dataclass(frozen=True)
class Share:
    name: str
    colour: str
    mean: float


@dataclass(frozen=True)
class Cover:
    shares: list[Share]  # the largest first, and unknown last
    other_classes: int
    other_share: float
    chart: OverTime | None
    step: str  # what a point of the chart is the mean of


@dataclass(frozen=True)
class Total:
    frames: int
    flags: Counter[str]  # of those left out
    has_times: bool
    cover: Cover | None


class Tally:
    """Of one fixed camera, or of all the frames that were carried about."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = [*classes, UNKNOWN_CLASS]
        self.frames = 0
        self.flags: Counter[str] = Counter()
        self.times: list[datetime] = []  # of all that have one, flagged or not
        self._clear: list[datetime | None] = []
        self._shares = array("f")  # a row for each clear frame

    def add(self, time: datetime | None, shares: dict[str, float] | None, flags: Sequence[str]) -> None:
        self.frames += 1
        self.times += [time] if time else []
        if flags or shares is None:
            self.flags[flags[0] if flags else "unreadable"] += 1
        else:
            self._clear.append(time)
            self._shares.extend(shares.get(name, 0) for name in self._classes)

    def summed_up(self, events: Events) -> Total:
        return Total(self.frames, self.flags, bool(self.times), self._cover(events))

    def _cover(self, events: Events) -> Cover | None:
        if not self._clear or len(self._classes) == 1:
            return None
        table = np.frombuffer(self._shares, np.float32).reshape(-1, len(self._classes))
        means = table.mean(axis=0, dtype=float)
        largest = [int(column) for column in np.argsort(-means[:-1], kind="stable") if means[column]]
        shown, others = [*largest[:MOST_CLASSES], -1], largest[MOST_CLASSES:]
        shares = [Share(self._classes[i], colour_of(self._classes[i]), float(means[i])) for i in shown]
        step, times, rows = binned(self._clear, table[:, shown])
        lines = [Line(each.name, each.colour, times, rows[:, i].tolist()) for i, each in enumerate(shares)]
        chart = OverTime(lines, events, "Share of the picture", is_share=True) if len(times) > 1 else None
        return Cover(shares, len(others), float(means[others].sum()), chart, step)


def binned(times: Sequence[datetime | None], rows: Array) -> tuple[str, list[datetime], Array]:
    """Means over the shortest step that gives few enough points: its name, their times and their values."""
    if not any(times):
        return "", [], rows[:0]
    start, end = min(filter(None, times)), max(filter(None, times))
    least = max((end - start) / MOST_POINTS, STEPS["day"] if end - start > DAILY_FROM else timedelta())
    name = next((name for name, step in STEPS.items() if step >= least), "year")
    bins = np.fromiter(((time - datetime.min) // STEPS[name] if time else -1 for time in times), np.int64)
    members = [np.flatnonzero(bins == each) for each in np.unique(bins[bins >= 0])]
    middles = [time for each in members if (time := times[each[len(each) // 2]])]
    return name, middles, np.array([rows[each].mean(axis=0, dtype=float) for each in members])


def colour_of(name: str) -> str:
    colour = np.array((90, 90, 90) if name == UNKNOWN_CLASS else class_colour(name))
    return "#" + bytes((colour * min(1, PALEST / colour.mean())).astype(np.uint8)).hex()
