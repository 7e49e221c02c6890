"""The visits to each view: photos for a slider, and shares of the area that they have in common."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from firmware.frames.comparing import Comparison, compared_visits
from firmware.frames.frame import UNKNOWN_CLASS, Frame
from firmware.frames.selecting import Frames
from firmware.frames.stills import Still, clock_time, evenly, on_the_clock, still_of_visit
from firmware.report.embedding import Photo, slider_of
from firmware.report.privacy import Trim
from firmware.teaching.listing import site_of
from store.records import PLACE
from store.register import Register

MOST_PLACES, MOST_VIEWS, MOST_LISTED = 24, 30, 500
MOST_PHOTOS, MOST_PHOTOS_A_VIEW = 72, 7
MOST_COMPARED = 200  # frames of one place
MOST_ROWS, MOST_COLUMNS = 12, 5
LEAST_CHANGE = 0.05  # of the view; light alone can do less


@dataclass
class Place:
    name: str
    frames: list[str]  # their fact ids
    first: datetime | None
    last: datetime | None
    position: list[float] | None = None


@dataclass(frozen=True)
class Row:
    time: datetime | None
    is_first: bool
    shares: dict[str, float] | None
    left_out: str = ""


class Change(NamedTuple):
    sure: float  # of its size
    name: str  # the class's
    before: float
    after: float


@dataclass(frozen=True)
class View:
    place: str
    name: str
    frames: int
    common_area: float
    classes: list[str]
    rows: list[Row]
    slider: list[Photo]
    is_trimmed: bool  # some of its photos are kept back
    change: Change | None  # from the first visit to the last


class Places:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self.visited: dict[str, Place] = {}  # by id, the one last visited last

    def add(self, frame: Frame) -> None:
        if frame.placed and frame.is_visit:
            time, key = clock_time(frame), frame.placed.place
            place = self.visited[key] = self.visited.pop(key, Place(frame.place or "", [], time, time))
            place.frames.append(frame.fact.id)
            place.first, place.last = place.first or time, time or place.last

    def listed(self, trim: Trim, coordinates: bool) -> list[Place]:
        facts = self._frames.store.facts
        register, latest = Register(facts, PLACE), list(self.visited.items())[-MOST_LISTED:]
        for key, place in latest if coordinates else ():
            position = site_of(facts, register, key).get("position")
            place.position = None if trim.is_near(position) else position
        return sorted((place for _, place in latest), key=lambda place: place.name.casefold())

    def narrow(self) -> None:
        """Let go of all frames but those that will be compared."""
        ids = {each for place in self._chosen() for each in evenly(place.frames, MOST_COMPARED)}
        self._frames = self._frames.only(ids)

    def _chosen(self) -> list[Place]:
        return list(self.visited.values())[-MOST_PLACES:]

    def views(self, trim: Trim) -> tuple[list[View], list[str]]:
        """Once narrowed: those of the places visited last, and what was left out."""
        chosen, found, left_out = self._chosen(), list(compared_visits(self._frames)), []
        if len(self.visited) > len(chosen):
            left_out.append(f"Of {len(self.visited):,} places, the {len(chosen)} visited last are compared.")
        if len(found) > MOST_VIEWS:
            left_out.append(f"Of their {len(found):,} views, the first {MOST_VIEWS} by name are shown.")
        if any(len(place.frames) > MOST_COMPARED for place in chosen):
            left_out.append(f"At most {MOST_COMPARED} frames of a place are compared, evenly spread.")
        photos = min(MOST_PHOTOS_A_VIEW, MOST_PHOTOS // max(1, min(len(found), MOST_VIEWS)))
        return [self._view(each, trim, photos) for each in found[:MOST_VIEWS]], left_out

    def _view(self, found: Comparison, trim: Trim, photos: int) -> View:
        first, hides = found.first, trim.hides
        time, is_doubtful = found.first_time
        start = None if is_doubtful else on_the_clock(time)
        later = [visit for visit in found.visits if visit.frame.shot["photo"] != first["photo"]]
        shown = [] if hides(first) else [visit for visit in later if not hides(visit.frame.shot)]
        stills = [still for still in map(still_of_visit, shown) if isinstance(still, Still)]
        slider = slider_of(
            self._frames.analyst.engine, [Still(first["photo"], start), *evenly(stills, photos - 1)]
        )
        rows = [Row(clock_time(visit.frame), False, visit.shares, visit.left_out) for visit in later]
        last = next((row.shares for row in reversed(rows) if row.shares), None)
        rows = [Row(start, True, found.first_shares), *evenly(rows, MOST_ROWS - 1)]
        totals: Counter[str] = Counter()
        for row in rows:
            totals.update(row.shares or {})
        del totals[UNKNOWN_CLASS]
        change = largest_change(found.first_shares, last) if found.first_shares and last else None
        classes = [name for name, total in totals.most_common(MOST_COLUMNS) if total]
        is_trimmed = len(shown) < len(later)
        return View(
            found.place, found.view, len(later), found.common_area, classes, rows, slider, is_trimmed, change
        )


def largest_change(before: dict[str, float], after: dict[str, float]) -> Change | None:
    """What a class only won from "unknown", or lost to it, may have been there all along."""
    changes, known = [], before.get(UNKNOWN_CLASS, 0) - after.get(UNKNOWN_CLASS, 0)
    for name in sorted((before.keys() | after.keys()) - {UNKNOWN_CLASS}):
        first, last = before.get(name, 0), after.get(name, 0)
        gain = last - first
        sure = abs(gain) - (abs(known) if gain * known > 0 else 0)
        changes += [Change(sure, name, first, last)] if sure >= LEAST_CHANGE else []
    return max(changes, default=None)


def most_changed(views: list[View]) -> View | None:
    return max((view for view in views if view.change), key=lambda view: view.change or (), default=None)
