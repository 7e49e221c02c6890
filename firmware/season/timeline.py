"""A fixed camera's frames by its own clock, with the view of each."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import numpy as np

from firmware.frames.selecting import when
from firmware.season.shifts import Track
from firmware.season.stations import frames_of, station_named
from store.records import FRAME, Station
from store.store import Store
from vision.arrays import Array


class Entry(NamedTuple):
    id: str  # of the frame's fact
    time: datetime  # as `standard_time` gives it
    view: int

    @property
    def clock(self) -> datetime:
        """Comparable whether or not a frame told its zone."""
        return self.time.replace(tzinfo=None)


def standard_time(station: Station, time: datetime) -> datetime:
    """In the station's zone, or failing that by its longitude, so that a day never ends in daylight."""
    offset_h = station.get("utc_offset_h")
    if offset_h is None and time.tzinfo and "position" in station:
        offset_h = round((station["position"][1] + 180) % 360 / 15) - 12
    if offset_h is None:
        return time
    zone = timezone(timedelta(hours=offset_h))
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


class Timeline:
    """Frames with no time are left out."""

    def __init__(self, store: Store, station_name: str, track: Track) -> None:
        self.store, self.station, self.track = store, station_named(store, station_name), track
        times = ((each, when(store, store.facts.index.fact(each))) for each in frames_of(store, station_name))
        self.by_id = {
            each: Entry(each, standard_time(self.station, time), track.view_of(each))
            for each, time in times
            if time
        }

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.by_id.values())

    def clock(self, time: datetime) -> datetime:
        return standard_time(self.station, time).replace(tzinfo=None)

    def keyed(self, frame_key: str) -> Entry | None:
        fact = self.store.facts.get(FRAME, frame_key)
        return self.by_id.get(fact.id) if fact else None

    def view_drawn_on(self, frame_key: str) -> int | None:
        """A deleted frame still says when it was taken, and so which view it had."""
        if entry := self.keyed(frame_key):
            return entry.view
        facts = (fact for fact in self.store.facts.index.history(FRAME, frame_key) if fact.value)
        time = next((when(self.store, fact) for fact in facts), None)
        return None if time is None else self.view_from(self.clock(time))

    def view_from(self, clock: datetime) -> int:
        """That of the first clear frame at or after a time."""
        later = (each.view for each in self if each.clock >= clock and self.is_clear(each))
        return next(later, max(len(self.track.views) - 1, 0))

    def is_clear(self, entry: Entry) -> bool:
        return not self.track.flags_of(entry.id)

    def move(self, source: int, target: int) -> Array | None:
        """From one view to another, in shares of the picture; None if nothing links them."""
        if source == target:
            return np.eye(3)
        before, after = (self.track.views[each].from_reference for each in (source, target))
        return None if before is None or after is None else after @ np.linalg.inv(before)
