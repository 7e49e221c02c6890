"""What each fixed camera saw: cover, greenness, gaps and view shifts."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

import numpy as np

from firmware.frames.frame import Frame
from firmware.frames.selecting import Frames
from firmware.frames.stills import Sample, Still, clock_time, evenly, middays, on_the_clock, still_of_station
from firmware.report.cover import MOST_CLASSES, Tally, Total, colour_of
from firmware.report.embedding import Photo, slider_of
from firmware.report.plots import Events, Line, Mark, OverTime
from firmware.season.dates import direction_of
from firmware.season.series import Series, summary_of
from firmware.season.shifts import track
from store.records import Station
from vision.transitions import Transition, Undated

MOST_STATIONS, MOST_PHOTOS = 6, 5
MOST_EVENTS = 12  # of each kind, in a list
SHORTEST_GAP = timedelta(hours=36)  # a night is no gap, and a missed day is
USUAL_STEPS_A_GAP = 3


@dataclass(frozen=True)
class Stage:
    """A dated rise or fall of one series."""

    series: int
    is_rising: bool
    marks: list[Mark]  # at 10, 25 and 50%


@dataclass(frozen=True)
class Curve:
    name: str
    colour: str
    series: list[Series]
    stages: list[Stage]  # series by series, oldest first


@dataclass(frozen=True)
class Season:
    station: Station
    total: Total
    curves: list[Curve]
    not_known: dict[str, list[str]]  # what has no date, by reason
    other_regions: int
    left_out: list[str]
    chart: OverTime | None
    gaps: list[tuple[datetime, datetime]]  # the longest first
    shifts: list[tuple[datetime, float | None]]  # with how far, in pixels at 640x480; the latest first
    slider: list[Photo]


class Watch:
    """Takes one camera's frames, oldest first."""

    def __init__(self, frames: Frames, station: Station) -> None:
        self._frames, self._station = frames, station
        self._track = track(frames.analyst, station["name"])
        self._scene = self._track.main_scene(frames.fact_ids)
        self._tally = Tally(list(frames.classes.values()))
        self._stills, self._today, self._middays = Sample[Still](), list[Still](), list[Still]()

    def add(self, frame: Frame) -> tuple[bool, bool]:
        """Returns whether it is fit for summaries, and whether its photo can be shown."""
        flags = frame.flags or self._track.flags_of(frame.fact.id)
        self._tally.add(clock_time(frame, self._station), frame.shares, flags)
        if isinstance(still := still_of_station(frame, self._station, self._track, self._scene), Still):
            self._stills.add(still)
            if still.time:
                if (last := self._today and self._today[-1].time) and last.date() != still.time.date():
                    self._middays, self._today = self._middays + middays(self._today), []
                self._today.append(still)
        return not flags, isinstance(still, Still)

    def season(self) -> Season:
        analyst, station, times = self._frames.analyst, self._station, sorted(self._tally.times)
        moves = (
            (on_the_clock(view.time, station), view.moved_px)
            for view in self._track.moves[::-1]
            if not view.is_drift
        )
        shifts = [(at, px) for at, px in moves if at and times and times[0] < at <= times[-1]]
        events = Events(gaps_in(times), [at for at, _ in shifts])
        summary = summary_of(analyst, station["name"], self._track, self._frames.ids)
        regions = summary.series
        # Sky and roofs have a GCC too, but the greenest regions are what people look for.
        greenest = sorted(regions, key=lambda name: -_high_gcc(regions[name]))
        curves = [_curve(name, regions[name]) for name in greenest[:MOST_CLASSES]]
        lines = [_line(curve, series) for curve in curves for series in curve.series]
        days = self._middays + middays(self._today)
        stills = list(evenly(days if len(days) > 1 else self._stills.items(), MOST_PHOTOS))
        return Season(
            station,
            self._tally.summed_up(events),
            curves,
            _not_known(curves),
            len(regions) - len(curves),
            list(summary.left_out.sentences()),
            OverTime(lines, events, "Greenness (GCC)", is_share=False) if lines else None,
            list(events.gaps),
            shifts,
            slider_of(analyst.engine, stills),
        )


def gaps_in(times: list[datetime]) -> list[tuple[datetime, datetime]]:
    """Between times in order; the longest first."""
    if len(times) < 2:
        return []
    usual = timedelta(seconds=median((b - a).total_seconds() for a, b in pairwise(times)))
    gaps = ((a, b) for a, b in pairwise(times) if b - a > max(SHORTEST_GAP, USUAL_STEPS_A_GAP * usual))
    return sorted(gaps, key=lambda gap: gap[0] - gap[1])


def _high_gcc(every: list[Series]) -> float:
    return float(np.percentile([gcc for series in every for gcc in series.gcc.values()], 90))


def _curve(name: str, every: list[Series]) -> Curve:
    stages = [
        _stage(series.number, each)
        for series in every
        for each in series.transitions
        if isinstance(each, Transition)
    ]
    return Curve(name, colour_of(name), every, stages)


def _not_known(curves: list[Curve]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for curve in curves:
        for series in curve.series[-MOST_EVENTS:]:
            name = f"{curve.name} ({series.number})" if len(curve.series) > 1 else curve.name
            undated = {(it.reason, direction_of(it)) for it in series.transitions if isinstance(it, Undated)}
            for reason in sorted({reason for reason, _ in undated}):
                ways = [way for each, way in undated if each == reason]
                found.setdefault(reason, []).append(name if len(ways) > 1 else f"{name} {ways[0]}")
    return found


def _stage(series: int, found: Transition) -> Stage:
    marks = [
        Mark(_noon(it.day), _noon(it.earliest), _noon(it.latest), it.gcc) for it in found.crossings.values()
    ]
    return Stage(series, found.is_rising, marks)


def _line(curve: Curve, series: Series) -> Line:
    times = [_noon(day.toordinal()) for day in series.gcc]
    marks = [each.marks[-1] for each in curve.stages if each.series == series.number]
    number = series.number if len(curve.series) > 1 else None
    return Line(curve.name, curve.colour, times, list(series.gcc.values()), gaps_in(times), marks, number)


def _noon(ordinal: int) -> datetime:
    return datetime.fromordinal(ordinal).replace(hour=12)
