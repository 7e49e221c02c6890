"""The facts in LMDB, with which of them stand. It follows the log, and holds nothing that the log lacks."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from store.database import Database
from store.errors import DamageError
from store.fact import Fact
from store.joining import JOINED
from store.names import followed
from store.records import fate_of, photos_in
from store.settling import Settler
from store.tables import MERGED, PHOTO_DIGITS, TABLES, Summary, Tables, key_of

_shared_summary = lru_cache(1)(Summary.decode)  # it is asked for many times a frame


class Index:
    def __init__(self, folder: Path, durable: bool = True) -> None:
        self._db = Database(folder, TABLES, durable)
        self.path = self._db.path
        self.damage: DamageError | None = None  # once met: callers pass over one bad item, a daemon must not

    def summary(self) -> Summary:
        """Its dictionaries are shared until the next commit, so they must not be changed."""
        return Summary(**vars(_shared_summary(self._db.get("summary", b"summary"), self.path)))

    def fact(self, fact_id: str) -> Fact:
        with self.tables() as tables:
            return tables.fact(key_of(fact_id))

    def find(self, fact_id: str) -> Fact | None:
        line = self._db.get("facts", key_of(fact_id))
        return Fact.decode(line, self.path) if line else None

    def said(self, kind: str) -> Iterator[Fact]:
        """Every fact of a kind, standing or not."""
        keys = (key for key, _ in self._db.walk("history", key_of(kind, "")))
        return (self.fact(key.rpartition(b"/")[2].decode()) for key in keys)

    def teaching(self) -> Iterator[Fact]:
        """Every fact that bears on a revision, in the order that they reached this store."""
        return (self.fact(fact_id.decode()) for _, fact_id in self._db.walk("teaching"))

    def naming(self, photo: str) -> Iterator[Fact]:
        """The standing frames, lessons and views that have this photo, oldest first."""
        keys = (key for key, _ in self._db.walk("photos", key_of(photo[:PHOTO_DIGITS], "")))
        facts = (self.fact(key.rpartition(b"/")[2].decode()) for key in keys)
        return (fact for fact in facts if photo in photos_in(fact))

    def namesakes(self, kind: str) -> dict[str, str]:
        """For each class or place that shares its name with another, the one that it counts as."""
        groups = [ids for name, ids in self.summary().twins.items() if name.startswith(f"{kind}/")]
        fated = map(self.fact, self.standing_ids(fate_of(kind))) if groups else ()
        fates = {fact.key: fact.value["into"] for fact in fated}
        free = ([key for key in ids if followed(fates, key) == key] for ids in groups)
        return {key: ids[-1] for ids in free for key in ids[:-1]}

    def standing(self, kind: str, key: str) -> Fact | None:
        with self.tables() as tables:
            return tables.standing(kind, key)

    def standing_ids(self, kind: str) -> Iterator[str]:
        return (fact_id.decode() for _, fact_id in self._db.walk("standing", key_of(kind, "")))

    def key_from(self, kind: str, start: str) -> str | None:
        """The key, standing or not, that starts so, if there is just one."""
        keys = {key.decode().split("/")[1] for key, _ in self._db.walk("history", key_of(kind, start))}
        return keys.pop() if len(keys) == 1 else None

    def before(self, fact_id: str, count: int) -> list[Fact]:
        """The facts just before one, latest first."""
        with self.tables() as tables:
            cursor = tables.txn.cursor(self._db.tables["facts"])
            is_there = cursor.set_key(key_of(fact_id))
            return list(
                map(tables.fact, islice(cursor.iterprev(values=False), 1, count + 1) if is_there else ())
            )

    def newest(self, kind: str) -> Iterator[Fact]:
        """The standing facts of a kind, latest first."""
        with self.tables() as tables:
            cursor = tables.txn.cursor(self._db.tables["facts"])
            facts = [tables.fact(cursor.key())] if cursor.last() else []
        while facts:
            yield from (each for each in facts if each.kind == kind and self.standing(kind, each.key) == each)
            facts = self.before(facts[-1].id, 64)

    def history(self, kind: str, key: str) -> list[Fact]:
        """All that was ever said of one key, oldest first."""
        with self.tables() as tables:
            said = tables.listed("history", kind, key)
            standing = tables.get("standing", key_of(kind, key)) or b""
            return [*said, tables.fact(standing)] if JOINED.encode() in standing else said

    def action(self, action: str) -> list[Fact]:
        with self.tables() as tables:
            return tables.listed("actions", action)

    def last_action(self) -> str | None:
        """The latest that was made in this store and is not undone."""
        with self.tables() as tables:
            keys = tables.txn.cursor(self._db.tables["actions"]).iterprev()
            actions = (key.decode().partition("/")[0] for key, origin in keys if origin != MERGED)
            return next((each for each in actions if not tables.is_undone(each)), None)

    def uses(self, kind: str, key: str) -> list[Fact]:
        """The standing facts that refer to a class or a place, oldest first."""
        with self.tables() as tables:
            return tables.listed("uses", kind, key)

    def use_ids(self, kind: str, key: str) -> Iterator[str]:
        prefix = key_of(kind, key, "")
        return (each[len(prefix) :].decode() for each, _ in self._db.walk("uses", prefix))

    def is_used(self, kind: str, key: str) -> bool:
        with self.tables() as tables:
            return tables.is_used(kind, key)

    def is_undone(self, fact: Fact) -> bool:
        with self.tables() as tables:
            return tables.is_undone(fact.action)

    def add(self, facts: Iterable[Fact], log_bytes: int) -> None:
        """Take in the log's facts up to `log_bytes`. The caller holds the store's lock."""
        with self.tables(write=True) as tables:
            summary = tables.summary()
            summary.log_bytes, settler = log_bytes, Settler(tables, summary)
            for fact in facts:
                settler.add(fact)
            tables.put("summary", b"summary", summary.encode())

    def verify(self, writing: bool) -> None:
        self._db.verify(writing)

    def close(self) -> None:
        self._db.close()

    def tables(self, write: bool = False) -> Tables:
        """As they are now, whatever is committed meanwhile. The file grows while they are held."""
        return Tables(self._db, self._note, write)

    def _note(self, damage: DamageError) -> None:
        self.damage = damage
