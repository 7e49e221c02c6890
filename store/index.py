"""The facts in LMDB, with which of them stand. It follows the log, and holds nothing that the log lacks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from store.checksum import digest, seal, to_json, unseal
from store.database import Database, Transaction
from store.errors import DamageError
from store.fact import UNDO, Fact
from store.joining import JOINED, joined
from store.names import fold, followed
from store.records import CLASS, DELETION, FRAME, LESSON, PLACE, UNLEARNED, VIEW, VISIT, fate_of, names_in

TABLES = (
    "facts",  # id -> the fact's line of the log
    "history",  # kind/key/id -> nothing
    "standing",  # kind/key -> id
    "actions",  # action/id -> nothing, or MERGED
    "uses",  # kind/key/id -> nothing, for each standing fact that refers to a class or a place
    "names",  # kind/digest of a folded name/id -> the class or place that has it
    "summary",
)
MERGED = b"merged"
BARS = {DELETION: (FRAME, VISIT), UNLEARNED: (VIEW,)}  # the kinds that each holds down, under the same key


@dataclass
class Summary:
    log_bytes: int = 0  # how much of the log is in the index
    counter: int = 0  # the highest Lamport counter seen
    counts: dict[str, int] = field(default_factory=dict)  # of standing facts, by kind
    used: dict[str, int] = field(default_factory=dict)  # of the names with any use, by kind
    digests: dict[str, int] = field(default_factory=dict)  # the XOR of standing facts' digests
    twins: dict[str, list[str]] = field(default_factory=dict)  # ids that share a name, latest named last


def _key(*parts: str) -> bytes:
    return "/".join(parts).encode()


def _summary(sealed: bytes | None, where: Path) -> Summary:
    return Summary(**json.loads(unseal(sealed, where))) if sealed else Summary()


_shared_summary = lru_cache(1)(_summary)  # it is asked for many times a frame


class Index:
    def __init__(self, folder: Path, durable: bool = True) -> None:
        self._db = Database(folder, TABLES, durable)
        self.path = self._db.path
        self.damage: DamageError | None = None  # once met: callers pass over one bad item, a daemon must not

    def summary(self) -> Summary:
        """Its dictionaries are shared until the next commit, so they must not be changed."""
        return Summary(**vars(_shared_summary(self._db.get("summary", b"summary"), self.path)))

    def fact(self, fact_id: str) -> Fact:
        with self._db.env.begin() as txn:
            return self._fact(txn, fact_id.encode())

    def entries(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Every table, key and value. Two indices of the same log give the same ones."""
        entries = ((table, key, value) for table in TABLES for key, value in self._db.walk(table))
        # A joined lesson's PNG may be packed otherwise by a later Pillow.
        return (each for each in entries if each[0] != "facts" or JOINED.encode() not in each[1])

    def find(self, fact_id: str) -> Fact | None:
        line = self._db.get("facts", _key(fact_id))
        return Fact.decode(line, self.path) if line else None

    def said(self, kind: str) -> Iterator[Fact]:
        """Every fact of a kind, standing or not."""
        keys = (key for key, _ in self._db.walk("history", _key(kind, "")))
        return (self.fact(key.rpartition(b"/")[2].decode()) for key in keys)

    def namesakes(self, kind: str) -> dict[str, str]:
        """For each class or place that shares its name with another, the one that it counts as."""
        groups = [ids for name, ids in self.summary().twins.items() if name.startswith(f"{kind}/")]
        fated = map(self.fact, self.standing_ids(fate_of(kind))) if groups else ()
        fates = {fact.key: fact.value["into"] for fact in fated}
        free = ([key for key in ids if followed(fates, key) == key] for ids in groups)
        return {key: ids[-1] for ids in free for key in ids[:-1]}

    def standing(self, kind: str, key: str) -> Fact | None:
        fact_id = self._db.get("standing", _key(kind, key))
        fact = self.fact(fact_id.decode(errors="replace")) if fact_id else None
        if fact and (fact.kind, fact.key) != (kind, key):
            raise self._noted(DamageError(f"{self.path}: damaged (at {kind} {key})"))
        return fact

    def standing_ids(self, kind: str) -> Iterator[str]:
        return (fact_id.decode() for _, fact_id in self._db.walk("standing", _key(kind, "")))

    def key_from(self, kind: str, start: str) -> str | None:
        """The key, standing or not, that starts so, if there is just one."""
        keys = {key.decode().split("/")[1] for key, _ in self._db.walk("history", _key(kind, start))}
        return keys.pop() if len(keys) == 1 else None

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
            said = self._listed(txn, "history", _key(kind, key, ""))
            standing = txn.get(_key(kind, key), db=self._db.tables["standing"]) or b""
            return [*said, self._fact(txn, standing)] if JOINED.encode() in standing else said

    def action(self, action: str) -> list[Fact]:
        with self._db.env.begin() as txn:
            return self._listed(txn, "actions", _key(action, ""))

    def last_action(self) -> str | None:
        """The latest that was made in this store and is not undone."""
        with self._db.env.begin() as txn:
            keys = txn.cursor(self._db.tables["actions"]).iterprev()
            actions = (key.decode().partition("/")[0] for key, origin in keys if origin != MERGED)
            return next((each for each in actions if not self._is_undone(txn, each)), None)

    def uses(self, kind: str, key: str) -> list[Fact]:
        """The standing facts that refer to a class or a place, oldest first."""
        with self._db.env.begin() as txn:
            return self._listed(txn, "uses", _key(kind, key, ""))

    def use_ids(self, kind: str, key: str) -> Iterator[str]:
        prefix = _key(kind, key, "")
        return (each[len(prefix) :].decode() for each, _ in self._db.walk("uses", prefix))

    def is_used(self, kind: str, key: str) -> bool:
        with self._db.env.begin() as txn:
            return self._is_used(txn, kind, key)

    def is_undone(self, fact: Fact) -> bool:
        with self._db.env.begin() as txn:
            return self._is_undone(txn, fact.action)

    def add(self, facts: Iterable[Fact], log_bytes: int) -> None:
        """Take in the log's facts up to `log_bytes`. The caller holds the store's lock."""
        summary, tables = _summary(self._db.get("summary", b"summary"), self.path), self._db.tables
        summary.log_bytes = log_bytes
        with self._db.env.begin(write=True) as txn:
            for fact in facts:
                summary.counter = max(summary.counter, fact.counter)
                txn.put(_key(fact.id), fact.encode(), db=tables["facts"])
                txn.put(_key(fact.kind, fact.key, fact.id), b"", db=tables["history"])
                if fact.action:
                    txn.put(_key(fact.action, fact.id), MERGED if fact.merged else b"", db=tables["actions"])
                self._settle(txn, summary, fact.kind, fact.key)
                if fact.kind == UNDO:
                    for touched in self._listed(txn, "actions", _key(fact.key, "")):
                        self._settle(txn, summary, touched.kind, touched.key)
            txn.put(b"summary", seal(to_json(vars(summary))), db=tables["summary"])

    def verify(self, writing: bool) -> None:
        self._db.verify(writing)

    def close(self) -> None:
        self._db.close()

    def _fact(self, txn: Transaction, fact_id: bytes) -> Fact:
        where = f"{self.path}, fact {fact_id.decode(errors='replace')}"
        line = txn.get(fact_id, db=self._db.tables["facts"])
        if line is None:
            raise self._noted(DamageError(f"{where}: missing"))
        try:
            fact = Fact.decode(line, where)
        except DamageError as damage:
            raise self._noted(damage) from None
        if fact.id.encode() != fact_id:
            raise self._noted(DamageError(f"{where}: damaged (another is in its place)"))
        return fact

    def _noted(self, damage: DamageError) -> DamageError:
        self.damage = damage
        return damage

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
        if counting := [fact for fact in history if self._counts(txn, fact)]:
            last = joined(counting) if kind == LESSON else counting[-1]
            if kind in (CLASS, PLACE):  # another device's first use of the old name takes no renaming back
                last = max(counting, key=lambda fact: (bool(fact.action), fact.id))
            if JOINED in last.id:
                txn.put(_key(last.id), last.encode(), db=self._db.tables["facts"])
            if last.value is not None:
                txn.put(_key(kind, key), _key(last.id), db=standing)
                self._tally(txn, summary, last, +1)
        for barred in BARS.get(kind, ()):
            self._settle(txn, summary, barred, key)

    def _counts(self, txn: Transaction, fact: Fact) -> bool:
        if self._is_undone(txn, fact.action):
            return False
        if fact.kind == VIEW and not (fact.value and fact.value.get("from_visit")):
            return True
        bars = (bar for bar, kinds in BARS.items() if fact.kind in kinds)
        return not any(txn.get(_key(bar, fact.key), db=self._db.tables["standing"]) for bar in bars)

    def _note_name(self, txn: Transaction, summary: Summary, fact: Fact, change: int) -> None:
        name = f"{fact.kind}/{digest(fold(fact.value))}"
        if change > 0:
            txn.put(_key(name, fact.id), _key(fact.key), db=self._db.tables["names"])
        else:
            txn.delete(_key(name, fact.id), db=self._db.tables["names"])
        before = summary.twins.pop(name, None)
        if len(ids := [key.decode() for _, key in self._db.under(txn, "names", _key(name, ""))]) > 1:
            summary.twins[name] = ids
        for twins in filter(None, (before, summary.twins.get(name))):  # results go stale as by a fate
            fate = fate_of(fact.kind)
            summary.digests[fate] = summary.digests.get(fate, 0) ^ int(digest(twins), 16)

    def _tally(self, txn: Transaction, summary: Summary, fact: Fact, change: int) -> None:
        summary.counts[fact.kind] = summary.counts.get(fact.kind, 0) + change
        content = digest(fact.key, fact.id if JOINED in fact.id else fact.value)
        summary.digests[fact.kind] = summary.digests.get(fact.kind, 0) ^ int(content, 16)
        if fact.kind in (CLASS, PLACE):
            self._note_name(txn, summary, fact, change)
        for kind, key in names_in(fact):
            was_used = self._is_used(txn, kind, key)
            if change > 0:
                txn.put(_key(kind, key, fact.id), b"", db=self._db.tables["uses"])
            else:
                txn.delete(_key(kind, key, fact.id), db=self._db.tables["uses"])
            summary.used[kind] = summary.used.get(kind, 0) + self._is_used(txn, kind, key) - was_used
