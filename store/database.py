"""Opening and walking an LMDB database."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import TypeAlias

import lmdb

from store.disk import make_folder
from store.errors import DamageError
from store.free_pages import free_pages

# Address space only, and room for millions of frames. Growing the map later would break open transactions.
MAP_BYTES = 8 << 30
PAGE_OF_KEYS = 256

BAD_PAGE = lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.CursorFullError, lmdb.PanicError

Transaction: TypeAlias = "lmdb.Transaction[bytes]"


class OtherTablesError(DamageError):
    """Another release made the database, or a table is lost. Either way it must not be read as it is."""


class Database:
    def __init__(self, folder: Path, tables: Sequence[str], durable: bool = True) -> None:
        make_folder(folder)
        self.path = folder / "data.mdb"
        try:
            # Without metasync a power cut may lose the last commit, and both databases can make it again.
            self.env = lmdb.open(
                str(folder),
                map_size=MAP_BYTES,
                max_dbs=len(tables),
                metasync=False,
                sync=durable,
                readahead=False,
                mode=0o666,  # like any other file: the umask or the folder's ACL decides
            )
        except (lmdb.InvalidError, lmdb.VersionMismatchError, *BAD_PAGE) as error:
            raise DamageError(f"{self.path}: damaged ({error})") from error
        self.env.reader_check()
        try:
            self.tables = self._open_tables(tables)
        except DamageError:
            self.env.close()
            raise
        except lmdb.Error as error:
            self.env.close()
            raise DamageError(f"{self.path}: damaged ({error})") from error

    def _open_tables(self, names: Sequence[str]) -> "dict[str, lmdb._Database]":
        """A new database gets them all in one commit, so that one which lacks any is never new."""
        with suppress(lmdb.NotFoundError), self.env.begin(write=True) as txn:
            self._check_length()
            if (found := self.env.stat()["entries"]) in (0, len(names)):
                return {name: self.env.open_db(name.encode(), txn, create=not found) for name in names}
        raise OtherTablesError(f"{self.path}: its tables are not this release's")

    def _check_length(self) -> None:
        """Reading past the end would be a SIGBUS. Keep writers out meanwhile.

        LMDB may never write a page that one commit both took and freed, so a sound file can lack free pages.
        """
        info, page_bytes = self.env.info(), self.env.stat()["psize"]
        if missing := range(self.path.stat().st_size // page_bytes, info["last_pgno"] + 1):
            free = free_pages(self.path, page_bytes, info["last_txnid"])
            if any(page not in free for page in missing):
                raise DamageError(f"{self.path}: damaged (cut short)")

    def get(self, table: str, key: bytes) -> bytes | None:
        with self.env.begin() as txn:
            return txn.get(key, db=self.tables[table])

    def under(
        self, txn: Transaction, table: str, prefix: bytes, start: bytes = b""
    ) -> Iterator[tuple[bytes, bytes]]:
        cursor = txn.cursor(self.tables[table])
        if cursor.set_range(start or prefix):
            yield from takewhile(lambda item: item[0].startswith(prefix), cursor)

    def walk(self, table: str, prefix: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Like `under`, but holding no transaction while the caller works: a long reader bloats the file."""
        start = prefix
        while True:
            with self.env.begin() as txn:
                page = list(islice(self.under(txn, table, prefix, start), PAGE_OF_KEYS))
            yield from page
            if len(page) < PAGE_OF_KEYS:
                return
            if page[-1][0] < start:  # it would go round for ever
                raise DamageError(f"{self.path}: damaged (its keys are out of order)")
            start = page[-1][0] + b"\0"

    def verify(self, writing: bool) -> None:
        """Visit every page. On a bad one this raises, or crashes: see store.examining."""
        for name, table in self.tables.items():
            with self.env.begin() as txn:
                seen, last = 0, b""
                for key, value in txn.cursor(table):
                    if key <= last or txn.get(key, db=table) != value:
                        raise DamageError(f"{self.path}: damaged (the keys of {name} are out of order)")
                    seen, last = seen + 1, key
                if seen != txn.stat(table)["entries"]:
                    raise DamageError(f"{self.path}: damaged (keys of {name} are missing)")
        if writing:
            with self.env.begin(write=True) as txn:
                for table in self.tables.values():
                    txn.put(b"\xff", b"", db=table)
                    txn.delete(b"\xff", db=table)

    def close(self) -> None:
        self.env.close()
