"""Writing a bundle: facts and photos as plain files, which `merge` takes in."""

import secrets
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from firmware.feedback import Feedback
from store import records
from store.disk import replacing, write_whole
from store.drive import Drive, copying_into
from store.errors import BadFileError, DamageError
from store.fact import UNDO, Fact
from store.names import counted
from store.needs import deleted_photos, unneeded
from store.records import CLASS, ERASURE, LESSON, PLACE, VIEW, fate_of, listing_of, photos_in, shots_in
from store.register import Roll
from store.source import BUNDLE_MARKER, MAX_BUNDLE_FILES, SUFFIX, Source, opened, photo_name
from store.store import MARKER, MARKING, Store

FACTS_PER_FILE = 20_000  # far below the 4 GB of a file on FAT
TEACHING = (
    *(kind for name in (CLASS, PLACE) for kind in (name, fate_of(name), listing_of(name))),
    *(records.MOVING, records.GREEN, records.RIG, records.SITE, records.REFUSAL, records.UNLEARNED, UNDO),
)


def write_bundle(
    store: Store, target: Path, feedback: Feedback, frames: bool, start: int = 0
) -> Counter[str]:
    """One file if `target` ends in .lookback; otherwise a folder, which is brought up to date.

    `start` is a point in the log up to which the folder is known to hold every fact and photo.
    Returns how many of "photo" and of "fact" were written.
    """
    drive = drive_for(store, target)
    end = store.facts.index.summary().log_bytes  # what a running daemon adds from here on waits for next time
    if frames:
        photos = {photo for fact in _logged(store, start, end, feedback) for photo in photos_in(fact)}
        photos -= unneeded(store.facts, deleted_photos(store.facts))
        facts: Iterable[Fact] = _logged(store, start, end, None)
    else:
        facts = _teaching(store, feedback)
        photos = {photo for fact in facts for photo in photos_in(fact)}
    with drive.watched():
        if target.suffix.lower() == SUFFIX:
            return _write_file(store, target, sorted(photos), facts, feedback)
        return _write_folder(store, drive, sorted(photos), facts, feedback, all_new=start > 0)


def drive_for(store: Store, target: Path) -> Drive:
    if target.resolve().is_relative_to(store.folder.resolve()):
        raise BadFileError(target, "is inside the store. Name somewhere else")
    return Drive(target)


def _line(fact: Fact) -> bytes:
    return replace(fact, merged=False).encode() + b"\n"


def _logged(store: Store, start: int, end: int, feedback: Feedback | None) -> Iterator[Fact]:
    for line in store.facts.log.read_to(end, start):
        if isinstance(line, Fact):
            yield line
        elif feedback:
            feedback.fail(line)


def _teaching(store: Store, feedback: Feedback) -> list[Fact]:
    """What stands of lessons and places, and the removals that take back what an earlier bundle brought."""
    facts, index, places = store.facts, store.facts.index, Roll(store.facts, PLACE)
    deleted = deleted_photos(facts)
    standing = [
        *facts.all(LESSON),
        *(view for view in facts.all(VIEW) if places.current(view.value["place"])),
    ]
    shared = {(fact.kind, fact.key): photos_in(fact) for fact in standing if not photos_in(fact) & deleted}
    if left_out := len(standing) - len(shared):
        feedback.warn(f"the teaching on {counted(left_out, 'deleted photo')} is left out of the bundle")
    taught = [
        fact
        for fact in chain(index.said(LESSON), index.said(VIEW))
        if not index.is_undone(fact) and photos_in(fact) <= shared.get((fact.kind, fact.key), set())
    ]
    used = {shot["calibration"] for fact in taught for shot in shots_in(fact) if "calibration" in shot}
    calibrations = (index.history(kind, key) for key in used for kind in (records.CALIBRATION, records.MEND))
    return sorted(chain(taught, *calibrations, *map(index.said, TEACHING)), key=lambda fact: fact.id)


def _write_file(
    store: Store, target: Path, photos: list[str], facts: Iterable[Fact], feedback: Feedback
) -> Counter[str]:
    if target.is_dir():
        raise BadFileError(target, f"is a folder, and a name that ends in {SUFFIX} is for one file")
    if len(photos) + 2 > MAX_BUNDLE_FILES:
        raise BadFileError(target, f"would pass the limit of {MAX_BUNDLE_FILES} files. Name a folder instead")
    if target.exists():
        with opened(target):  # only a bundle is written over
            pass
    written: Counter[str] = Counter()
    with replacing(target) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(BUNDLE_MARKER, MARKING)
        for photo in feedback.progress(photos, "Bundling"):
            with feedback.one_file():
                archive.writestr(photo_name(photo), store.photos.get(photo), zipfile.ZIP_STORED)
                written["photo"] += 1
        with archive.open("facts.log", "w", force_zip64=True) as log:
            for fact in facts:
                log.write(_line(fact))
                written["fact"] += 1
    return written


def _write_folder(
    store: Store, drive: Drive, photos: list[str], facts: Iterable[Fact], feedback: Feedback, all_new: bool
) -> Counter[str]:
    """Each file is written once, whole, under its own name, so several devices can share a folder."""
    target, written = drive.folder, Counter[str]()
    held = () if all_new else _claimed(target).facts(lambda damage: feedback.warn(str(damage)))
    there = {fact.id for fact in held}
    with copying_into(drive) as copier:
        for photo in feedback.progress(photos, "Copying"):
            with feedback.one_file():
                if _size(copy := target / photo_name(photo)) != (_size(store.photos.path(photo)) or -1):
                    copier.put(copy, store.photos.get(photo))
                    written["photo"] += 1
    new = (fact for fact in facts if fact.id not in there)
    for first in new:
        drive.check()
        with replacing(target / "facts" / f"{first.counter:012d}-{secrets.token_hex(8)}.log") as file:
            for fact in chain([first], islice(new, FACTS_PER_FILE - 1)):
                file.write(_line(fact))
                written["fact"] += 1
    erase_purged(store, target, set(photos))
    return written


def erase_purged(store: Store, target: Path, wanted: set[str]) -> None:
    """Purged photos leave the bundle too, but not one that another device has taught with unknown to us."""
    purged = {fact.key for fact in store.facts.all(ERASURE)} - wanted
    if purged := {photo for photo in purged if (target / photo_name(photo)).exists()}:
        for fact in Source(target).facts(lambda _: None):
            if not store.facts.index.find(fact.id):
                purged -= photos_in(fact)
        for photo in unneeded(store.facts, purged):
            (target / photo_name(photo)).unlink(missing_ok=True)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _claimed(folder: Path) -> Source:
    if folder.is_file():
        raise BadFileError(folder, f"is a file. Name a folder, or a file that ends in {SUFFIX}")
    if (folder / MARKER).exists():
        raise BadFileError(folder, "is a store. To add to it, run merge there")
    if not (folder / BUNDLE_MARKER).exists():
        if any(folder.glob("[!.]*")):
            raise BadFileError(folder, "holds other files and is not a bundle. Name a new or empty folder")
        write_whole(folder / BUNDLE_MARKER, MARKING)
    try:
        return Source(folder)
    except DamageError:  # a stick that was pulled as the marker was written
        write_whole(folder / BUNDLE_MARKER, MARKING)
        return Source(folder)
