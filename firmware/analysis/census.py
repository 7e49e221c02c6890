"""How many frames have results of each age, kept in step so that counting the pending takes no scan.

Each standing frame has a mark: a digest of the stamps on its result. The count for each mark is written in
the transaction that writes the results, and follows the log for frames that come, go or are pruned.
"""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import lmdb

from store.checksum import digest, to_json
from store.fact import UNDO, Fact
from store.needs import kept_of
from store.records import DELETION, FRAME, PRUNED
from store.store import Store

KEY, VERSION = "census", "1"
KEPT, GONE = "kept", "gone"  # the marks of a pruned frame, and of one that no longer stands
MOST_UNREAD_BYTES = 32_000  # of the log, which a writer of results leaves for the next count to read

Value = tuple[str, str, bytes]  # key, stamp and content, as derived data has them


@lru_cache(16)
def mark_of(*stamps: str) -> str:
    return digest(*stamps)


@dataclass
class _Totals:
    log_bytes: int
    epoch: str = field(default_factory=lambda: secrets.token_hex(4))  # stamps the marks that were counted
    counts: dict[str, int] = field(default_factory=dict)
    # Pruned frames that have their photo, which can go with no new fact.
    watched: list[str] = field(default_factory=list)


class Census:
    """For one use."""

    def __init__(self, store: Store, parts: Sequence[str]) -> None:
        self._facts, self._derived, self._parts = store.facts, store.derived, parts
        self._totals = _Totals(0)
        self._marks: dict[str, str] = {}  # not yet written, by fact id
        self._stamps: dict[str, str] = {}  # of results not yet written, by key

    def counts(self) -> dict[str, int]:
        """How many standing frames have each mark."""
        if not self._load() or self._totals.watched or self._unread_bytes():
            try:
                self._derived.put(self._with({}, 0))
            except lmdb.Error:  # a full card must not keep `status` from saying so
                next(self._with({}, 0))
        return self._totals.counts

    def put(self, results: dict[str, list[Value]]) -> None:
        """Store the values of some frames, by their fact ids, and count them in the same transaction."""
        self._derived.put(self._with(results, MOST_UNREAD_BYTES))

    def _with(self, results: dict[str, list[Value]], most_unread_bytes: int) -> Iterator[Value]:
        """Nothing is read until the first value is asked for, by when no one else can write."""
        values = [value for each in results.values() for value in each]
        self._marks, self._stamps = {}, {key: stamp for key, stamp, _ in values}
        if not (self._load() and (self._unread_bytes() <= most_unread_bytes or self._follow())):
            self._count_afresh()
        counted = (each for each in results if self._mark(each) != GONE)
        for key in [*self._totals.watched, *(self._facts.index.fact(each).key for each in counted)]:
            self._review(key)
        totals = self._totals
        yield KEY, VERSION, to_json(vars(totals))
        yield from values
        yield from ((f"{KEY}/{each}", totals.epoch, mark.encode()) for each, mark in self._marks.items())

    def _load(self) -> bool:
        if stored := self._derived.get(KEY, VERSION):
            self._totals = _Totals(**json.loads(stored))
        return bool(stored) and self._unread_bytes() >= 0

    def _unread_bytes(self) -> int:
        return self._facts.index.summary().log_bytes - self._totals.log_bytes

    def _follow(self) -> bool:
        """Take in the facts since the last count. False if the count then proves wrong."""
        index, totals = self._facts.index, self._totals
        summary = index.summary()
        for line, end in self._facts.log.read(totals.log_bytes):
            if end > summary.log_bytes:
                break
            if not isinstance(line, Fact):
                return False
            for fact in index.action(line.key) if line.kind == UNDO else [line]:
                if fact.kind in (FRAME, DELETION, PRUNED):
                    self._review(fact.key)
        totals.log_bytes = summary.log_bytes
        return bool(self._unread_bytes()) or sum(totals.counts.values()) == summary.counts.get(FRAME, 0)

    def _count_afresh(self) -> None:
        facts = self._facts
        self._totals, self._marks = _Totals(facts.index.summary().log_bytes), {}
        for frame_id in facts.index.standing_ids(FRAME):
            self._move(frame_id, self._result_mark(frame_id))
        for pruned in facts.all(PRUNED):
            self._review(pruned.key)

    def _review(self, key: str) -> None:
        """Mark all that was ever said of one frame as it stands now."""
        facts, watched = self._facts, self._totals.watched
        frame = facts.get(FRAME, key)
        is_pruned = bool(frame and facts.count(PRUNED) and facts.get(PRUNED, key))
        is_kept = bool(frame and is_pruned and kept_of(facts, frame))
        watched[:] = [each for each in watched if each != key] + [key] * (is_pruned and not is_kept)
        for said in facts.index.history(FRAME, key):
            stands = frame and said.id == frame.id
            self._move(said.id, GONE if not stands else KEPT if is_kept else self._result_mark(said.id))

    def _result_mark(self, frame_id: str) -> str:
        keys = (f"{part}/{frame_id}" for part in self._parts)
        return mark_of(*(self._stamps.get(key) or self._derived.stamp_of(key) for key in keys))

    def _mark(self, frame_id: str) -> str:
        if frame_id in self._marks:
            return self._marks[frame_id]
        return (self._derived.get(f"{KEY}/{frame_id}", self._totals.epoch) or GONE.encode()).decode()

    def _move(self, frame_id: str, mark: str) -> None:
        if (before := self._mark(frame_id)) != mark:
            self._marks[frame_id], counts = mark, self._totals.counts
            for each, change in ((before, -1), (mark, 1)):
                if (count := counts.pop(each, 0) + change) and each != GONE:
                    counts[each] = count
