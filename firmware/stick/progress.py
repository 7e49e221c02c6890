"""How far into the log a copy has come, so that the next need look only at what is new.

That is believed only of a folder that is just as a faultless copy left it. Any other is gone through in full.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import lmdb

from store.checksum import digest, file_sha256, to_json
from store.fact import UNDO, Fact
from store.records import CLOCK, DELETION, FRAME, TRACKED
from store.store import Store

PHOTOS, BUNDLE = "photos", "bundle"
TAIL_BYTES = 1000
_STAMP = "1"


class Progress:
    def __init__(self, store: Store, own: Path) -> None:
        self._store, self._own, self._key = store, own, _key_of(own)
        log_bytes, tail, boots = json.loads(store.derived.get(self._key, _STAMP) or '[0, "", []]')
        if log_bytes and tail != self._tail(log_bytes):  # a repair has rewritten the log
            log_bytes = 0
        self.bundled_bytes: int = log_bytes
        self._seen_bytes: int = log_bytes
        self.boots = set[str](boots)  # of the frames that have been copied

    def new_frames(self) -> list[str] | None:
        """The fact ids of those since the last call or copy. None if all must be looked at."""
        facts, start, frames = self._store.facts, self._seen_bytes, []
        self._seen_bytes = end = facts.index.summary().log_bytes
        if not 0 < start <= end:
            self.bundled_bytes = 0
            return None
        for line, _ in takewhile(lambda read: read[1] <= end, facts.log.read(start)):
            if not isinstance(line, Fact) or self._bears_on_old_frames(line):
                self.bundled_bytes = 0
                return None
            if line.kind == FRAME and facts.get(FRAME, line.key) == line:
                frames.append(line.id)
        return frames

    def _bears_on_old_frames(self, fact: Fact) -> bool:
        """It may change the time that names a photo, or bring back a photo that was left out."""
        facts = self._store.facts
        if fact.kind == UNDO:
            undone = {each.kind for each in facts.index.action(fact.key)}
            return bool(facts.count(DELETION) or undone & {DELETION, TRACKED})
        if fact.kind == FRAME:
            return len(facts.index.history(FRAME, fact.key)) > 1
        return fact.kind == TRACKED or (fact.kind == CLOCK and fact.key in self.boots)

    def keep(self) -> None:
        """Once the photos and the bundle are whole."""
        derived, end = self._store.derived, self._seen_bytes
        kept = to_json([end, end and self._tail(end), sorted(self.boots)])
        with suppress(lmdb.Error, OSError):  # a full card costs the next copy time, and this one nothing
            derived.drop([self._key])
            derived.put([(_key_of(self._own), _STAMP, kept)])

    def _tail(self, end: int) -> str:
        with self._store.facts.log.path.open("rb") as file:
            return digest(file.read(end - file.seek(max(0, end - TAIL_BYTES))).hex())


def _key_of(own: Path) -> str:
    found = hashlib.sha256()
    for line in (line for part in (PHOTOS, BUNDLE) if (own / part).is_dir() for line in _listed(own / part)):
        found.update(os.fsencode(line))
    return f"copied/{digest(found.hexdigest())}"


def _listed(folder: Path) -> Iterator[str]:
    """The name and size of each file, and the content of the bundle's logs."""
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_dir():
                yield f"{entry.name}/"
                yield from _listed(Path(entry))
            elif entry.name.endswith(".log"):
                yield file_sha256(Path(entry))
            else:
                yield f"{entry.name} {entry.stat().st_size}\n"
