"""Which sticks are plugged in, and which are the owner's."""

import errno
import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from store.disk import sync_folder, write_whole
from store.errors import BadFileError, LookbackError
from store.formats.files import read_bytes
from store.store import Store

MOUNTS = "/media/lookback"  # as in systemd/lookback.udev.rules
KEY = ".lookback-key"
INBOX = "inbox"
_PAIRED = "sticks"  # in the store, but no fact: a merge must not hand on trust
_SECRET = re.compile(rb"[0-9a-f]{64}")
_CAUSES = {
    errno.ENOSPC: "is full. Make room on it, or use a larger one",
    errno.EDQUOT: "is full. Make room on it, or use a larger one",
    errno.EROFS: "is read-only. Unlock it, or repair it on a computer",
}


class StickError(LookbackError):
    """`cause` reads on from "The stick", for a screen too small for a path."""

    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__(f"{folder}: {cause}")
        self.cause = cause


def sticks() -> list[Path]:
    """Those plugged in, paired or not. A stick that has gone leaves an empty folder behind."""
    found = []
    for path in sorted(Path(os.environ.get("LOOKBACK_STICKS") or MOUNTS).glob("*")):
        with suppress(OSError):
            if not path.is_symlink() and (os.path.ismount(path) or any(path.iterdir())):
                found.append(path)
    return found


def pair(store: Store, folder: Path) -> None:
    """A stick that has a secret keeps it, so that several devices can share the stick."""
    if not folder.is_dir():
        raise StickError(folder, "is not a folder. Is the stick plugged in?")
    with writing_to(folder):
        if _record(store, folder) is None:
            write_whole(folder / KEY, secrets.token_hex(32).encode())
        if not os.path.lexists(folder / INBOX):
            (folder / INBOX).mkdir()
            sync_folder(folder)
    if (record := _record(store, folder)) is None:
        raise StickError(folder, "did not keep what was written to it. Try another")
    write_whole(record, b"")


def is_paired(store: Store, folder: Path) -> bool:
    return (record := _record(store, folder)) is not None and record.exists()


def unpair(store: Store, folder: Path | None) -> int:
    """Forget one stick, or all. Returns how many. The stick is not changed: other devices may trust it."""
    named = [_record(store, folder)] if folder else (store.folder / _PAIRED).glob("*")
    records = [record for record in named if record and record.exists()]
    for record in records:
        record.unlink()
        sync_folder(record.parent)
    return len(records)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Say in plain words why a write failed."""
    try:
        yield
    except (OSError, BadFileError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        other = f"cannot be written, or was pulled out ({cause.strerror or cause})"
        raise StickError(folder, _CAUSES.get(cause.errno or 0, other)) from error


def _record(store: Store, folder: Path) -> Path | None:
    """The file whose presence says that this stick's secret is trusted. None if it has no secret."""
    try:
        secret = b"" if (folder / KEY).is_symlink() else read_bytes(folder / KEY, 100).strip()
    except (BadFileError, OSError):
        return None
    return store.folder / _PAIRED / hashlib.sha256(secret).hexdigest() if _SECRET.fullmatch(secret) else None
