"""What each fixed camera saw: cover, greenness, gaps and view shifts."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from statistics import median

import numpy as np

from firmware.frames.frame import Frame
from firmware.frames.selecting import Frames
from firmware.frames.stills import Sample, Still, clock_time, evenly, middays, on_the_clock, still_of_station
from firmware.report.cover import MOST_CLASSES, Tally, Total, colour_of
from firmware.report.embedding import Photo, slider_of
from firmware.report.plots import Events, Line, OverTime
from firmware.season.greenness import daily, greenness, transition
from firmware.season.shifts import track
from store.records import Station

MOST_STATIONS, MOST_PHOTOS = 6, 5
MOST_EVENTS = 12  # of each kind, in a list
SHORTEST_GAP = timedelta(hours=36)  # a night is no gap, and a missed day is
USUAL_STEPS_A_GAP = 3


@dataclass(frozen=True)
class Curve:
    line: Line
    green_up: date | None
    green_down: date | None


@dataclass(frozen=True)
class Season:
    station: Station
    total: Total
    curves: list[Curve]
    other_regions: int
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
        greens = greenness(analyst, station["name"], self._track)
        regions = daily(green for green in greens if green.frame.id in self._frames.ids)
        # Sky and roofs have a GCC too, but the greenest regions are what people look for.
        greenest = sorted(regions, key=lambda name: -np.percentile(list(regions[name].values()), 90))
        curves = [_curve(name, regions[name]) for name in greenest[:MOST_CLASSES]]
        lines = [curve.line for curve in curves]
        days = self._middays + middays(self._today)
        stills = list(evenly(days if len(days) > 1 else self._stills.items(), MOST_PHOTOS))
        return Season(
            station,
            self._tally.summed_up(events),
            curves,
            len(regions) - len(curves),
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


def _curve(name: str, days: dict[date, float]) -> Curve:
    line = Line(name, colour_of(name), [datetime.combine(day, time(12)) for day in days], list(days.values()))
    return Curve(line, transition(days, rising=True), transition(days))
