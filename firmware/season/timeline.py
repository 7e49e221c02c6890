"""A fixed camera's frames by its own clock, with the view of each."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from firmware.frames.selecting import when
from firmware.frames.shots import image_of
from firmware.frames.timekeeping import standard_time
from firmware.season.shifts import Track
from firmware.season.stations import frames_of, station_named
from store.checksum import digest, to_json
from store.errors import BadFileError, DamageError
from store.needs import kept_of
from store.records import FRAME, station_key
from store.store import Store
from vision.arrays import Array
from vision.banners import SIZE, printed_rows
from vision.versions import BANNER_VERSION

BANNER_FRAMES = 0, 1, 2, 4, 8, 16, 32  # of a scene's clear ones, so that the light differs


class Entry(NamedTuple):
    id: str  # of the frame's fact
    time: datetime  # as `standard_time` gives it
    view: int

    @property
    def clock(self) -> datetime:
        """Comparable whether or not a frame told its zone."""
        return self.time.replace(tzinfo=None)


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
        self.printed = cache(self._printed)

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

    def scene_of(self, entry: Entry) -> str | None:
        return self.track.views[entry.view].scene if self.track.views else None

    def _printed(self, scene: str | None) -> tuple[float, float]:
        """The rows of a scene's date bars and logos, from some of its first frames. A prune settles them."""
        facts = self.store.facts
        clear = (each for each in self if self.scene_of(each) == scene and self.is_clear(each))
        first = enumerate(islice(clear, max(BANNER_FRAMES) + 1))
        frames = [facts.index.fact(each.id) for number, each in first if number in BANNER_FRAMES]
        for kept in filter(None, (kept_of(facts, each) for each in frames)):
            if "printed" in kept:
                return kept["printed"][0], kept["printed"][1]
        key = f"printed/{digest(station_key(self.station['name']), scene)}"
        stamp = digest(BANNER_VERSION, [each.value["photo"] for each in frames])
        if known := self.store.derived.get(key, stamp):
            top, bottom = json.loads(known)
            return top, bottom
        images = []
        for frame in frames:
            with suppress(BadFileError, DamageError):  # the others serve, and `check` names the photo
                images.append(image_of(self.store, frame.value, SIZE[0] * SIZE[1]))
        rows = printed_rows(images)
        if len(images) == len(frames):  # a photo that is mended may change it
            self.store.derived.put([(key, stamp, to_json(rows))])
        return rows

    def move(self, source: int, target: int) -> Array | None:
        """From one view to another, in shares of the picture; None if nothing links them."""
        if source == target:
            return np.eye(3)
        before, after = self.track.views[source], self.track.views[target]
        return (
            after.from_reference @ np.linalg.inv(before.from_reference)
            if before.scene == after.scene
            else None
        )
