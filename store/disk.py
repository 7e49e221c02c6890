"""Writes that a power cut leaves either whole or not there."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".{}.part"
UNPACKED = ".unpacked-{}"
FULL_BELOW_BYTES = 1 << 20
LMDB_LOCK_BYTES = 8192


def sync_folder(folder: Path) -> None:
    """Make the folder's list of names durable. Windows has no such call, and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        sync_folder(folder.parent)


@contextmanager
def _claim(path: Path, wait: bool) -> Iterator[bool]:
    """A lock that ends with its process. Gives whether it is held: some file systems have no locks."""
    with ExitStack() as stack:
        held = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, descriptor := os.open(path, os.O_RDONLY | os.O_NONBLOCK))
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                held = True
        yield held


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def temporary(folder: Path, form: str, make: Callable[[Path], None]) -> Iterator[Path]:
    """A new PARTIAL file or UNPACKED folder, which goes when the block ends and which `sweep` spares."""
    while True:
        make(path := folder / form.format(secrets.token_hex(8)))
        with _claim(path, wait=True):
            if path.exists():  # else it was swept just before it was claimed
                try:
                    yield path
                finally:
                    _remove(path)
                return


def sweep(folder: Path) -> None:
    """Remove the temporaries of writers that died. What cannot be removed waits for a next time."""
    for form in (PARTIAL, UNPACKED):
        for path in folder.glob(form.format("[0-9a-f]" * 16)):
            with suppress(OSError), _claim(path, wait=False) as is_dead:
                if is_dead:
                    _remove(path)


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended and all of it is on disk.

    Until then it is in `scratch`, or else beside `path`.
    """
    make_folder(path.parent)
    with temporary(scratch or path.parent, PARTIAL, lambda new: new.touch(exist_ok=False)) as partial:
        with partial.open("r+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    sync_folder(path.parent)


def allot_lock(database: Path) -> None:
    """LMDB maps a lock file with no blocks of its own, and touching that on a full disk is a SIGBUS."""
    make_folder(database)
    lock = database / "lock.mdb"
    if (lacking := LMDB_LOCK_BYTES - (lock.stat().st_size if lock.exists() else 0)) > 0:
        with lock.open("ab") as file:
            file.write(bytes(lacking))


@contextmanager
def telling_if_full(path: Path) -> Iterator[None]:
    """LMDB calls a write that only partly fits an I/O error, which would read as a failing card."""
    try:
        yield
    except Exception as error:
        if os.strerror(errno.EIO) in str(error) and shutil.disk_usage(path.parent).free < FULL_BELOW_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        raise


def write_whole(path: Path, data: bytes, scratch: Path | None = None) -> None:
    with replacing(path, scratch) as file:
        file.write(data)
