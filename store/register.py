"""The names of classes or of places. Other facts refer to them by id, so a name can change."""

from itertools import count

from store.checksum import digest
from store.fact import Draft
from store.facts import Facts
from store.names import fold, tidy


class Register:
    """The names as they stood when it was made, and those that it has drafted since."""

    def __init__(self, facts: Facts, kind: str) -> None:
        self._kind = kind
        self.names: dict[str, str] = {fact.key: fact.value for fact in facts.all(kind)}
        self._ids = {fold(name): key for key, name in self.names.items()}

    def find(self, name: str) -> str | None:
        return self._ids.get(fold(name))

    def enrol(self, name: str, drafts: list[Draft]) -> str:
        """The id of a name. A new name's fact joins `drafts`, for the caller to commit."""
        if known := self.find(name):
            return known
        # Made from the name, so that two devices that each learn "sky" mean one class when merged.
        ids = (digest(self._kind, fold(name), generation) for generation in count())
        new = next(key for key in ids if key not in self.names)
        drafts.append(Draft(self._kind, new, tidy(name)))
        self.names[new], self._ids[fold(name)] = tidy(name), new
        return new

    def strike(self, key: str) -> Draft:
        """The fact that takes a name off the register, for the caller to commit."""
        self._ids.pop(fold(self.names.pop(key)), None)
        return Draft(self._kind, key, None)
