"""What can be made again. Each value carries a stamp of its inputs; stale or damaged, it reads as absent."""

import logging
import shutil
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from store.checksum import seal, unseal
from store.database import Database
from store.disk import telling_if_full, write_whole
from store.errors import DamageError

TABLES = ("values",)

log = logging.getLogger(__name__)


class Derived:
    """Small values go in LMDB. Large ones go in files, as a mapped page once read stays in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._db = Database(folder, TABLES)
        except DamageError as damage:
            log.warning("%s. Results will be made again", damage)
            shutil.rmtree(folder)
            self._db = Database(folder, TABLES)

    def get(self, key: str, stamp: str) -> bytes | None:
        return _fresh(self._db.get("values", key.encode()), _tied(key, stamp))

    def has(self, key: str) -> bool:
        """Whether there is a value at all, however stale."""
        return self._db.get("values", key.encode()) is not None

    def stamp_of(self, key: str) -> str:
        """Empty if there is no value."""
        return (self._db.get("values", key.encode()) or b"").partition(b" ")[0][8:].decode(errors="replace")

    def put(self, values: Iterable[tuple[str, str, bytes]]) -> None:
        """Store each (key, stamp, value), in one transaction. A generator runs with no other writer."""
        sealed = ((key.encode(), _stamped(_tied(key, stamp), value)) for key, stamp, value in values)
        with telling_if_full(self._db.path), self._db.env.begin(write=True) as txn:
            txn.cursor(self._db.tables["values"]).putmulti(sealed)

    def get_large(self, key: str, stamp: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return _fresh((self.folder / key).read_bytes(), stamp)
        return None

    def has_large(self, key: str, stamp: str) -> bool:
        """Goes by the stamp alone, without reading the value."""
        with suppress(FileNotFoundError), (self.folder / key).open("rb") as file:
            return file.read(len(stamp) + 1) == f"{stamp} ".encode()
        return False

    def put_large(self, key: str, stamp: str, value: bytes) -> None:
        write_whole(self.folder / key, _stamped(stamp, value))

    def drop(self, keys: Iterable[str]) -> None:
        with self._db.env.begin(write=True) as txn:
            for key in keys:
                txn.delete(key.encode(), db=self._db.tables["values"])

    def drop_large(self, unwanted: Callable[[Path], bool]) -> None:
        for path in list(self.folder.glob("*/**/*")):
            if path.is_file() and not path.name.startswith(".") and unwanted(path):
                path.unlink(missing_ok=True)

    def close(self) -> None:
        self._db.close()


def _tied(key: str, stamp: str) -> str:
    """So that a damaged key cannot give one frame the results of another."""
    return f"{zlib.crc32(key.encode()):08x}{stamp}"


def _stamped(stamp: str, value: bytes) -> bytes:
    return f"{stamp} ".encode() + seal(value)


def _fresh(stored: bytes | None, stamp: str) -> bytes | None:
    if stored and stored.startswith(f"{stamp} ".encode()):
        with suppress(DamageError):
            return unseal(stored[len(stamp) + 1 :], stamp)
    return None
