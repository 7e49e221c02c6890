"""What can be made again. Each value carries a stamp of its inputs; stale or damaged, it reads as absent."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from store.checksum import seal, unseal
from store.database import Database
from store.disk import write_whole
from store.errors import DamageError


class Derived:
    """Small values go in LMDB. Large ones go in files, as a mapped page once read stays in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._db = Database(folder, ["values"])
        except DamageError:
            shutil.rmtree(folder)
            self._db = Database(folder, ["values"])

    def get(self, key: str, stamp: str) -> bytes | None:
        return _fresh(self._db.get("values", key.encode()), stamp)

    def has(self, key: str) -> bool:
        """Whether there is a value at all, however stale."""
        return self._db.get("values", key.encode()) is not None

    def put(self, values: Iterable[tuple[str, str, bytes]]) -> None:
        """Store each (key, stamp, value), in one transaction."""
        sealed = [(key.encode(), _stamped(stamp, value)) for key, stamp, value in values]
        with self._db.env.begin(write=True) as txn:
            txn.cursor(self._db.tables["values"]).putmulti(sealed)

    def get_large(self, key: str, stamp: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return _fresh((self._folder / key).read_bytes(), stamp)
        return None

    def has_large(self, key: str, stamp: str) -> bool:
        """Goes by the stamp alone, without reading the value."""
        with suppress(FileNotFoundError), (self._folder / key).open("rb") as file:
            return file.read(len(stamp) + 1) == f"{stamp} ".encode()
        return False

    def put_large(self, key: str, stamp: str, value: bytes) -> None:
        write_whole(self._folder / key, _stamped(stamp, value))

    def drop(self, keys: Iterable[str]) -> None:
        with self._db.env.begin(write=True) as txn:
            for key in keys:
                txn.delete(key.encode(), db=self._db.tables["values"])

    def drop_large(self, unwanted: Callable[[Path], bool]) -> None:
        for path in list(self._folder.glob("*/**/*")):
            if path.is_file() and not path.name.startswith(".") and unwanted(path):
                path.unlink(missing_ok=True)

    def close(self) -> None:
        self._db.close()


def _stamped(stamp: str, value: bytes) -> bytes:
    return f"{stamp} ".encode() + seal(value)


def _fresh(stored: bytes | None, stamp: str) -> bytes | None:
    if stored and stored.startswith(f"{stamp} ".encode()):
        with suppress(DamageError):
            return unseal(stored[len(stamp) + 1 :], stamp)
    return None
