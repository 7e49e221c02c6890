"""The facts in LMDB, with which of them stand. It follows the log, and holds nothing that the log lacks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from store.checksum import digest, seal, to_json, unseal
from store.database import Database, Transaction
from store.errors import DamageError
from store.fact import UNDO, Fact
from store.records import names_in

TABLES = (
    "facts",  # id -> the fact's line of the log
    "history",  # kind/key/id -> nothing
    "standing",  # kind/key -> id
    "actions",  # action/id -> nothing
    "uses",  # kind/key/id -> nothing, for each standing fact that refers to a class or a place
    "summary",
)


@dataclass
class Summary:
    log_bytes: int = 0  # how much of the log is in the index
    counter: int = 0  # the highest Lamport counter seen
    counts: dict[str, int] = field(default_factory=dict)  # of standing facts, by kind
    used: dict[str, int] = field(default_factory=dict)  # of the names with any use, by kind
    digests: dict[str, int] = field(default_factory=dict)  # the XOR of standing facts' digests


def _key(*parts: str) -> bytes:
    return "/".join(parts).encode()


class Index:
    def __init__(self, folder: Path) -> None:
        self._db = Database(folder, TABLES)
        self.path = self._db.path

    def summary(self) -> Summary:
        sealed = self._db.get("summary", b"summary")
        return Summary(**json.loads(unseal(sealed, self.path))) if sealed else Summary()

    def fact(self, fact_id: str) -> Fact:
        with self._db.env.begin() as txn:
            return self._fact(txn, fact_id.encode())

    def entries(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Every table, key and value. Two indices of the same log give the same ones."""
        return ((table, key, value) for table in TABLES for key, value in self._db.walk(table))

    def standing(self, kind: str, key: str) -> Fact | None:
        fact_id = self._db.get("standing", _key(kind, key))
        return self.fact(fact_id.decode()) if fact_id else None

    def standing_ids(self, kind: str) -> Iterator[str]:
        return (fact_id.decode() for _, fact_id in self._db.walk("standing", _key(kind, "")))

    def before(self, fact_id: str, count: int) -> list[Fact]:
        """The facts just before one, latest first."""
        with self._db.env.begin() as txn:
            cursor = txn.cursor(self._db.tables["facts"])
            ids = islice(cursor.iterprev(values=False), 1, count + 1) if cursor.set_key(_key(fact_id)) else ()
            return [self._fact(txn, each) for each in ids]

    def newest(self, kind: str) -> Iterator[Fact]:
        """The standing facts of a kind, latest first."""
        with self._db.env.begin() as txn:
            cursor = txn.cursor(self._db.tables["facts"])
            facts = [self._fact(txn, cursor.key())] if cursor.last() else []
        while facts:
            yield from (each for each in facts if each.kind == kind and self.standing(kind, each.key) == each)
            facts = self.before(facts[-1].id, 64)

    def history(self, kind: str, key: str) -> list[Fact]:
        """All that was ever said of one key, oldest first."""
        with self._db.env.begin() as txn:
            return self._listed(txn, "history", _key(kind, key, ""))

    def action(self, action: str) -> list[Fact]:
        with self._db.env.begin() as txn:
            return self._listed(txn, "actions", _key(action, ""))

    def last_action(self) -> str | None:
        """The latest that is not undone."""
        with self._db.env.begin() as txn:
            keys = txn.cursor(self._db.tables["actions"]).iterprev(values=False)
            actions = (key.decode().partition("/")[0] for key in keys)
            return next((each for each in actions if not self._is_undone(txn, each)), None)

    def uses(self, kind: str, key: str) -> list[Fact]:
        """The standing facts that refer to a class or a place, oldest first."""
        with self._db.env.begin() as txn:
            return self._listed(txn, "uses", _key(kind, key, ""))

    def is_used(self, kind: str, key: str) -> bool:
        with self._db.env.begin() as txn:
            return self._is_used(txn, kind, key)

    def is_undone(self, fact: Fact) -> bool:
        with self._db.env.begin() as txn:
            return self._is_undone(txn, fact.action)

    def add(self, facts: Iterable[Fact], log_bytes: int) -> None:
        """Take in the log's facts up to `log_bytes`. The caller holds the store's lock."""
        summary, tables = self.summary(), self._db.tables
        summary.log_bytes = log_bytes
        with self._db.env.begin(write=True) as txn:
            for fact in facts:
                summary.counter = max(summary.counter, fact.counter)
                txn.put(_key(fact.id), fact.encode(), db=tables["facts"])
                txn.put(_key(fact.kind, fact.key, fact.id), b"", db=tables["history"])
                if fact.action:
                    txn.put(_key(fact.action, fact.id), b"", db=tables["actions"])
                self._settle(txn, summary, fact.kind, fact.key)
                if fact.kind == UNDO:
                    for touched in self._listed(txn, "actions", _key(fact.key, "")):
                        self._settle(txn, summary, touched.kind, touched.key)
            txn.put(b"summary", seal(to_json(vars(summary))), db=tables["summary"])

    def close(self) -> None:
        self._db.close()

    def _fact(self, txn: Transaction, fact_id: bytes) -> Fact:
        where = f"{self.path}, fact {fact_id.decode(errors='replace')}"
        line = txn.get(fact_id, db=self._db.tables["facts"])
        if line is None:
            raise DamageError(f"{where}: missing")
        return Fact.decode(line, where)

    def _listed(self, txn: Transaction, table: str, prefix: bytes) -> list[Fact]:
        return [self._fact(txn, key[len(prefix) :]) for key, _ in self._db.under(txn, table, prefix)]

    def _is_undone(self, txn: Transaction, action: str | None) -> bool:
        return bool(action and txn.get(_key(UNDO, action), db=self._db.tables["standing"]))

    def _is_used(self, txn: Transaction, kind: str, key: str) -> bool:
        return any(self._db.under(txn, "uses", _key(kind, key, "")))

    def _settle(self, txn: Transaction, summary: Summary, kind: str, key: str) -> None:
        """Decide afresh which fact stands for one key."""
        standing = self._db.tables["standing"]
        if before := txn.pop(_key(kind, key), db=standing):
            self._tally(txn, summary, self._fact(txn, before), -1)
        history = self._listed(txn, "history", _key(kind, key, ""))
        last = next((fact for fact in reversed(history) if not self._is_undone(txn, fact.action)), None)
        if last and last.value is not None:
            txn.put(_key(kind, key), _key(last.id), db=standing)
            self._tally(txn, summary, last, +1)

    def _tally(self, txn: Transaction, summary: Summary, fact: Fact, change: int) -> None:
        summary.counts[fact.kind] = summary.counts.get(fact.kind, 0) + change
        summary.digests[fact.kind] = summary.digests.get(fact.kind, 0) ^ int(digest(fact.key, fact.value), 16)
        for kind, key in names_in(fact):
            was_used = self._is_used(txn, kind, key)
            if change > 0:
                txn.put(_key(kind, key, fact.id), b"", db=self._db.tables["uses"])
            else:
                txn.delete(_key(kind, key, fact.id), db=self._db.tables["uses"])
            summary.used[kind] = summary.used.get(kind, 0) + self._is_used(txn, kind, key) - was_used
