"""Frames chosen by day and place, in the order of their times. Every export and report reads these."""

import json
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

from firmware.analysis.analyst import Analyst
from firmware.analysis.results import PLACE
from firmware.frames.frame import Frame, Reader
from firmware.frames.timekeeping import Times, tracked_of
from firmware.places.visiting import Placed, places_of
from store.checksum import digest, to_json
from store.fact import Fact
from store.records import FRAME, TRACKED
from store.store import Store
from vision.places.sequence import NEIGHBOURS

PLACED_AT_ONCE = 2000  # frames


@dataclass(frozen=True)
class Selection:
    """Days are the frame's own where it has an offset, and else UTC's; both ends count."""

    since: date | None = None
    until: date | None = None
    place: str | None = None  # its id

    def has_time(self, time: datetime | None) -> bool:
        if time is None:
            return self.since is self.until is None
        return (self.since or date.min) <= time.date() <= (self.until or date.max)


EVERYTHING = Selection()


class Frames:
    """A selection, oldest first. It can be gone through many times, and holds only an id for each frame."""

    def __init__(self, analyst: Analyst, selection: Selection = EVERYTHING, catch_up: bool = True) -> None:
        self.analyst, self.store, self.selection = analyst, analyst.engine.store, selection
        index = self.store.facts.index
        stored = map(index.fact, sorted(index.standing_ids(FRAME)))  # as they lie on the card
        ids = in_time_order(self.store, stored, selection)
        while True:  # again if something is taught meanwhile, so that all rows come from the same lessons
            self.reader = reader = Reader(analyst.engine)
            if catch_up:
                analyst.catch_up(ids)
            if reader.is_current():
                break
        self.stamps, self.revision, self.classes = reader.stamps, reader.revision, reader.classes
        only, self.fact_ids, self._places = selection.place, list[str](), list[Placed | None]()
        shared: dict[Placed | None, Placed | None] = {}
        for fact_id, placed in zip(ids, self._placed(ids), strict=True):
            if not only or (placed and placed.place == only):
                self.fact_ids.append(fact_id)
                self._places.append(shared.setdefault(placed, placed))

    def __len__(self) -> int:
        return len(self.fact_ids)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.reader.frame, self.fact_ids, self._places)

    def __contains__(self, frame: object) -> bool:
        return isinstance(frame, Frame) and frame.fact.id in self.ids

    @cached_property
    def ids(self) -> set[str]:
        """`fact_ids`, to look one up."""
        return set(self.fact_ids)

    def only(self, fact_ids: set[str]) -> "Frames":
        some, rows = copy(self), [row for row, each in enumerate(self.fact_ids) if each in fact_ids]
        some.fact_ids, some._places = (
            [self.fact_ids[row] for row in rows],
            [self._places[row] for row in rows],
        )
        some.ids = set(some.fact_ids)
        return some

    def visits(self) -> Iterator[Frame]:
        rows = zip(self.fact_ids, self._places, strict=True)
        placed = (self.reader.frame(*row) for row in rows if row[1])
        return (frame for frame in placed if frame.is_visit)

    def with_progress(self, doing: str) -> Iterator[Frame]:
        return self.analyst.engine.feedback.progress(self, doing)

    def kept(self, key: str, stamp: str, make: Callable[[], Any], has_photo: bool = True) -> Any:
        """What was made of a photo, from derived data or else now. None if the photo is not to be had."""
        derived, stamp = self.store.derived, digest(stamp)
        if stored := derived.get(key, stamp):
            return json.loads(stored)
        with self.analyst.engine.feedback.one_file():
            if has_photo:
                derived.put([(key, stamp, to_json(value := make()))])
                return value
        return None

    def _placed(self, ids: list[str]) -> Iterator[Placed | None]:
        """Some at a time, with the neighbours that can bear on them."""
        results, stamps = self.analyst.engine.results, {PLACE: self.stamps[PLACE]}
        for start in range(0, len(ids), PLACED_AT_ONCE):
            before = min(start, NEIGHBOURS)
            found = places_of(results, stamps, ids[start - before : start + PLACED_AT_ONCE + NEIGHBOURS])
            yield from found[before : before + PLACED_AT_ONCE]


def when(store: Store, frame: Fact) -> datetime | None:
    return Times(store.facts).of(frame.value, tracked_of(store.facts, frame))[0]


def in_time_order(store: Store, frames: Iterable[Fact], days: Selection = EVERYTHING) -> list[str]:
    """The fact ids of those of these days. Those with no time come last."""
    times, any_tracked, timed = Times(store.facts), store.facts.count(TRACKED), []
    for frame in frames:
        time, _ = times.of(frame.value, tracked_of(store.facts, frame) if any_tracked else {})
        if days.has_time(time):
            time = time or datetime.max
            timed.append((time if time.tzinfo else time.replace(tzinfo=UTC), frame.id))
    timed.sort()
    return [fact_id for _, fact_id in timed]
