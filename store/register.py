"""The names of classes or of places. Other facts refer to them by id, so they can be renamed and merged."""

from functools import cached_property
from itertools import count

from store.checksum import digest
from store.fact import Draft
from store.facts import Facts
from store.names import fold, followed, tidy
from store.records import fate_of, listing_of


def id_for(kind: str, name: str, generation: int = 0) -> str:
    """Made from the name, so that two devices that each learn "sky" mean one class when merged."""
    return digest(kind, fold(name), generation)


class Roll:
    """Which ids count, and as which. It reads no names, so it is quick however many there are."""

    def __init__(self, facts: Facts, kind: str) -> None:
        self._facts, self.kind = facts, kind
        self._fates: dict[str, str | None] = {
            fact.key: fact.value["into"] for fact in facts.all(fate_of(kind))
        }
        self._fates.update(facts.index.namesakes(kind))
        self._listed = {fact.key for fact in facts.all(listing_of(kind))}

    def current(self, key: str) -> str | None:
        """What an id counts as after merges; None if that was removed."""
        return followed(self._fates, key)

    def members(self, key: str) -> list[str]:
        """An id, and those that were merged into it."""
        return [key, *(other for other in self._fates if other != key and self.current(other) == key)]

    def is_live(self, key: str) -> bool:
        return self.current(key) == key and any(map(self._is_wanted, self.members(key)))

    def count(self) -> int:
        """The live ids, from the index's tally and the few that have a fate or a listing."""
        index = self._facts.index
        special = self._listed | set(self._fates) | {into for into in self._fates.values() if into}
        live = {self.current(key) for key in special if self._is_wanted(key)} - {None}
        tallied = sum(index.is_used(self.kind, key) for key in special)
        return index.summary().used.get(self.kind, 0) - tallied + len(live)

    def _is_wanted(self, key: str) -> bool:
        return key in self._listed or self._facts.index.is_used(self.kind, key)


class Register(Roll):
    """The names too. One is read when asked for; a search or a list reads them all, once."""

    @cached_property
    def _names(self) -> dict[str, str]:
        return {fact.key: fact.value for fact in self._facts.all(self.kind)}

    @cached_property
    def _ids(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for key, name in self._names.items():
            ids.setdefault(fold(name), []).append(key)
        return ids

    def name(self, key: str) -> str | None:
        """What an id is called now; None if it was removed."""
        fact = self._facts.get(self.kind, self.current(key) or "")
        return fact.value if fact else None

    def live(self) -> dict[str, str]:
        """The name of each live id, in the order of the names."""
        wanted = {self.current(key) for key in self._names if self._is_wanted(key)}
        return {
            key: self._names[key]
            for key in sorted(filter(None, wanted), key=lambda key: fold(self._names[key]))
        }

    def find(self, name: str, former: bool = True) -> str | None:
        """The live id that a name means. A merged name still means what it was merged into."""
        key = self.current(self._id(name, former) or "")
        return key if key and self.is_live(key) else None

    def enrol(self, name: str, former: bool = True) -> str:
        """The id of a name. A new one is in no action: later lessons need it if the first is undone."""
        if known := self._id(name, former):
            return known
        ids = (id_for(self.kind, name, generation) for generation in count())
        new = next(key for key in ids if key not in self._names)
        self._facts.commit([Draft(self.kind, new, tidy(name))])
        self._names[new] = tidy(name)
        self._ids.setdefault(fold(name), []).append(new)
        return new

    def _id(self, name: str, former: bool) -> str | None:
        """A name that has fallen out of use may have been given to another since."""
        keys = [key for key in self._ids.get(fold(name), []) if self.current(key)]
        # Users' files go on using a name after a renaming, and it still means what it first meant.
        if not keys and former and (first := id_for(self.kind, name)) in self._names:
            keys = [first] if self.is_live(first) else []
        return max(keys, key=lambda key: (self.is_live(key), self._is_wanted(key)), default=None)
