"""Verifying a whole store: the log, the index against the log, and every photo that a fact names."""

import tempfile
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

import lmdb

from store.errors import DamageError
from store.fact import Fact
from store.facts import FACTS_PER_TRANSACTION, Facts
from store.index import Index
from store.needs import deleted_photos, unneeded
from store.records import photos_in
from store.tables import Tables


def fact_damage(facts: Facts, photos: set[str]) -> Iterator[str]:
    """Adds to `photos` those that the log names."""
    with tempfile.TemporaryDirectory() as scratch:
        rebuilt = Index(Path(scratch), durable=False)
        try:
            yield from _read_log(facts, facts.index.summary().log_bytes, rebuilt, photos)
            # No writer is held up. Most of the log is read first, so that this moment is held only briefly.
            with facts.index.tables() as now:
                yield from _read_log(facts, now.summary().log_bytes, rebuilt, photos)
                with rebuilt.tables() as expected:
                    yield from _compare(facts, now, expected)
        finally:
            rebuilt.close()


def photo_damage(facts: Facts, photos: set[str]) -> Iterator[str]:
    absent = {photo for photo in deleted_photos(facts) if not facts.photos.path(photo).exists()}
    for photo in sorted(photos - unneeded(facts, absent)):
        try:
            facts.photos.get(photo)
        except DamageError as damage:
            yield str(damage)


def _read_log(facts: Facts, indexed: int, rebuilt: Index, photos: set[str]) -> Iterator[str]:
    lines = (line for line in facts.log.read(rebuilt.summary().log_bytes) if line[1] <= indexed)
    while batch := list(islice(lines, FACTS_PER_TRANSACTION)):
        sound = [line for line, _ in batch if isinstance(line, Fact)]
        yield from (str(line) for line, _ in batch if isinstance(line, DamageError))
        photos.update(photos_in(*sound))
        rebuilt.add(sound, batch[-1][1])


def _compare(facts: Facts, now: Tables, expected: Tables) -> Iterator[str]:
    index, log = facts.index, facts.log
    if expected.summary().log_bytes < now.summary().log_bytes:
        yield f"{log.path}: damaged (it ends before the last fact in the index)"
    try:
        for ours, theirs in zip_longest(now.entries(), expected.entries()):
            if ours != theirs:
                table, key, _ = ours or theirs
                yield f"{index.path}: differs from the log, first at {table} {key.decode(errors='replace')}"
                return
    except lmdb.Error as error:
        yield f"{index.path}: damaged ({error})"
