"""Copying to a folder whose drive may be slow to sync, and may be taken out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from store.disk import UNPACKED, make_folder, sweep, sync_folder, temporary
from store.errors import LookbackError

BATCH_FILES, BATCH_BYTES = 200, 20_000_000


class Drive:
    """A stick that is pulled can leave a writable folder where it was, on another drive."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._device = self._device_now()

    def check(self) -> None:
        if self._device_now() != self._device:
            raise LookbackError(f"{self.folder}: its drive was taken out. Put it back, and try again")

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Checks before and after. A write that failed because the drive went says so."""
        self.check()
        try:
            yield
        finally:
            self.check()

    def _device_now(self) -> int:
        folder = self.folder.resolve()  # on an overlay file system, a file has another device than its folder
        return next(each for each in (folder, *folder.parents) if each.is_dir()).stat().st_dev


class Copier:
    """Each file appears whole or not at all. Syncing many together takes half the time of one by one."""

    def __init__(self, scratch: Path, drive: Drive) -> None:
        self._scratch, self._drive = scratch, drive
        self._waiting: dict[Path, Path] = {}
        self._waiting_bytes = 0
        self._folders: set[Path] = set()

    def put(self, path: Path, data: bytes) -> None:
        self.rely_on(path)
        if path.exists() and path.read_bytes() == data:
            return
        (partial := self._scratch / str(len(self._waiting))).write_bytes(data)
        self._waiting[partial] = path
        self._waiting_bytes += len(data)
        if len(self._waiting) >= BATCH_FILES or self._waiting_bytes >= BATCH_BYTES:
            self.flush()

    def rely_on(self, path: Path) -> None:
        """Its name is synced even if it is there already: whoever put it may have died before the sync."""
        self._folders.add(path.parent)

    def flush(self) -> None:
        for partial in self._waiting:
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        for folder in self._folders:
            self._drive.check()
            make_folder(folder)
        for partial, path in self._waiting.items():
            partial.replace(path)
        for folder in self._folders:
            sync_folder(folder)
        self._waiting, self._waiting_bytes, self._folders = {}, 0, set()


@contextmanager
def copying_into(drive: Drive) -> Iterator[Copier]:
    """For files anywhere under its folder, which must exist. All are on disk once the block has ended."""
    with drive.watched():
        sweep(drive.folder)
        with temporary(drive.folder, UNPACKED, Path.mkdir) as scratch:
            yield (copier := Copier(scratch, drive))
            copier.flush()
