"""A backup is a bundle with the log as it is, so a restored store has its undo and its revisions too."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from firmware.feedback import Feedback
from firmware.upkeep.bundling import drive_for, erase_purged
from store.disk import replacing, write_whole
from store.drive import Drive, copying_into
from store.errors import BadFileError, DamageError, LookbackError
from store.fact import Fact
from store.facts import Facts
from store.log import Log
from store.needs import deleted_photos, unneeded
from store.read_only import is_read_only
from store.records import LESSON, photos_in
from store.salvage import indexed_bytes
from store.source import BUNDLE_MARKER, Source, photo_name
from store.store import FORMAT, Store, check_format, claim
from store.using import using
from store.vetting import vet_mask

LOG = "facts.log"


def back_up(store: Store, target: Path, feedback: Feedback) -> Counter[str]:
    """Returns how many of "fact" and "photo" it holds. Cut short, it leaves the last backup usable."""
    drive, held = drive_for(store, target), Counter[str]()
    with drive.watched():
        _claim(store, target)
    end = store.facts.index.summary().log_bytes  # what a running daemon adds from here on waits for next time
    named = {photo for fact in _logged(store, end) for photo in photos_in(fact)}
    gone = {photo for photo in deleted_photos(store.facts) if not store.photos.path(photo).exists()}
    wanted = named - unneeded(store.facts, gone)
    with copying_into(drive) as copier:
        for photo in feedback.progress(sorted(wanted), "Copying"):
            with feedback.one_file():
                copier.put(target / photo_name(photo), store.photos.get(photo))
                held["photo"] += 1
    with drive.watched(), replacing(target / LOG) as file:
        for fact in _logged(store, end):
            file.write(fact.encode() + b"\n")
            held["fact"] += 1
    with drive.watched():
        _mark(target, held["fact"])
        erase_purged(store, target, wanted)
    return held


def _logged(store: Store, end: int) -> Iterator[Fact]:
    for line in store.facts.log.read_to(end):
        if isinstance(line, DamageError):
            raise line
        yield line


def _mark(target: Path, facts: int) -> None:
    write_whole(target / BUNDLE_MARKER, json.dumps({"format": FORMAT, "backup_facts": facts}).encode())


def _facts_marked(folder: Path) -> int:
    marker = folder / BUNDLE_MARKER
    if marker.is_file():
        check_format(folder, marking := marker.read_bytes(), marker)
        if isinstance(facts := json.loads(marking).get("backup_facts"), int):
            return facts
    raise BadFileError(folder, "is not a backup" if folder.exists() else "does not exist")


def _claim(store: Store, target: Path) -> None:
    if not (target.is_file() or any(target.glob("[!.]*"))):
        _mark(target, 0)
    _facts_marked(target)
    lines = (line for line, _ in Log(target / LOG).read())
    if not all(store.facts.index.find(line.id) for line in lines if isinstance(line, Fact)):
        raise BadFileError(target, "holds facts that this store lacks. Merge it first, or name a new folder")


def restore(backup: Path, folder: Path, feedback: Feedback) -> Counter[str]:
    """Into a new or empty store. The log comes last, so one that is cut short can be run again."""
    marked, source = _facts_marked(backup), Source(backup)
    if not source.holds(LOG):
        raise BadFileError(backup, f"has no {LOG}: it is damaged, or was never finished")
    claim(folder)
    if is_read_only(folder):
        raise LookbackError(f"{folder}: is read-only. Restore to a new --store, on another disk")
    taken, named = Counter[str](), set[str]()
    with using(folder, alone=True):
        log = Log(folder / LOG)
        if log.size() or log.marked_bytes() or indexed_bytes(folder / "index/data.mdb"):
            raise LookbackError(f"{folder}: is not empty. Restore to a new --store, or `merge` the backup")
        with replacing(folder / LOG) as file:
            for fact in source.facts(feedback.fail):
                with feedback.one_file():
                    if fact.kind == LESSON and fact.value:
                        vet_mask(fact.value, f"{backup}, fact {fact.id}")
                    file.write(fact.encode() + b"\n")
                    named.update(photos_in(fact))
                    taken["fact"] += 1
            held = [photo for photo in sorted(named) if source.holds(photo_name(photo))]
            with copying_into(Drive(folder)) as copier:
                for photo in feedback.progress(held, "Copying"):
                    with feedback.one_file():
                        copier.put(folder / photo_name(photo), source.photo(photo))
                        taken["photo"] += 1
        Facts(folder, expects_index=False).index.close()
    if taken["fact"] < marked:
        feedback.fail(BadFileError(backup, f"gave {taken['fact']} of its {marked} facts"))
    with Store(folder) as store:
        for photo in sorted((absent := named - set(held)) - unneeded(store.facts, _let_go(store, absent))):
            feedback.fail(BadFileError(backup / photo_name(photo), "missing"))
    return taken


def _let_go(store: Store, photos: set[str]) -> set[str]:
    return photos & deleted_photos(store.facts)
