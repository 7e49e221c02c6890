"""A folder that is exported to again and again, and that may also hold the user's own files.

A ledger in it lists what was written, by content. A file is entered before it appears, so whenever an
export is cut short, the next one still knows which files are its own.
"""

import hashlib
import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import msgspec
from filelock import FileLock, Timeout

from firmware.feedback import Feedback
from store.checksum import digest, file_sha256
from store.disk import make_folder, replacing, write_whole
from store.drive import Drive
from store.errors import BadFileError, LookbackError
from store.formats.masks import CLASS_LIST
from store.read_only import is_read_only
from store.records import ERASURE
from store.store import Store

LEDGER = ".lookback-export"
PARTIAL = f".{'[0-9a-f]' * 16}.part"
LARGEST_HELD_BYTES = 500_000
KEPT = "was changed, or is not from an export, so it is kept. Move it, or choose another folder"


class Entry(NamedTuple):
    name: str
    sha256: str
    stamp: str = ""  # of what it was made from
    photo: str = ""  # the stored photo that it cannot be made again without


class Folder:
    def __init__(self, drive: Drive, store: Store, feedback: Feedback, is_own: bool) -> None:
        path = drive.folder
        self.path, self._store, self._feedback, self._is_own = path, store, feedback, is_own
        self._drive = drive
        self.removed = 0
        self._old: dict[str, list[Entry]] = {}
        self._now: dict[str, Entry] = {}
        for entry in _read_ledger(path / LEDGER):
            self._old.setdefault(entry.name, []).append(entry)
        for inner in {"", *(name.rpartition("/")[0] for name in self._old)}:
            for partial in (path / inner).glob(PARTIAL):
                partial.unlink()

    @contextmanager
    def text(self, name: str) -> Iterator[IO[str]]:
        """A file to write bit by bit. It appears once the block has ended, if it differs from the last."""
        scratch = str(_scratch_of(self._store))
        draft = tempfile.SpooledTemporaryFile(LARGEST_HELD_BYTES, dir=scratch)  # noqa: SIM115
        with io.TextIOWrapper(draft, "utf-8", "backslashreplace", "") as file:
            yield file
            file.flush()
            with self._feedback.one_file():
                self._put(name, draft)

    def made(self, name: str, stamp: str, photo: str, make: Callable[[], bytes]) -> None:
        """A file that comes of a stored photo. It is made only if the one there is of another stamp."""
        if name in self._old and (entry := self._ours(name)) and entry.stamp == stamp:
            self._now[name] = entry
            del self._old[name]
            return
        with self._feedback.one_file():
            self._put(name, io.BytesIO(make()), stamp, photo)

    def keep_all(self, ledger_sha256: str) -> bool:
        """If this is the folder's ledger, and every file is still as it says, they all stay."""
        if self.ledger_sha256() != ledger_sha256:
            return False
        names = self._feedback.progress(self._old.keys(), "Checking")
        found = [self._ours(name) for name in names]
        if all(found):
            self._now, self._old = {entry.name: entry for entry in found if entry}, {}
        return all(found)

    def ledger_sha256(self) -> str | None:
        return _sha256(self.path / LEDGER)

    def finish(self) -> None:
        """Remove what no longer belongs, unless it could never be made again."""
        self._drive.check()
        for name in sorted(self._old, key=lambda name: name.endswith(CLASS_LIST)):
            if (entry := self._ours(name)) is None:
                continue
            if self._is_needed(entry):
                self._now[name] = entry
                continue
            (self.path / name).unlink()
            self.removed += 1
            with suppress(OSError):  # until one is not empty
                for inner in PurePosixPath(name).parents[:-1]:
                    (self.path / inner).rmdir()
        ledger = b"".join(map(_line, sorted(self._now.values())))
        if self.ledger_sha256() != hashlib.sha256(ledger).hexdigest():
            write_whole(self.path / LEDGER, ledger)

    def _is_needed(self, entry: Entry) -> bool:
        path, store = self.path / entry.name, self._store
        if path.name == CLASS_LIST:  # it says what the label maps that stay mean
            return any(other != path for other in path.parent.iterdir())
        if not entry.photo or store.facts.get(ERASURE, entry.photo):
            return False
        with suppress(LookbackError):
            return not store.photos.get(entry.photo)
        return True  # pruned, damaged or another store's: this may be the last copy

    def _ours(self, name: str) -> Entry | None:
        found = _sha256(self.path / name)
        return next((entry for entry in reversed(self._old.get(name, [])) if entry.sha256 == found), None)

    def _put(self, name: str, content: IO[bytes], stamp: str = "", photo: str = "") -> None:
        path = self.path / name
        content.seek(0)
        entry = Entry(name, hashlib.file_digest(content, "sha256").hexdigest(), stamp, photo)  # type: ignore[call-overload]
        if _sha256(path) != entry.sha256:
            if os.path.lexists(path) and not self._is_own and not self._ours(name):
                raise BadFileError(path, KEPT)
            try:
                self._enter(entry)
                with replacing(path) as file:
                    content.seek(0)
                    shutil.copyfileobj(content, file)
            except OSError as error:  # such as a full disk, which the next file would meet too
                raise OSError(error.errno, error.strerror or str(error), str(path)) from error
        self._old.pop(name, None)
        self._now[name] = entry

    def _enter(self, entry: Entry) -> None:
        self._drive.check()
        make_folder(self.path)
        with (self.path / LEDGER).open("ab") as ledger:
            ledger.write(_line(entry))
            ledger.flush()
            os.fsync(ledger.fileno())


def _scratch_of(store: Store) -> Path:
    """On a Pi, the temporary folder may be memory."""
    return Path(tempfile.gettempdir()) if is_read_only(store.folder) else store.folder / "derived"


@contextmanager
def exporting_to(path: Path, store: Store, feedback: Feedback, is_own: bool) -> Iterator[Folder]:
    """With `is_own`, whatever stands in a file's way is replaced."""
    if path.resolve().is_relative_to(store.folder.resolve()):
        raise LookbackError(f"{path}: is in the store. Name a folder outside it")
    lock = FileLock(_scratch_of(store) / f"export-{digest(ascii(path.resolve()))}.lock", mode=0o660)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise LookbackError(f"{path}: another export to it is under way") from error
    try:
        with (drive := Drive(path)).watched():
            yield (folder := Folder(drive, store, feedback, is_own))
            folder.finish()
    finally:
        lock.release()


def _line(entry: Entry) -> bytes:
    """The line break comes first, so a line that was cut short spoils no other."""
    return b"\n" + json.dumps(entry).encode()


def _read_ledger(path: Path) -> Iterator[Entry]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValueError, msgspec.MsgspecError):
                entry = msgspec.json.decode(line, type=Entry)
                if not (name := Path(entry.name)).anchor and ".." not in name.parts:
                    yield entry


def _sha256(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    return file_sha256(path)
