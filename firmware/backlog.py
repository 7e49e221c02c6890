"""Which frame the daemon analyses next. The store is the queue, so waiting frames take no memory."""

from collections import deque
from collections.abc import Iterator

from firmware.results import Results
from store.records import FRAME


class Backlog:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._read_to = results.store.facts.index.summary().log_bytes
        self._new: deque[str] = deque()
        self._old: Iterator[str] = iter(())
        self._stamps: dict[str, str] = {}

    def next(self, old_too: bool) -> str | None:
        """New frames from any writer first; then old ones whose results a lesson has made stale."""
        facts = self._results.store.facts
        while not self._new and self._read_to < facts.index.summary().log_bytes:
            arrived, self._read_to = facts.since(self._read_to)
            self._new.extend(fact.id for fact in arrived if fact.kind == FRAME and fact.value)
        if self._new:
            return self._new.popleft()
        if not old_too:
            return None
        if (stamps := self._results.stamps()) != self._stamps:
            self._stamps, self._old = stamps, self._results.pending()
        return next(self._old, None)

    def start_again(self) -> None:
        """Offer once more every frame that still has no result."""
        self._stamps = {}
