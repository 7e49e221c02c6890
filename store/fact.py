"""The one shape of everything that a store knows."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from store.checksum import seal, to_json, unseal

UNDO = "undo"  # the kind of a fact whose key is an action, which counts for nothing while it stands


class Draft(NamedTuple):
    """A fact that has no id yet."""

    kind: str
    key: str
    value: Any


@dataclass(frozen=True)
class Fact:
    """Says that `key` of `kind` is now `value`; None deletes it.

    For each key the fact with the highest id stands, leaving out those whose action is undone. So what a
    store holds depends on its set of facts alone, and not on the order in which they reached it.
    """

    id: str
    kind: str
    key: str
    value: Any
    action: str | None = None  # what one undo takes back, named by the id of its first fact
    merged: bool = field(default=False, compare=False)  # it came from another store, so is not ours to undo

    @staticmethod
    def make_id(counter: int, writer: str) -> str:
        """Ids sort by Lamport counter, then by writer."""
        return f"{counter:012d}-{writer}"

    @property
    def counter(self) -> int:
        return int(self.id.partition("-")[0])

    def encode(self) -> bytes:
        return seal(to_json({name: part for name, part in vars(self).items() if name != "merged" or part}))

    @classmethod
    def decode(cls, sealed: bytes, where: object) -> "Fact":
        return cls(**json.loads(unseal(sealed, where).decode()))
