"""A store: one folder with the facts, the photos and what is derived from them."""

import json
import stat
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from store.derived import Derived
from store.disk import make_folder, sync_folder, write_whole
from store.errors import DamageError, LookbackError
from store.needs import unneeded
from store.opening import opened_facts
from store.photos import Photos
from store.read_only import ReadOnlyPhotos
from store.records import ERASURE

FORMAT = 1
MARKER = "lookback-store.json"
MARKING = json.dumps({"format": FORMAT}).encode()


class Store:
    """Open one at most once in a process, and share it between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        claim(folder)
        self._revived: set[str] = set()
        with ExitStack() as stack:
            self.facts = stack.enter_context(opened_facts(folder))
            kind = ReadOnlyPhotos if self.facts.is_read_only else Photos
            self.photos = kind(folder / "photos", self.note_written)
            self.derived = Derived(self.facts.databases / "derived")
            stack.callback(self.derived.close)
            self._opened = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._revived:
                with self.facts.locked():
                    for photo in unneeded(self.facts, self._revived):
                        self.photos.path(photo).unlink(missing_ok=True)
        finally:
            self._opened.close()

    def note_written(self, photo: str) -> None:
        """A photo is stored before it is known to be wanted. A purged one must not stay."""
        if self.facts.get(ERASURE, photo):
            self._revived.add(photo)


def _kept_for_a_group(folder: Path) -> bool:
    """Setgid and closed to all others, like the home that the service shares with the device's owner."""
    return folder.is_dir() and folder.stat().st_mode & (stat.S_ISGID | stat.S_IRWXO) == stat.S_ISGID


def claim(folder: Path) -> None:
    """Make a new store, or make sure that an old one is of a format that this release reads."""
    marker = folder / MARKER
    if folder.is_file():
        raise LookbackError(f"{folder}: is a file, and a store is a folder")
    make_folder(folder, mode=0o770 if _kept_for_a_group(folder.parent) else 0o700)  # photos are private
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")} - {"lost+found"}
    if MARKER not in names:
        if "facts.log" in names or {"index", "derived"} <= names:
            raise DamageError(f"{marker}: missing, so the format of this store is not known")
        if names and not marker.exists():
            raise LookbackError(f"{folder}: holds other files and is not a store. Name a new or empty folder")
        write_whole(marker, MARKING)
    check_format(folder, marker.read_bytes(), marker)
    if "facts.log" not in names:  # it is there before any photo, so that its loss is never a new store
        if "photos" in names:
            raise DamageError(f"{folder / 'facts.log'}: missing")
        (folder / "facts.log").open("ab").close()
        sync_folder(folder)


def check_format(folder: Path, marking: bytes, marker: object) -> None:
    try:
        version = int(json.loads(marking)["format"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise DamageError(f"{marker}: damaged") from error
    if version < 1:
        raise DamageError(f"{marker}: damaged")
    if version != FORMAT:
        raise LookbackError(
            f"{folder}: is a store of format {version}, and this release reads format {FORMAT}. "
            "Upgrade Lookback"
        )
