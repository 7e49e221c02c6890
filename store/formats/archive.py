"""Zips of lessons, unpacked within limits into a folder that is then removed."""

import io
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from store.disk import UNPACKED, sweep, temporary
from store.errors import BadFileError
from store.formats.files import MAX_FILE_BYTES, MEGABYTE, blaming, check_file

MAX_MEMBERS = 20_000
DIRECTORY_BYTES_PER_MEMBER = 250  # allowed, on average
MAX_BYTES = 2000 * MEGABYTE
MAX_EXPANSION = 100  # times the zip's size, once past MAX_FILE_BYTES
MAX_DEPTH = 16
_DAMAGED = "is not a whole zip that can be read"


class _Guarded(io.BufferedReader):
    """zipfile reads a directory in one piece, and then takes ten times its size to parse it."""

    def __init__(self, path: Path, most_members: int) -> None:
        super().__init__(io.FileIO(path))
        self._path, self._most_members, self.is_listing = path, most_members, True

    def read(self, size: int | None = -1, /) -> bytes:
        if not self.is_listing:
            return super().read(size)
        most_bytes = self._most_members * DIRECTORY_BYTES_PER_MEMBER
        data = super().read(most_bytes + 1 if size is None or not 0 <= size <= most_bytes else size)
        if data.count(b"PK\1\2") > self._most_members:
            raise BadFileError(self._path, f"has more than the limit of {self._most_members} files")
        if len(data) > most_bytes:
            raise BadFileError(
                self._path, f"its list of files is over the limit of {most_bytes / MEGABYTE:g} MB"
            )
        return data


@contextmanager
def open_zip(path: Path, most_members: int) -> Iterator[ZipFile]:
    """One with too many files and folders is refused before they are listed."""
    with _Guarded(path, most_members) as file, ZipFile(file) as archive:
        file.is_listing = False
        yield archive


def holds(path: Path, name: str) -> bool:
    """Whether a zip has a file of this name. A damaged one may have, and is then reported."""
    try:
        check_file(path)
        with blaming(path), open_zip(path, MAX_MEMBERS) as archive:
            return any(PureWindowsPath(member).name.lower() == name for member in archive.namelist())
    except BadFileError:
        return True


@contextmanager
def unpacked(path: Path, scratch: Path) -> Iterator[Path]:
    check_file(path, MAX_BYTES)
    sweep(scratch)
    with temporary(scratch, UNPACKED, lambda new: new.mkdir(0o770)) as folder:
        with blaming(path, _DAMAGED), open_zip(path, MAX_MEMBERS) as archive:
            members = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
            _check(path, members, shutil.disk_usage(folder).free)
            for member in members:
                target = Path(folder, *PureWindowsPath(member.filename).parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("xb") as file:  # never a link
                    shutil.copyfileobj(source, file)  # zipfile stops at the size that was declared
        yield folder


def _check(path: Path, members: list[ZipInfo], free_bytes: int) -> None:
    total = sum(member.file_size for member in members)
    limit = min(MAX_BYTES, max(MAX_FILE_BYTES, MAX_EXPANSION * path.stat().st_size))
    if total > limit:
        raise BadFileError(path, f"unpacks to more than its limit of {limit // MEGABYTE} MB")
    if 2 * total > free_bytes:
        raise BadFileError(path, f"needs {math.ceil(2 * total / MEGABYTE)} MB free in the store")
    for member in members:
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise BadFileError(path, f"holds {member.filename!r}, which lies outside it")
        if len(name.parts) > MAX_DEPTH:
            raise BadFileError(path, f"has folders nested deeper than the limit of {MAX_DEPTH}")
        if name.suffix.lower() == ".zip":
            raise BadFileError(path, f"holds another zip, {member.filename!r}; unpack it first")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others expand without bound
            raise BadFileError(path, "uses a compression other than deflate; unpack it first")
