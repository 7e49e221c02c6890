"""One copy of the work: photos first, since they cannot be taken again, and the slow tables last."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from firmware.analysis.analyst import Analyst
from firmware.analysis.model import NoModelError
from firmware.exporting import export
from firmware.feedback import Feedback
from firmware.inbox import take_once
from firmware.stick.album import copy_photos
from firmware.stick.pairing import INBOX, StickError, is_paired, writing_to
from firmware.stick.progress import BUNDLE, PHOTOS, Progress
from firmware.upkeep.bundling import write_bundle
from store.disk import write_whole
from store.formats.table import write_table
from store.names import counted
from store.store import Store

_PARTIAL = re.compile(r"\.[0-9a-f]{16}\.part")


@dataclass
class Copied:
    folder: Path  # this device's own, on the stick
    photos: int = 0  # the new ones
    taken: int = 0  # files of its inbox that now count
    problems: list[str] = field(default_factory=list)  # what was left out

    def lines(self) -> list[str]:
        inbox = [f"{counted(self.taken, 'inbox file')} taken."] if self.taken else []
        photos = f"Copied {counted(self.photos, 'new photo')}."
        return [photos, *inbox, *self.problems, "Safe to remove the stick."]


def copy_home(analyst: Analyst, folder: Path, feedback: Feedback) -> Copied:
    """Fill a paired stick and take in its inbox. All is on the stick when this returns, or it raises."""
    store = analyst.engine.store

    def check() -> None:  # else the stick's folders could be made again on the card, or on the next stick
        if not is_paired(store, folder):
            raise StickError(folder, "was pulled out. Plug it in and copy again")

    if not is_paired(store, folder):
        raise StickError(folder, "is not paired with this device, so nothing was copied. Pair it first")
    failures = feedback.failures
    with _own_folder(store, folder, feedback, "stick") as own:
        progress = Progress(store, own)
        copied = Copied(own, copy_photos(analyst, own / PHOTOS, feedback, check, progress))
        if (folder / INBOX).is_symlink():
            copied.problems.append("Its inbox is a link, and was not read.")
        elif (folder / INBOX).is_dir():
            before = feedback.failures
            _take_inbox(analyst, folder / INBOX, copied, check)
            failures += feedback.failures - before  # those have receipts
        copied.photos += copy_photos(analyst, own / PHOTOS, feedback, check, progress)
        _copy_bundle(store, own, feedback, check, progress, failures)
        _copy_tables(analyst, copied, feedback, check)
        check()
    if failed := feedback.failures - failures:
        copied.problems.append(f"{counted(failed, 'file')} of the store could not be read.")
    return copied


def copy_out(analyst: Analyst, outbox: Path, feedback: Feedback, tables: bool = True) -> Copied:
    """The same copy, to a folder that the settings name, and so needs no pairing."""
    store = analyst.engine.store

    def check() -> None:
        if not outbox.is_dir():
            raise StickError(outbox, "is not there")

    check()
    failures = feedback.failures
    with _own_folder(store, outbox, feedback, "outbox") as own:
        progress = Progress(store, own)
        copied = Copied(own, copy_photos(analyst, own / PHOTOS, feedback, check, progress))
        _copy_bundle(store, own, feedback, check, progress, failures)
        if tables:
            _copy_tables(analyst, copied, feedback, check)
    return copied


def _take_inbox(analyst: Analyst, inbox: Path, copied: Copied, check: Callable[[], None]) -> None:
    receipts = take_once(analyst, inbox)
    check()
    rows = ([file, "yes" if taken else "no", note] for file, taken, note in receipts)
    write_table(copied.folder / "receipts.csv", ("file", "taken", "note"), rows)
    copied.taken = sum(receipt.taken for receipt in receipts)
    if refused := len(receipts) - copied.taken:
        copied.problems.append(f"{counted(refused, 'inbox file')} not taken: see receipts.csv.")


def _copy_bundle(
    store: Store, own: Path, feedback: Feedback, check: Callable[[], None], progress: Progress, failures: int
) -> None:
    """`failures` is how many there were before this copy."""
    check()
    write_bundle(store, own / BUNDLE, feedback, frames=True, start=progress.bundled_bytes)
    check()
    if feedback.failures == failures:
        progress.keep()


def _copy_tables(analyst: Analyst, copied: Copied, feedback: Feedback, check: Callable[[], None]) -> None:
    try:
        if analyst.engine.results.count_pending():
            analyst.catch_up()
        check()
        export(analyst, copied.folder)
    except NoModelError as error:
        feedback.warn(str(error))
        copied.problems.append("No tables: the model is missing.")


@contextmanager
def _own_folder(store: Store, folder: Path, feedback: Feedback, purpose: str) -> Iterator[Path]:
    """This store's folder in `folder`, free of links and leftovers, with no other copy under way."""
    lock = FileLock(store.folder / f"{purpose}.lock", mode=0o660)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise StickError(folder, "must wait: another copy is under way") from error
    try:
        own = folder / f"lookback-{_short_name(store)}"
        with writing_to(folder):
            if own.is_symlink():
                raise StickError(folder, f"has a link, {own.name}, where a folder should be. Remove it")
            own.mkdir(exist_ok=True)
            _tidy(own, folder)
            yield own
    finally:
        lock.release()


def _tidy(inner: Path, folder: Path) -> None:
    with os.scandir(inner) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                _tidy(Path(entry), folder)
            elif not entry.is_file(follow_symlinks=False):
                name = Path(entry).relative_to(folder)
                raise StickError(folder, f"has a link or a special file, {name}. Remove it")
            elif _PARTIAL.fullmatch(entry.name):
                Path(entry).unlink()


def _short_name(store: Store) -> str:
    """Tells this store's copy from those of the other devices that share the stick."""
    path = store.folder / "copy-name"
    name = path.read_text("ascii", "replace") if path.exists() else ""
    if not re.fullmatch(r"[0-9a-f]{8}", name):
        write_whole(path, (name := secrets.token_hex(4)).encode())
    return name
