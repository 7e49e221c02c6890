"""Zips of lessons, unpacked within limits into a folder that is then removed."""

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
MAX_BYTES = 2000 * MEGABYTE
MAX_EXPANSION = 100  # times the zip's size, once past MAX_FILE_BYTES
MAX_DEPTH = 16
_DAMAGED = "is not a whole zip that can be read"


def holds(path: Path, name: str) -> bool:
    """Whether a zip has a file of this name. A damaged one may have, and is then reported."""
    try:
        check_file(path)
        with blaming(path), ZipFile(path) as archive:
            return any(PureWindowsPath(member).name.lower() == name for member in archive.namelist())
    except BadFileError:
        return True


@contextmanager
def unpacked(path: Path, scratch: Path) -> Iterator[Path]:
    check_file(path, MAX_BYTES)
    sweep(scratch)
    with temporary(scratch, UNPACKED, lambda new: new.mkdir(0o770)) as folder:
        with blaming(path, _DAMAGED), ZipFile(path) as archive:
            members = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
            _check(path, members, shutil.disk_usage(folder).free)
            for member in members:
                target = Path(folder, *PureWindowsPath(member.filename).parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("xb") as file:  # never a link
                    shutil.copyfileobj(source, file)  # zipfile stops at the size that was declared
        yield folder


def _check(path: Path, members: list[ZipInfo], free_bytes: int) -> None:
    if len(members) > MAX_MEMBERS:
        raise BadFileError(path, f"has more than the limit of {MAX_MEMBERS} files")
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
