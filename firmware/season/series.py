"""A region's greenness day by day, as one series for each mask and scene, and its dates."""

from array import array
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.season.dates import transitions_of
from firmware.season.greenness import Green, greenness
from firmware.season.left_out import LeftOut
from firmware.season.shifts import Track
from vision.transitions import Transition, Undated


@dataclass(frozen=True)
class Series:
    number: int
    scene: int | None
    gcc: dict[date, float]  # each day's 90th percentile, oldest first
    cause: str  # why it is not part of the series before it; "" for a region's first

    def __str__(self) -> str:
        return f"series {self.number}, {self.first} to {self.last}" + (self.cause and f", with {self.cause}")

    @property
    def first(self) -> date:
        return next(iter(self.gcc))

    @property
    def last(self) -> date:
        return next(reversed(self.gcc))

    @cached_property
    def transitions(self) -> list[Transition | Undated]:
        return transitions_of(self.gcc)


class Summary:
    """Of one fixed camera. It takes all the values first."""

    def __init__(self) -> None:
        self.left_out = LeftOut()
        self._values: dict[tuple[str, int, int | None], dict[date, array[float]]] = {}

    def add(self, green: Green) -> None:
        if not green.flags:
            days = self._values.setdefault((green.region, green.series, green.scene), {})
            days.setdefault(green.time.date(), array("d")).append(green.gcc)

    @cached_property
    def series(self) -> dict[str, list[Series]]:
        """By each region's name, oldest first."""
        found: dict[str, list[Series]] = {}
        for (name, number, scene), days in sorted(self._values.items(), key=lambda item: item[0][1]):
            earlier = found.setdefault(name, [])
            cause = "" if not earlier else "another mask" if earlier[-1].scene == scene else "another scene"
            gcc = {day: float(np.percentile(days[day], 90)) for day in sorted(days)}
            earlier.append(Series(number, scene, gcc, cause))
        return found

    def notes(self) -> Iterator[str]:
        yield from self.left_out.sentences()
        for name, every in self.series.items():
            if len(every) > 1:
                yield f"{name} has {len(every)} series, which do not compare: {'; '.join(map(str, every))}."


def summary_of(
    analyst: Analyst, station_name: str, track: Track, among: Container[str] | None = None
) -> Summary:
    summary = Summary()
    for green in greenness(analyst, station_name, track, among, summary.left_out):
        summary.add(green)
    return summary


def main_transition(every: Sequence[Series], is_rising: bool) -> Transition | None:
    """The largest in the longest series that has one."""
    dated = [
        (len(series.gcc), each.peak - each.baseline, each)
        for series in every
        for each in series.transitions
        if isinstance(each, Transition) and each.is_rising == is_rising
    ]
    return max(dated, key=lambda each: each[:2])[2] if dated else None
