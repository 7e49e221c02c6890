"""Which frame the daemon analyses next. The store is the queue, so waiting frames take no memory."""

from collections import deque
from collections.abc import Iterator

import lmdb

from firmware.analysis.results import Results
from store.records import FRAME


class Backlog:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._read_to = results.store.facts.index.summary().log_bytes
        self._new: deque[str] = deque()
        self._old: Iterator[str] = iter(())
        self._state: dict[str, str] | None = None

    def next(self) -> str | None:
        """A frame that any writer has stored since the daemon started."""
        facts = self._results.store.facts
        while not self._new and self._read_to < facts.index.summary().log_bytes:
            arrived, self._read_to = facts.since(self._read_to)
            self._new.extend(fact.id for fact in arrived if fact.kind == FRAME and fact.value)
        if len(self._new) > 1:
            self._results.hold()
        else:
            try:
                self._results.release()
            except lmdb.Error:  # they are analysed again one by one, where a failure stops nothing else
                self.start_again()
        return self._new.popleft() if self._new else None

    def next_old(self, stale_too: bool) -> str | None:
        """A frame that was never analysed or, given `stale_too`, whose result a lesson has made stale."""
        results = self._results
        if (state := results.stamps() if stale_too else {}) != self._state:
            self._state, self._old = state, self._look(stale_too)
        return next(self._old, None)

    def start_again(self) -> None:
        """Offer once more every frame that still has no result."""
        self._state = None

    def _look(self, stale_too: bool) -> Iterator[str]:
        if not self._results.count_pending():
            return iter(())
        return self._results.pending() if stale_too else self._results.never_analysed()
