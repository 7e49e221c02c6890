"""The names of classes or of places. Other facts refer to them by id, so a name can change."""

from itertools import count

from store.checksum import digest
from store.fact import Draft
from store.facts import Facts
from store.names import fold, tidy


class Register:
    """The names as they stood when it was made, and those that it has enrolled since."""

    def __init__(self, facts: Facts, kind: str) -> None:
        self._facts, self._kind = facts, kind
        self.names: dict[str, str] = {fact.key: fact.value for fact in facts.all(kind)}
        self._ids = {fold(name): key for key, name in self.names.items()}

    def name(self, key: str) -> str | None:
        return self.names.get(key)

    def find(self, name: str) -> str | None:
        """The id of a class or a place that something is taught of."""
        key = self._ids.get(fold(name))
        return key if key and self._facts.index.is_used(self._kind, key) else None

    def enrol(self, name: str) -> str:
        """The id of a name. A new one is in no action: later lessons need it if the first is undone."""
        if known := self._ids.get(fold(name)):
            return known
        # Made from the name, so that two devices that each learn "sky" mean one class when merged.
        ids = (digest(self._kind, fold(name), generation) for generation in count())
        new = next(key for key in ids if key not in self.names)
        self._facts.commit([Draft(self._kind, new, tidy(name))])
        self.names[new], self._ids[fold(name)] = tidy(name), new
        return new
