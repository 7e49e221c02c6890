"""When two names that people typed are the same name."""

import unicodedata


def tidy(name: str) -> str:
    """The name as it is kept. macOS spells accents in file names differently from other systems."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """The name as it is compared."""
    return tidy(tidy(name).casefold())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
