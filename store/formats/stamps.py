"""Tells the shapes of a labelme guess that are as Lookback wrote them from those a person changed.

Each carries a digest of its label and outline in its description, which labelme keeps when it saves.
"""

import re
from typing import Any

from store.checksum import digest
from store.names import fold

GUESS, TAUGHT = "guess", "lesson"
CONFIRMED = "confirmed"  # a flag of the file, or of one shape


def stamped(shapes: list[tuple[str, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Shapes, each given with its kind, marked as all that the file holds."""
    return [
        shape
        | {"description": f"Lookback {kind} {len(shapes)} {_digest(shape)}", "flags": {CONFIRMED: False}}
        for kind, shape in shapes
    ]


def is_confirmed(item: dict[str, Any]) -> bool:
    return isinstance(flags := item.get("flags"), dict) and flags.get(CONFIRMED) is True


def stamp_of(shape: Any, kind: str = f"{GUESS}|{TAUGHT}") -> int | None:
    """How many shapes this one was written among. None if a person drew, changed or confirmed it."""
    try:
        found = re.search(rf"Lookback (?:{kind}) (\d+) (\w+)", shape["description"])
        return int(found[1]) if found and found[2] == _digest(shape) and not is_confirmed(shape) else None
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def is_untouched(document: dict[str, Any]) -> bool:
    shapes = document["shapes"]
    whole = isinstance(shapes, list) and {stamp_of(shape) for shape in shapes} == {len(shapes)}
    return whole and not is_confirmed(document)


def _digest(shape: dict[str, Any]) -> str:
    corners = [[round(float(x)), round(float(y))] for x, y in shape["points"]]
    return digest(fold(str(shape["label"])), corners)[:12]
