"""Committing facts: first to the log, then to the index, under one lock for all processes."""

import logging
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from threading import RLock

from store.checksum import to_json
from store.disk import allot_lock, sweep, sync_folder, telling_if_full
from store.errors import DamageError, LookbackError
from store.fact import Draft, Fact
from store.index import Index
from store.log import Log
from store.photos import Photos
from store.read_only import ReadOnlyError
from store.records import CLASS, ERASURE, FRAME, PLACE, PRUNED, fate_of, photos_in
from store.tables import Summary

FACTS_PER_TRANSACTION = 2000  # bounds memory while an index is rebuilt
FACTS_PER_READ = 64
NEW_INDEX_BYTES = 8192  # LMDB's two header pages, which hold no fact

log = logging.getLogger(__name__)


@dataclass
class Action:
    """Facts committed with the same Action are taken back by one undo."""

    id: str | None = None


class Facts:
    def __init__(self, folder: Path, databases: Path | None = None, expects_index: bool = True) -> None:
        """`databases` is where the index is, if the store is read-only."""
        self.databases = databases = databases or folder
        self.is_read_only = databases != folder
        self.log = Log(folder / "facts.log")
        self.photos = Photos(folder / "photos")  # only to see which are there
        self._folder, self._has_written, self._expects_index = folder, False, expects_index
        self._had_index = any(path.stat().st_size for path in databases.glob("index/data.mdb"))
        for database in ("index", "derived"):
            allot_lock(databases / database)
        with telling_if_full(databases / "index"):
            self.index = self._open_index(databases / "index")
        self._lock_path = databases / "facts.lock"
        self._threads = RLock()
        self._held = False
        # New each time, so that a cloned card or a restored backup never repeats an id.
        self._writer = secrets.token_hex(8)
        try:
            self._check_against_log()
        except BaseException:
            self.index.close()  # LMDB lets a process open it only once
            raise

    def _check_against_log(self) -> None:
        marked = self.log.marked_bytes()
        if self.log.size() > self.index.summary().log_bytes:
            with self.locked():
                self.catch_up()
        if marked > (indexed := self.index.summary().log_bytes):
            raise DamageError(self.log.cut_short(indexed, marked))

    def _open_index(self, folder: Path) -> Index:
        try:
            return Index(folder)
        except DamageError:
            if self.log.size() or (folder / "data.mdb").stat().st_size >= NEW_INDEX_BYTES:
                raise
        (folder / "data.mdb").unlink()  # a new store's, whose first write was cut short
        return Index(folder)

    def commit(self, drafts: Sequence[Draft], action: Action | None = None) -> list[Fact]:
        """Once this returns, the facts outlast a power cut. Any photo they name must be stored already."""
        with self.locked():
            summary = self.catch_up()
            same = [None if action else self._same_frame(each) for each in drafts]
            known = list(filter(None, same))
            drafts = [each for each, fact in zip(drafts, same, strict=True) if not fact]
            if known and not drafts:
                return known
            drafts = [*drafts, *(self._ties(drafts) if action else ())]
            ids = [Fact.make_id(summary.counter + 1 + i, self._writer) for i in range(len(drafts))]
            action_id = (action.id or ids[0]) if action else None
            facts = [
                Fact(each, kind, key, value, action_id)
                for each, (kind, key, value) in zip(ids, drafts, strict=True)
            ]
            if action and (summary.counts.get(PRUNED) or summary.counts.get(ERASURE)):
                self._check_photos(facts)
            self._write(facts, summary)
        if action:
            action.id = action_id
        return known + facts

    def absorb(self, facts: Sequence[Fact]) -> list[Fact]:
        """Take in another store's facts under their own ids. Returns those that were new."""
        with self.locked():
            summary = self.catch_up()
            new = {fact.id: replace(fact, merged=True) for fact in facts if not self.index.find(fact.id)}
            if taken := list(new.values()):
                self._write(taken, summary)
        return taken

    def check_writable(self) -> None:
        if self.is_read_only:
            raise ReadOnlyError(self._folder)

    def _write(self, facts: Sequence[Fact], summary: Summary) -> None:
        self.check_writable()
        if not self._has_written:
            self._tidy()
            self._has_written = True
        self.index.add(facts, self.log.append(facts, summary.log_bytes))

    def _tidy(self) -> None:
        """Clear up after writers that died, and sync the names that they, and LMDB, did not."""
        sweep(self._folder)
        sweep(self.photos.folder)
        for folder, _, _ in os.walk(self._folder / "derived"):
            sweep(Path(folder))
        for each in filter(Path.is_dir, (self._folder, self.photos.folder, self.index.path.parent)):
            sync_folder(each)

    def _same_frame(self, draft: Draft) -> Fact | None:
        """Two replays or imports at once can each find that one frame is new."""
        standing = self.get(FRAME, draft.key) if draft.kind == FRAME else None
        return standing if standing and to_json(standing.value) == to_json(draft.value) else None

    def _check_photos(self, facts: Sequence[Fact]) -> None:
        """A prune or a purge may have taken a photo between its reading and this commit."""
        for path in map(self.photos.path, photos_in(*facts)):
            if not path.exists():
                raise DamageError(
                    f"{path}: is gone, perhaps pruned or purged, so nothing can be taught with it"
                )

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
        from filelock import lock_descriptor, unlock_descriptor  # slow to import, and readers never need it

        with self._threads:
            if self._held:
                yield
                return
            # A FileLock would cost a quarter of the commit.
            with self._lock_path.open("ab", buffering=0) as file, telling_if_full(self.index.path):
                lock_descriptor(file.fileno(), poll_interval=0.002)
                self._held = True
                try:
                    yield
                finally:
                    self._held = False
                    unlock_descriptor(file.fileno())

    def catch_up(self) -> Summary:
        """Index what a writer logged just before it died, or all if the index is lost. Hold the lock."""
        summary, size = self.index.summary(), self.log.size()
        if size < summary.log_bytes:
            # Not a DamageError, which is about one file among many: no write can go ahead.
            raise LookbackError(self.log.cut_short(size, summary.log_bytes))
        if size == summary.log_bytes:
            return summary
        if not self.is_read_only:
            self.log.sync()  # the index must never hold what a power cut could yet take from the log
        is_rebuild = not self._had_index and summary.log_bytes == 0
        if is_rebuild and self._expects_index:
            log.warning("%s is lost or outdated; rebuilding it from %s", self.index.path, self.log.path)
        # With no index to say how far the log had come, a bad last line counts as damage.
        lines = (self.log.read if is_rebuild else self.log.read_untorn)(summary.log_bytes)
        while batch := list(islice(lines, FACTS_PER_TRANSACTION)):
            for line, _ in batch:
                if isinstance(line, DamageError):
                    log.warning("%s", line)
            self.index.add([line for line, _ in batch if isinstance(line, Fact)], batch[-1][1])
        summary = self.index.summary()
        if summary.log_bytes > self.log.marked_bytes() and not self.is_read_only:
            self.log.mark(summary.log_bytes)
        return summary
