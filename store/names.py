"""When two names that people typed are the same name."""

import unicodedata
from collections.abc import Mapping


def tidy(name: str) -> str:
    """The name as it is kept. macOS spells accents in file names differently from other systems."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """The name as it is compared."""
    return tidy(tidy(name).casefold())


def followed(fates: Mapping[str, str | None], key: str) -> str | None:
    """What an id counts as, given what each was merged into; None if that was removed."""
    trail = [key]
    while trail[-1] in fates:
        into = fates[trail[-1]]
        if into is None:
            return None
        if into in trail:  # two devices merged the same two, in opposite directions
            return min(trail[trail.index(into) :])
        trail.append(into)
    return trail[-1]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
