"""Joining other stores and bundles to this one. docs/merging.md says how conflicts end."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from firmware.feedback import Feedback, StoppedError
from firmware.teaching.naming import MOST_CLASSES
from store.drive import Copier, Drive, copying_into
from store.errors import BadFileError, DamageError
from store.fact import Fact
from store.needs import deleted_photos, unneeded
from store.records import CLASS, FRAME, LESSON, PRUNED, VISIT, photos_in, shots_in
from store.register import Roll
from store.source import BUNDLE_MARKER, Source, opened, photo_name
from store.store import Store
from store.vetting import vet_mask

BATCH_BYTES = 200_000  # bounds memory, and how long a running daemon waits for the lock
PHOTOS = "photo"


def merge(store: Store, source: Path, feedback: Feedback) -> Counter[str]:
    """Returns how many facts of each kind were new, and under "photo" how many photos.

    Damage goes to `feedback`. A source that cannot be used at all raises BadFileError or DamageError.
    """
    if bundles := [
        each.parent for at in ("bundle", "*/bundle") for each in source.glob(f"{at}/{BUNDLE_MARKER}")
    ]:
        return sum((merge(store, each, feedback) for each in bundles), Counter())  # a stick, or an outbox
    store.facts.check_writable()
    with opened(source) as theirs, copying_into(Drive(store.folder)) as copier:
        taken = _Merger(store, theirs, copier, feedback).run()
    if (classes := Roll(store.facts, CLASS).count()) > MOST_CLASSES:
        feedback.warn(
            f"{source}: there are now {classes} classes. Merge or remove some, down to {MOST_CLASSES}"
        )
    return taken


def _is_of_a_photo(fact: Fact) -> bool:
    return bool(shots_in(fact)) or fact.kind == VISIT


class _Merger:
    def __init__(self, store: Store, source: Source, copier: Copier, feedback: Feedback) -> None:
        self._store, self._source, self._copier, self._feedback = store, source, copier, feedback
        self._fetched: set[str] = set()  # and perhaps not yet on disk
        self._taken: Counter[str] = Counter()
        self._unreadable: set[str] = set()
        self._deleted: set[str] = set()

    def run(self) -> Counter[str]:
        facts, source = self._store.facts, self._source
        # Names, calibrations and deletions go ahead of the frames, lessons and views that they bear on.
        ahead = self._paced(source.facts(lambda _: None, frames=False))
        self._absorb(fact for fact in ahead if not _is_of_a_photo(fact))
        self._deleted = deleted_photos(facts, pruned_too=False)
        # All again, as a running daemon may have added to the source meanwhile.
        self._absorb(filter(self._has_photos, self._paced(source.facts(self._feedback.fail))))
        absent = {photo for photo in self._deleted if not self._store.photos.path(photo).exists()}
        offered = {photo for photo in absent if source.holds(photo_name(photo))}
        for photo in sorted(offered - unneeded(facts, offered)):  # another device has taught with it
            self._fetch(photo)
        self._keep_photos()
        return self._taken

    def _paced(self, facts: Iterable[Fact]) -> Iterator[Fact]:
        for fact in facts:
            if self._feedback.stop.is_set():
                raise StoppedError
            self._feedback.on_progress()
            yield fact

    def _has_photos(self, fact: Fact) -> bool:
        """A fact whose photo cannot be had is left for a later merge."""
        if (
            fact.kind == FRAME
            and fact.value
            and (pruned := self._store.facts.index.history(PRUNED, fact.key))
        ):
            photo, is_pruned_here = fact.value["photo"], not all(each.merged for each in pruned)
            if not (is_pruned_here or photo in self._deleted) and self._source.holds(photo_name(photo)):
                self._fetch(photo)
            return True
        fetched = [self._fetch(photo) for photo in sorted(photos_in(fact) - self._deleted)]
        return all(fetched)

    def _fetch(self, photo: str) -> bool:
        if photo in self._fetched or (path := self._store.photos.path(photo)).exists():
            return True
        if photo not in self._unreadable:
            with self._feedback.one_file():
                self._copier.put(path, self._source.photo(photo))
                self._fetched.add(photo)
                self._taken[PHOTOS] += 1
                return True
        self._unreadable.add(photo)
        return False

    def _absorb(self, facts: Iterable[Fact]) -> None:
        batch: list[Fact] = []
        size = 0
        for fact in filter(self._is_new, facts):
            batch.append(fact)
            if (size := size + len(fact.encode())) >= BATCH_BYTES:
                self._commit(batch)
                batch, size = [], 0
        self._commit(batch)

    def _keep_photos(self) -> None:
        self._copier.flush()
        while self._fetched:
            self._store.note_written(self._fetched.pop())

    def _commit(self, batch: list[Fact]) -> None:
        for path in filter(Path.exists, map(self._store.photos.path, photos_in(*batch))):
            self._copier.rely_on(path)
        self._keep_photos()
        with self._store.facts.locked():  # until now, a prune or a purge could take a photo that was there
            batch = list(filter(self._has_photos, batch))
            self._keep_photos()
            self._taken.update(fact.kind for fact in self._store.facts.absorb(batch))

    def _is_new(self, fact: Fact) -> bool:
        where = f"{self._source.path}, fact {fact.id}"
        if ours := self._store.facts.index.find(fact.id):
            if ours != fact and where not in self._unreadable:
                self._unreadable.add(where)
                self._feedback.fail(DamageError(f"{where}: differs from this store's fact of that id"))
            return False
        if fact.kind == LESSON and fact.value:
            try:
                vet_mask(fact.value, where)
            except BadFileError as error:
                self._feedback.fail(error)
                return False
        return True
