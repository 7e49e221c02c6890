"""How the index lies in LMDB, and the steps that its readers and its writer share."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from store.checksum import seal, to_json, unseal
from store.database import Database
from store.errors import DamageError
from store.fact import UNDO, Fact
from store.joining import JOINED

# Raise it with any change to the tables, to the summary or to what store.settling puts in them.
LAYOUT = 1
TABLES = (
    f"layout {LAYOUT}",  # empty: an index with other tables than these is made again
    "facts",  # id -> the fact's line of the log
    "history",  # kind/key/id -> nothing
    "standing",  # kind/key -> id
    "actions",  # action/id -> nothing, or MERGED
    "uses",  # kind/key/id -> nothing, for each standing fact that refers to a class or a place
    "photos",  # the start of a photo's digest/id -> nothing, for each standing fact that names it
    "names",  # kind/digest of a folded name/id -> the class or place that has it
    "teaching",  # a serial number -> id, for what bears on a revision, in the order of the log
    "summary",
)
MERGED = b"merged"
PHOTO_DIGITS = 12  # the fact itself has the rest


@dataclass
class Summary:
    log_bytes: int = 0  # how much of the log is in the index
    counter: int = 0  # the highest Lamport counter seen
    counts: dict[str, int] = field(default_factory=dict)  # of standing facts, by kind
    used: dict[str, int] = field(default_factory=dict)  # of the names with any use, by kind
    digests: dict[str, int] = field(default_factory=dict)  # the XOR of standing facts' digests
    twins: dict[str, list[str]] = field(default_factory=dict)  # ids that share a name, latest named last

    def encode(self) -> bytes:
        return seal(to_json(vars(self)))

    @classmethod
    def decode(cls, sealed: bytes | None, where: Path) -> "Summary":
        return cls(**json.loads(unseal(sealed, where))) if sealed else cls()


def key_of(*parts: str) -> bytes:
    return "/".join(parts).encode()


class Tables:
    """The index within one transaction."""

    def __init__(self, db: Database, on_damage: Callable[[DamageError], None], write: bool = False) -> None:
        self._db, self._on_damage = db, on_damage
        self.txn = db.env.begin(write=write)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self.txn.abort()
        else:
            self.txn.commit()

    def get(self, table: str, key: bytes) -> bytes | None:
        return self.txn.get(key, db=self._db.tables[table])

    def put(self, table: str, key: bytes, value: bytes = b"") -> None:
        self.txn.put(key, value, db=self._db.tables[table])

    def pop(self, table: str, key: bytes) -> bytes | None:
        return self.txn.pop(key, db=self._db.tables[table])

    def count(self, table: str) -> int:
        return self.txn.stat(self._db.tables[table])["entries"]

    def under(self, table: str, *parts: str) -> Iterator[tuple[bytes, bytes]]:
        return self._db.under(self.txn, table, key_of(*parts, ""))

    def summary(self) -> Summary:
        return Summary.decode(self.get("summary", b"summary"), self._db.path)

    def entries(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Every table, key and value. Two indices of the same log give the same ones."""
        for name, table in self._db.tables.items():
            for key, value in self.txn.cursor(table):
                # A joined lesson's PNG may be packed otherwise by a later Pillow.
                if name != "facts" or JOINED.encode() not in key:
                    yield name, key, value

    def listed(self, table: str, *parts: str) -> list[Fact]:
        """The facts whose ids end the keys that start with `parts`, oldest first."""
        return [self.fact(key.rpartition(b"/")[2]) for key, _ in self.under(table, *parts)]

    def fact(self, fact_id: bytes) -> Fact:
        try:
            if (line := self.get("facts", fact_id)) is None:
                raise DamageError(": missing")
            if (fact := Fact.decode(line, "")).id.encode() != fact_id:
                raise DamageError(": damaged (another is in its place)")
        except DamageError as cause:
            raise self._damaged(f", fact {fact_id.decode(errors='replace')}{cause}") from None
        return fact

    def standing(self, kind: str, key: str) -> Fact | None:
        fact_id = self.get("standing", key_of(kind, key))
        fact = self.fact(fact_id) if fact_id else None
        if fact and (fact.kind, fact.key) != (kind, key):
            raise self._damaged(f": damaged (at {kind} {key})")
        return fact

    def is_undone(self, action: str | None) -> bool:
        return bool(action and self.get("standing", key_of(UNDO, action)))

    def is_used(self, kind: str, key: str) -> bool:
        return any(self.under("uses", kind, key))

    def _damaged(self, after_path: str) -> DamageError:
        self._on_damage(damage := DamageError(f"{self._db.path}{after_path}"))
        return damage
