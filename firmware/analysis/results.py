"""The results of frames, and whether they are current. Light to import, so that `status` is quick."""

import json
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from firmware.analysis.census import KEPT, Census, Value, mark_of
from firmware.analysis.moving import may_have_any
from store import records
from store.checksum import digest, to_json
from store.needs import kept_of
from store.records import CLASS, FRAME, LESSON, MEND, MOVING, VIEW, Kept, fate_of
from store.register import Roll
from store.store import Store
from vision.versions import FLAGS_VERSION, VERSIONS

LABELS = "labels"  # each class's share of the picture, by id; the rest is unknown
PLACE = "place"  # {"sure": the id of the place, "leaning": as in a Recognition}, each None if there is none
FLAGS = "flags"  # such as "dark"
# Ends the stamp of a result made while some lesson or view was unreadable. It is used, but stays pending.
PROVISIONAL = "?"
PARTS = LABELS, FLAGS, PLACE
LONGEST_HELD_S = 0.5

_digest = lru_cache(32)(digest)  # stamps are asked for several times a frame, and seldom change


@dataclass
class _Batch:
    """Results that wait to share one transaction. If they are lost, their frames are analysed again."""

    values: dict[str, list[Value]] = field(default_factory=dict)
    since_s: float = 0.0


class _Batches(threading.local):
    open: _Batch | None = None


@dataclass(frozen=True)
class Results:
    store: Store
    engine: str
    _rolls: dict[str, tuple[str, Roll]] = field(default_factory=dict, init=False, compare=False)
    _batches: _Batches = field(default_factory=_Batches, init=False, compare=False)

    def basis(self, part: str) -> str:
        """A digest of what all that is derived for a part rests on: the engine, and mended poses."""
        versions, mends = VERSIONS[self.engine], self.store.facts.index.summary().digests.get(MEND, 0)
        return _digest(self.engine, versions.labels if part == LABELS else versions.places, mends)

    def stamps(self) -> dict[str, str]:
        """For each part of a result, a digest of all that it depends on but the frame."""
        facts, versions = self.store.facts, VERSIONS[self.engine]
        taught = facts.index.summary().digests
        of_labels, of_place = (
            _digest(self.engine, version, taught.get(MEND, 0))
            for version in (versions.labels, versions.places)
        )
        labels = _digest(of_labels, taught.get(LESSON, 0), taught.get(fate_of(CLASS), 0))
        views = tuple(taught.get(kind, 0) for kind in (VIEW, fate_of(records.PLACE), MOVING, records.SITE))
        # Labels bear on places only where they take landmarks away.
        return {
            LABELS: labels,
            FLAGS: _digest(FLAGS_VERSION),
            PLACE: _digest(of_place, views, may_have_any(facts) and labels),
        }

    def stale_parts(self, frame_id: str, stamps: dict[str, str]) -> list[str]:
        stale = [
            part for part, stamp in stamps.items() if not self.store.derived.get(f"{part}/{frame_id}", stamp)
        ]
        return [] if stale and self.kept(frame_id) else stale

    def kept(self, frame_id: str) -> Kept | None:
        """The results of a pruned frame, which can never be made again."""
        facts = self.store.facts
        return kept_of(facts, facts.index.fact(frame_id))

    def pending(self, among: Iterable[str] | None = None) -> Iterator[str]:
        """The fact ids of the frames that have no current result."""
        stamps = self.stamps()
        ids = self.store.facts.index.standing_ids(FRAME) if among is None else among
        return (each for each in ids if self.stale_parts(each, stamps))

    def count_pending(self) -> int:
        """As many as `pending` gives, with no look at each frame."""
        counts, stamps = Census(self.store, PARTS).counts(), self.stamps()
        settled = KEPT, mark_of(*(stamps[part] for part in PARTS))
        return sum(count for mark, count in counts.items() if mark not in settled)

    def never_analysed(self) -> Iterator[str]:
        if mark_of(*("" for _ in PARTS)) not in Census(self.store, PARTS).counts():
            return iter(())
        derived, ids = self.store.derived, self.store.facts.index.standing_ids(FRAME)
        return (each for each in ids if not (derived.has(f"{LABELS}/{each}") or self.kept(each)))

    def get(self, frame_id: str, stamps: dict[str, str]) -> dict[str, Any]:
        """The parts that are current or provisional, or were kept when the frame was pruned."""
        get = self.store.derived.get
        stored = {
            part: get(f"{part}/{frame_id}", stamp) or get(f"{part}/{frame_id}", stamp + PROVISIONAL)
            for part, stamp in stamps.items()
        }
        parts = {part: json.loads(value) for part, value in stored.items() if value}
        if len(parts) < len(stamps) and (kept := self.kept(frame_id)):
            return {
                part: parts[part] if part in parts else self._today(kept, part, stamps) for part in stamps
            }
        return parts

    def _today(self, kept: Kept, part: str, stamps: dict[str, str]) -> Any:
        """A kept part, with its ids as merges and removals have left them."""
        if part == FLAGS:
            return kept["flags"]
        if self._rolls.get(part, ("",))[0] != stamps[part]:
            self._rolls[part] = (
                stamps[part],
                Roll(self.store.facts, CLASS if part == LABELS else records.PLACE),
            )
        roll = self._rolls[part][1]
        if part == PLACE:
            return {name: key and roll.current(key) for name, key in kept["place"].items()}
        shares: dict[str, float] = {}
        for key, share in kept["labels"].items():
            if now := roll.current(key):
                shares[now] = shares.get(now, 0) + share
        return shares

    def put(self, frame_id: str, stamps: dict[str, str], parts: dict[str, Any]) -> None:
        values = [(f"{part}/{frame_id}", stamps[part], to_json(value)) for part, value in parts.items()]
        if (batch := self._batches.open) is None:
            Census(self.store, PARTS).put({frame_id: values})
        else:
            batch.values.setdefault(frame_id, []).extend(values)
            if time.monotonic() > batch.since_s + LONGEST_HELD_S:
                self.release()

    def hold(self) -> None:
        """More frames are waiting: this thread's results are stored together, soon or at `release`."""
        self._batches.open = self._batches.open or _Batch(since_s=time.monotonic())

    def release(self) -> None:
        batch, self._batches.open = self._batches.open, None
        if batch and batch.values:
            Census(self.store, PARTS).put(batch.values)
