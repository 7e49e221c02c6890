"""Committing facts: first to the log, then to the index, under one lock for all processes."""

import logging
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from threading import RLock

from store.errors import DamageError, LookbackError
from store.fact import Draft, Fact
from store.index import Index, Summary
from store.log import Log
from store.photos import Photos
from store.records import CLASS, FRAME, PLACE, PRUNED, fate_of, shots_in

FACTS_PER_TRANSACTION = 2000  # bounds memory while an index is rebuilt
FACTS_PER_READ = 64

log = logging.getLogger(__name__)


@dataclass
class Action:
    """Facts committed with the same Action are taken back by one undo."""

    id: str | None = None


class Facts:
    def __init__(self, folder: Path) -> None:
        self.log = Log(folder / "facts.log")
        self.photos = Photos(folder / "photos")  # only to see which are there
        self.index = Index(folder / "index")
        self._lock_path = folder / "facts.lock"
        self._threads = RLock()
        self._held = False
        # New each time, so that a cloned card or a restored backup never repeats an id.
        self._writer = secrets.token_hex(8)
        if self.log.size() > self.index.summary().log_bytes:
            with self.locked():
                self._catch_up()

    def commit(self, drafts: Sequence[Draft], action: Action | None = None) -> list[Fact]:
        """Once this returns, the facts outlast a power cut. Any photo they name must be stored already."""
        with self.locked():
            summary = self._catch_up()
            drafts = [*drafts, *(self._ties(drafts) if action else ())]
            ids = [Fact.make_id(summary.counter + 1 + i, self._writer) for i in range(len(drafts))]
            action_id = (action.id or ids[0]) if action else None
            facts = [
                Fact(each, kind, key, value, action_id)
                for each, (kind, key, value) in zip(ids, drafts, strict=True)
            ]
            if action and summary.counts.get(PRUNED):
                self._check_photos(facts)
            self.index.add(facts, self.log.append(facts, summary.log_bytes))
        if action:
            action.id = action_id
        return facts

    def absorb(self, facts: Sequence[Fact]) -> list[Fact]:
        """Take in another store's facts under their own ids. Returns those that were new."""
        with self.locked():
            summary = self._catch_up()
            new = {fact.id: replace(fact, merged=True) for fact in facts if not self.index.find(fact.id)}
            if taken := list(new.values()):
                self.index.add(taken, self.log.append(taken, summary.log_bytes))
        return taken

    def _check_photos(self, facts: Sequence[Fact]) -> None:
        """A prune may have taken a photo between its reading and this commit."""
        for path in (self.photos.path(shot["photo"]) for fact in facts for shot in shots_in(fact)):
            if not path.exists():
                raise DamageError(f"{path}: is gone, perhaps pruned, so nothing can be taught with it")

    def _ties(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Ids that are one by their name alone must stay one when it is renamed, merged or removed."""
        for kind in (CLASS, PLACE):
            if changed := {draft.key for draft in drafts if draft.kind in (kind, fate_of(kind))}:
                for key, into in self.index.namesakes(kind).items():
                    if into in changed and key not in changed:
                        yield Draft(fate_of(kind), key, {"into": into})

    def get(self, kind: str, key: str) -> Fact | None:
        return self.index.standing(kind, key)

    def all(self, kind: str) -> Iterator[Fact]:
        """The standing facts of a kind, in the order of their keys."""
        return map(self.index.fact, self.index.standing_ids(kind))

    def count(self, kind: str) -> int:
        return self.index.summary().counts.get(kind, 0)

    def since(self, log_bytes: int) -> tuple[list[Fact], int]:
        """Some of the facts that any writer has committed past a point in the log, and the next point."""
        end = self.index.summary().log_bytes
        if log_bytes >= end:
            return [], end
        lines = list(islice(takewhile(lambda line: line[1] <= end, self.log.read(log_bytes)), FACTS_PER_READ))
        facts = (line for line, _ in lines if isinstance(line, Fact))
        # A merge brings deleted frames too, without their photos.
        kept = [fact for fact in facts if fact.kind != FRAME or self.get(FRAME, fact.key)]
        return kept, lines[-1][1] if lines else end

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps out all other writers. The thread that holds it can still commit."""
        from filelock import FileLock  # slow to import, and commands that only read never need it

        with self._threads:
            if self._held:
                yield
                return
            # The service and the owner's commands are different users in one group.
            with FileLock(self._lock_path, mode=0o660).acquire(poll_interval=0.002):
                self._held = True
                try:
                    yield
                finally:
                    self._held = False

    def _catch_up(self) -> Summary:
        """Index what a writer logged just before it died, or the whole log if the index is lost."""
        summary, size = self.index.summary(), self.log.size()
        if size < summary.log_bytes:
            # Not a DamageError, which is about one file among many: no write can go ahead.
            raise LookbackError(f"{self.log.path}: damaged (cut short, {size} of {summary.log_bytes} bytes)")
        if size == summary.log_bytes:
            return summary
        if summary.log_bytes == 0:
            log.warning("%s is missing or empty; rebuilding it from %s", self.index.path, self.log.path)
        lines = self.log.read(summary.log_bytes)
        while batch := list(islice(lines, FACTS_PER_TRANSACTION)):
            for line, _ in batch:
                if isinstance(line, DamageError):
                    log.warning("%s", line)
            self.index.add([line for line, _ in batch if isinstance(line, Fact)], batch[-1][1])
        return self.index.summary()
