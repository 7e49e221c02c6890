"""A store as it would be with the teaching of an earlier day. Nothing here writes to the store itself."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

from store.checksum import digest
from store.derived import Derived
from store.errors import LookbackError
from store.fact import Fact
from store.facts import Facts
from store.index import Index
from store.records import TAUGHT
from store.store import Store
from store.tables import Summary

NAME_DIGITS = 10


def name_of(index: Index) -> str:
    """Of the teaching that stands. It goes by content, so undoing a change brings the old name back."""
    digests = index.summary().digests
    return digest({kind: digests[kind] for kind in TAUGHT if digests.get(kind)})[:NAME_DIGITS]


def replayed(store: Store, then: Index) -> Iterator[Fact]:
    """Put the teaching into an empty index in the order that it reached the store, pausing at each fact."""
    for fact in store.facts.index.teaching():
        then.add([fact], 0)
        yield fact


class _Blend(Index):
    """Teaching comes from `then`; frames and all that was measured come from `now`."""

    def __init__(self, then: Index, now: Index) -> None:
        self._then, self._now, self._db, self.path = then, now, now._db, now.path

    def _for(self, kind: str) -> Index:
        return self._then if kind in TAUGHT else self._now

    def summary(self) -> Summary:
        then, blend = self._then.summary(), self._now.summary()
        for part in ("counts", "used", "digests"):
            measured = {kind: n for kind, n in getattr(blend, part).items() if kind not in TAUGHT}
            setattr(blend, part, measured | {k: n for k, n in getattr(then, part).items() if k in TAUGHT})
        blend.twins = then.twins
        return blend

    def fact(self, fact_id: str) -> Fact:
        return self._then.find(fact_id) or self._now.fact(fact_id)

    def said(self, kind: str) -> Iterator[Fact]:
        return self._for(kind).said(kind)

    def standing(self, kind: str, key: str) -> Fact | None:
        return self._for(kind).standing(kind, key)

    def standing_ids(self, kind: str) -> Iterator[str]:
        return self._for(kind).standing_ids(kind)

    def history(self, kind: str, key: str) -> list[Fact]:
        return self._for(kind).history(kind, key)

    def uses(self, kind: str, key: str) -> list[Fact]:
        return self._for(kind).uses(kind, key)

    def use_ids(self, kind: str, key: str) -> Iterator[str]:
        return self._for(kind).use_ids(kind, key)

    def is_used(self, kind: str, key: str) -> bool:
        return self._for(kind).is_used(kind, key)


class _ReadOnlyFacts(Facts):
    def __init__(self, facts: Facts, index: Index) -> None:
        self.log, self.photos, self.databases, self.index = facts.log, facts.photos, facts.databases, index

    def locked(self) -> Any:
        raise LookbackError("nothing can be stored at an earlier revision")


class Overlay(Derived):
    """Writes go to a scratch folder. Stamps make it safe to read what the store has derived already."""

    def __init__(self, folder: Path, under: Derived) -> None:
        super().__init__(folder)
        self._under = under

    def get(self, key: str, stamp: str) -> bytes | None:
        return super().get(key, stamp) or self._under.get(key, stamp)

    def get_large(self, key: str, stamp: str) -> bytes | None:
        return super().get_large(key, stamp) or self._under.get_large(key, stamp)

    def has_large(self, key: str, stamp: str) -> bool:
        return super().has_large(key, stamp) or self._under.has_large(key, stamp)


def with_teaching(store: Store, then: Index, derived: Overlay) -> Store:
    past = copy(store)
    past.facts, past.derived = _ReadOnlyFacts(store.facts, _Blend(then, store.facts.index)), derived
    return past
