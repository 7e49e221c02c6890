"""Imports the files of an inbox that are new or changed, and those that were waiting for them."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.analysis.model import NoModelError
from firmware.feedback import Feedback
from firmware.inbox.kin import annotations_of, family, is_annotation, is_photo, key_of
from firmware.inbox.ledger import Entry, Ledger, Receipt, content_digest
from firmware.inbox.listing import Signature, fence_round, list_files
from firmware.inbox.reusing import take_back
from firmware.places.sweeping import faults_of
from firmware.teaching.importing import import_paths
from firmware.upkeep.merging import merge
from store.errors import BadFileError, DamageError
from store.formats.fence import fenced
from store.formats.files import blaming
from store.formats.photo import read_photo
from store.formats.pose import POSE_ENDING
from store.records import VIEW

BATCH_FILES = 250  # a power cut costs one batch, read again
SOON_S = 120.0  # a photo that follows an annotation so soon was most likely sent with it
BUNDLE_ENDING = ".lookback"
PHOTO_CHANGED = (
    "has changed but its annotation has not, so the lesson stays with the earlier photo; "
    "to teach on this one, change the annotation too, or rename both"
)
# Refusals that may lift although the file stays as it is.
_MAY_LIFT = re.compile(
    r"has no (photo|classes|labelmap)|could belong|could pair|half a pair|cannot be read|no such file|MB free"
)


class Aside(Feedback):
    """Stops with the job that it runs beside, but its bad files are not that job's failures."""

    def __init__(self, main: Feedback) -> None:
        super().__init__()
        self.stop, self.on_progress = main.stop, lambda: main.on_progress()
        self.errors: list[Exception] = []

    def fail(self, error: Exception) -> None:
        self.errors.append(error)
        self.warn(str(error))


def take_once(analyst: Analyst, folder: Path, skipped: Collection[Path] = ()) -> list[Receipt]:
    """Take in a folder that nobody is writing to, less the `skipped` folders. A receipt for each file."""
    taker = Taker(analyst, folder, skipped)
    with blaming(folder):
        files = taker.list_files()
    taker.take(files, taker.news(files) | taker.waiting(files))
    return taker.receipts(files)


class Taker:
    def __init__(self, analyst: Analyst, folder: Path, skipped: Collection[Path]) -> None:
        self._analyst, self._store, self._feedback = analyst, analyst.engine.store, analyst.engine.feedback
        self.top, self.skipped = folder.resolve(), [each.resolve() for each in skipped]
        self._ledger = Ledger(self._store.derived, self.top)

    def list_files(self) -> dict[str, Signature]:
        return list_files(self.top, self.skipped)

    def news(self, files: dict[str, Signature]) -> set[str]:
        """Those that are not as they were when last read."""
        known = self._ledger.get
        return {name for name, now in files.items() if not (entry := known(name)) or entry.signature != now}

    def waiting(self, files: Collection[str]) -> set[str]:
        return {name for name in files if _may_lift(self._ledger.get(name))}

    def receipts(self, files: Collection[str]) -> list[Receipt]:
        entries = ((name, self._ledger.get(name)) for name in sorted(files))
        return [Receipt(name, entry.taken, entry.note) for name, entry in entries if entry]

    def take(self, files: dict[str, Signature], names: set[str], gone: Collection[str] = ()) -> None:
        """Read `names`, and whatever else among `files` they, or the files that are `gone`, bear on."""
        lists = {name.lower(): name for name in names}.items()
        keys = {key_of(name) for name in files}
        changed_keys = {key for key, name in lists if key in keys and self._is_changed(name)}
        again = {name for name in files if key_of(name) in changed_keys}
        if bereft := set(map(family, gone)):  # perhaps of the very file that they were refused for
            again |= {it.file for it in self.receipts(files) if not it.taken and family(it.file) in bereft}
        posed = {family(name) for name in names if is_photo(name)}
        poses = [name for name in files if name.lower().endswith(POSE_ENDING) and family(name) in posed]
        again |= {it.file for it in self.receipts(poses) if not it.taken}  # they came before their photos
        if any(is_photo(name) or key in keys for key, name in lists):
            names = names | self.waiting(files)
        # The lists go last: until they are in the ledger, a restart still knows that their masks are due.
        last = {name for key, name in lists if key in changed_keys}
        for batch in (*_batches((names | again) - last), *_batches(last)):
            self._take_batch(files, batch, again)

    def _is_changed(self, name: str) -> bool:
        entry = self._ledger.get(name)
        return not entry or not entry.content or entry.content != self._content(name)

    def _content(self, name: str) -> str:
        return "" if (self.top / name).is_symlink() else content_digest(self.top / name)

    def _take_batch(self, files: dict[str, Signature], batch: list[str], again: set[str]) -> None:
        feedback = Aside(self._feedback)
        entries: dict[str, Entry] = {}
        due, changed = set(), set()
        for name in feedback.progress(batch, "Comparing"):
            old, signature = self._ledger.get(name), files[name]
            content = "" if signature.obstacle else self._content(name)
            if old and content and old.content == content:
                entries[name] = old._replace(signature=signature)
                due |= {name} if name in again or _may_lift(old) else set()
            else:
                entries[name] = Entry(
                    signature, content, not signature.obstacle, signature.obstacle or "read"
                )
                changed |= set() if signature.obstacle else {name}
        self._note_lone(entries, changed, files)
        reclaimed = {name for name in changed if self._reclaim(name, entries, changed)}
        unclaimed, annotated = changed - reclaimed, [*reclaimed, *filter(is_annotation, changed)]
        held = {family(name) for name in unclaimed if self._hold_if_swapped(name, entries, changed, files)}
        held |= self._still_held(files) - set(map(family, annotated))
        wanted = sorted(name for name in due | changed if family(name) not in held)
        entries |= {name: entries[name]._replace(taken=True, note="read") for name in wanted}
        for name, (taken, note) in self._outcomes(wanted, feedback).items():
            if name in files and (entry := entries.get(name) or self._ledger.get(name)):
                entries[name] = entry._replace(taken=taken, note=note.replace(f"{self.top}/", ""))
        self._ledger.put(entries)

    def _hold_if_swapped(
        self, name: str, entries: dict[str, Entry], changed: set[str], files: Collection[str]
    ) -> bool:
        """A retouched photo would be taught twice, and another photo of the same name wrongly."""
        old = self._ledger.get(name)
        if not (is_photo(name) and old and (old.taken or old.note == PHOTO_CHANGED)):
            return False
        drawn = [each for each in annotations_of(name) if each in files]
        if not drawn or changed.intersection(drawn) or not any(it.taken for it in self.receipts(drawn)):
            return False
        entries[name] = entries[name]._replace(taken=False, note=PHOTO_CHANGED)
        return True

    def _note_lone(self, entries: dict[str, Entry], changed: set[str], files: Collection[str]) -> None:
        annotations = set(filter(is_annotation, changed))
        for photo in files if annotations else ():
            for name in annotations.intersection(annotations_of(photo)):
                if photo not in changed and is_photo(photo) and (known := self._ledger.get(photo)):
                    entries[name] = entries[name]._replace(lone_on=known.content)

    def _reclaim(self, photo: str, entries: dict[str, Entry], changed: set[str]) -> bool:
        """Whether an annotation came ahead of this photo, and has now been taken off the old one."""
        for name in annotations_of(photo) if is_photo(photo) else ():
            if (early := self._ledger.get(name)) and early.lone_on not in ("", entries[photo].content):
                gap_s = abs(entries[photo].signature.changed_ns - early.signature.changed_ns) / 1e9
                is_soon = gap_s < SOON_S and name not in changed
                with suppress(BadFileError, DamageError):  # a photo that is half there comes again
                    is_ours = take_back(
                        self._store, early.lone_on, read_photo(self.top / photo).jpeg, is_soon
                    )
                    entries[name] = entries.get(name, early)._replace(lone_on="")
                    return is_ours
        return False

    def _still_held(self, files: Collection[str]) -> set[tuple[str, str]]:
        return {family(it) for it in files if (entry := self._ledger.get(it)) and entry.note == PHOTO_CHANGED}

    def _outcomes(self, names: list[str], feedback: Aside) -> dict[str, tuple[bool, str]]:
        bundles = [name for name in names if name.lower().endswith(BUNDLE_ENDING)]
        outcomes = self._import([name for name in names if name not in bundles], feedback)
        return outcomes | {name: self._merge(name) for name in bundles}

    def _import(self, names: list[str], feedback: Aside) -> dict[str, tuple[bool, str]]:
        try:
            with fenced(fence_round(self.top, self.skipped, self._store.folder)):
                imported = import_paths(self._store, [self.top / name for name in names], feedback)
        except (ValueError, TypeError, LookupError, RecursionError, MemoryError) as error:
            if len(names) == 1:  # a file that no reader foresaw must not hold up the others for ever
                return {names[0]: (False, f"could not be imported ({error!r:.200})")}
            return {key: it for name in names for key, it in self._import([name], feedback).items()}
        outcomes = {
            path.relative_to(self.top).as_posix(): (path not in imported.refused, note)
            for path, note in imported.receipts.items()
            if path.is_relative_to(self.top)
        }
        for name in names:  # a zip or a table answers for what is in it
            path = self.top / name
            inner = [it for it in feedback.errors if isinstance(it, BadFileError) and _is_in(it, path)]
            if inner and path not in imported.refused:
                outcomes[name] = False, f"{len(inner)} refused, any others taken. The first: {inner[0]}"
        for path, fault in self._faults_of(imported.views, feedback):
            feedback.warn(f"{path}: {fault}")
            if path.is_relative_to(self.top) and (name := path.relative_to(self.top).as_posix()) in outcomes:
                outcomes[name] = outcomes[name][0], f"{outcomes[name][1]}; {fault}"
        return outcomes

    def _faults_of(self, views: dict[str, Path], feedback: Aside) -> Iterator[tuple[Path, str]]:
        """What `import` would say of the new views. They are stored already, so this refuses none."""
        with suppress(NoModelError):
            for key, path in feedback.progress(list(views.items()), "Comparing views"):
                with feedback.one_file():
                    if view := self._store.facts.get(VIEW, key):
                        yield from ((path, it) for it in faults_of(self._store, self._analyst.views, view))

    def _merge(self, name: str) -> tuple[bool, str]:
        feedback = Aside(self._feedback)
        with feedback.one_file():
            merge(self._store, self.top / name, feedback)
        return (False, str(feedback.errors[0])) if feedback.errors else (True, "merged")


def _is_in(error: BadFileError, path: Path) -> bool:
    return f"{error.path}/".startswith(f"{path}/")


def _may_lift(entry: Entry | None) -> bool:
    return bool(entry and not entry.taken and _MAY_LIFT.search(entry.note))


def _batches(names: set[str]) -> Iterator[list[str]]:
    """Files of one name stay together, even from different folders, as VOC keeps them."""
    batch: list[str] = []
    for _, kin in groupby(sorted(names, key=family), lambda name: family(name)[0]):
        batch += kin
        if len(batch) >= BATCH_FILES:
            yield batch
            batch = []
    if batch:
        yield batch
