"""Adding, renaming, merging and removing classes and places. Each is one action, which undo takes back."""

from store.errors import LookbackError
from store.fact import Draft
from store.facts import Action, Facts
from store.formats.annotation import MAX_NAME_LENGTH, NOT_CLASSES
from store.names import fold, tidy
from store.records import CLASS, fate_of, listing_of
from store.register import Register

MOST_CLASSES = 200  # a label map has one byte a pixel


def checked(name: str, kind: str) -> str:
    """A name as it will be kept."""
    name = tidy(name.lower() if kind == CLASS else name)
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(
        each < " " or "\ud800" <= each <= "\udfff" for each in name
    ):
        raise LookbackError(f"{name!r}: the name of a {kind} is 1 to {MAX_NAME_LENGTH} characters of text")
    if kind == CLASS and fold(name) in NOT_CLASSES:
        raise LookbackError(f'"{name}" means "no class", so no class can have that name')
    return name


def existing(register: Register, name: str) -> str:
    if key := register.find(name):
        return key
    import difflib

    close = difflib.get_close_matches(name, list(register.live().values()), 1)
    raise LookbackError(
        f'there is no {register.kind} called "{name}"'
        + "".join(f'. Did you mean "{each}"?' for each in close)
    )


def add(facts: Facts, kind: str, names: list[str]) -> list[str]:
    """List names that nothing is taught of yet. Returns those that are new."""
    register = Register(facts, kind)
    new = {
        fold(name): name
        for name in (checked(name, kind) for name in names)
        if not register.find(name, former=False)
    }
    if kind == CLASS and register.count() + len(new) > MOST_CLASSES:
        raise LookbackError(f"a store takes at most {MOST_CLASSES} classes")
    if new:
        facts.commit(
            [Draft(listing_of(kind), register.enrol(name, former=False), True) for name in new.values()],
            Action(),
        )
    return list(new.values())


def rename(facts: Facts, kind: str, old: str, new: str) -> str:
    register = Register(facts, kind)
    key, new = existing(register, old), checked(new, kind)
    if register.find(new, former=False) not in (None, key):
        raise LookbackError(f'there is a {kind} called "{new}" already. To make the two one, merge them')
    facts.commit([Draft(kind, key, new)], Action())
    return new


def merge(facts: Facts, kind: str, name: str, into: str) -> None:
    register = Register(facts, kind)
    key, target = existing(register, name), existing(register, into)
    if key == target:
        raise LookbackError(f'"{name}" and "{into}" are one {kind} already')
    facts.commit([Draft(fate_of(kind), key, {"into": target})], Action())


def remove(facts: Facts, kind: str, name: str) -> None:
    register = Register(facts, kind)
    key = existing(register, name)
    if fold(register.name(key) or "") != fold(name):
        raise LookbackError(f'"{name}" is now part of "{register.name(key)}". To remove both, use that name')
    facts.commit([Draft(fate_of(kind), key, {"into": None})], Action())
