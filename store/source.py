"""Reading another store or a bundle. It opens no database and takes no lock, so it changes nothing."""

import hashlib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from store.errors import BadFileError, DamageError, LookbackError
from store.fact import Fact
from store.formats.archive import MAX_EXPANSION, open_zip
from store.formats.files import MAX_FILE_BYTES
from store.log import Log
from store.photos import Photos
from store.store import MARKER, check_format
from store.vetting import MAX_LINE_BYTES, vetted

BUNDLE_MARKER = "lookback-bundle.json"
SUFFIX = ".lookback"
MAX_BUNDLE_FILES = 150_000  # their list is held in memory. A folder has no limit
_UNREADABLE = OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error, ValueError
_OF_A_FRAME = b'"kind":"frame",'
_PHOTOS = Photos(Path("photos"))


def photo_name(photo: str) -> str:
    return _PHOTOS.path(photo).as_posix()


class Source:
    def __init__(self, path: Path, archive: zipfile.ZipFile | None = None) -> None:
        self.path, self._archive = path, archive
        marker = next(filter(self.holds, (BUNDLE_MARKER, MARKER)), None)
        if marker is None:
            raise BadFileError(path, "is neither a store nor a bundle" if path.exists() else "does not exist")
        with self._open(marker) as file:
            marking = file.read(4096)
        try:
            check_format(path, marking, path / marker)
        except DamageError:
            raise
        except LookbackError as error:  # one source among several
            raise BadFileError(path, str(error).removeprefix(f"{path}: ")) from error
        self._logs = list(filter(self.holds, ["facts.log"]))
        self._logs += sorted(f"facts/{log.name}" for log in path.glob("facts/[!.]*.log") if log.is_file())
        if not self._logs and marker == MARKER and any(path.glob("photos/*")):
            raise DamageError(f"{path / 'facts.log'}: missing")

    def holds(self, name: str) -> bool:
        return name in self._archive.NameToInfo if self._archive else (self.path / name).is_file()

    def facts(self, fail: Callable[[Exception], None], frames: bool = True) -> Iterator[Fact]:
        """Every sound fact, with `fail` told of the others. Without `frames` it is quick."""
        log = Log(self.path / "facts.log")
        if not self._archive and (marked := log.marked_bytes()) > log.size():
            fail(DamageError(log.cut_short(log.size(), marked)))
        for name in self._logs:
            try:
                with self._open(name) as file:
                    yield from self._lines(file, name, fail, frames)
            except DamageError as damage:
                fail(damage)

    def _lines(
        self, file: IO[bytes], name: str, fail: Callable[[Exception], None], frames: bool
    ) -> Iterator[Fact]:
        number, path = 0, self.path / name
        while line := file.readline(MAX_LINE_BYTES):
            number += 1
            where = f"{path}, line {number}"
            if line.endswith(b"\n"):
                if not frames and _OF_A_FRAME in line:
                    continue
                try:
                    yield vetted(line[:-1], where)
                except DamageError as damage:
                    fail(damage)
            elif len(line) == MAX_LINE_BYTES:
                fail(DamageError(f"{where}: is longer than {MAX_LINE_BYTES} bytes"))
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_LINE_BYTES)
            else:  # in a store's own log, a write that was never reported as stored
                if name != "facts.log":
                    fail(DamageError(f"{where}: cut short"))
                return

    def photo(self, photo: str) -> bytes:
        with self._open(photo_name(photo)) as file:
            jpeg = file.read(MAX_FILE_BYTES)
        if hashlib.sha256(jpeg).hexdigest() != photo:
            raise DamageError(f"{self.path / photo_name(photo)}: damaged (its checksum is wrong)")
        return jpeg

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if not self.holds(name):
            raise DamageError(f"{self.path / name}: missing")
        try:
            with self._archive.open(name) if self._archive else (self.path / name).open("rb") as file:
                yield file
        except _UNREADABLE as error:
            raise DamageError(f"{self.path / name}: cannot be read ({error})") from error


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    with ExitStack() as stack:
        archive = None
        if path.is_file():
            try:
                archive = stack.enter_context(open_zip(path, MAX_BUNDLE_FILES))
            except _UNREADABLE as error:
                raise BadFileError(path, "is not a whole bundle that can be read") from error
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
            if unpacked_bytes > max(MAX_FILE_BYTES, MAX_EXPANSION * path.stat().st_size):
                raise BadFileError(path, f"would unpack to more than {MAX_EXPANSION} times its size")
            if {it.compress_type for it in archive.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise BadFileError(path, "uses a compression other than deflate, which expands without bound")
        yield Source(path, archive)
