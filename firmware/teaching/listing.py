"""Class lists and tables of places, as facts."""

from collections.abc import Iterator

from firmware.teaching.naming import MOST_CLASSES, checked
from store.errors import LookbackError
from store.fact import Draft
from store.facts import Action, Facts
from store.formats.annotation import NOT_CLASSES
from store.formats.lists import Entry
from store.formats.table import Skipped
from store.names import fold
from store.records import CLASS, SITE, Site, listing_of
from store.register import Register, id_for


def site_of(facts: Facts, register: Register, place: str) -> Site:
    """A place's position and note. Those merged into it fill in what it lacks."""
    site = Site()
    for member in reversed(register.members(place)):
        if fact := facts.get(SITE, member):
            site.update(fact.value)
    return site


class Lister:
    """The lists of one import. One undo takes them all back."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._action = facts, Action()
        self._said: dict[tuple[str, str], object] = {}

    def take(self, kind: str, entries: list[Entry], skipped: Skipped) -> int:
        """Returns how many rows changed something."""
        register = Register(self._facts, kind)
        ever = {fold(fact.value): fact.key for fact in self._facts.all(kind)}
        room = MOST_CLASSES - register.count() if kind == CLASS else len(entries)
        drafts: dict[str, list[Draft]] = {}
        for entry in entries:
            if kind == CLASS and fold(entry.name) in NOT_CLASSES:
                continue
            try:
                name = checked(entry.name, kind)
                live, first = register.find(name), id_for(kind, name)
                if not live and room <= 0:
                    raise LookbackError(f"a store takes at most {MOST_CLASSES} classes")
                # A name that was removed, renamed or merged keeps its id, so that it does not start afresh.
                old = None if live else ever.get(fold(name), first if self._facts.get(kind, first) else None)
                key = old or register.enrol(name)
                self._check_agrees(key, entry)
            except LookbackError as error:
                skipped.add(entry.line, str(error))
                continue
            if register.current(key) and (new := list(self._changes(kind, key, entry, bool(live)))):
                room -= not live and key not in drafts
                drafts[key] = new
        if drafts:
            self._facts.commit([draft for each in drafts.values() for draft in each], self._action)
        return len(drafts)

    def _check_agrees(self, key: str, entry: Entry) -> None:
        """Two rows that differ would replace each other at every import."""
        for column in entry.columns:
            if self._said.get((key, column), entry.site.get(column)) != entry.site.get(column):
                raise LookbackError(f'an earlier row gives "{entry.name}" another {column}')
        self._said.update({(key, column): entry.site.get(column) for column in entry.columns})

    def _changes(self, kind: str, key: str, entry: Entry, live: bool) -> Iterator[Draft]:
        facts, index = self._facts, self._facts.index
        standing = fact.value if (fact := facts.get(SITE, key)) else {}
        site = {name: value for name, value in standing.items() if name not in entry.columns} | entry.site
        same = [fact for fact in index.history(SITE, key) if fact.value == site]
        if same and index.is_undone(same[-1]):
            return
        if site != standing:
            yield Draft(SITE, key, site)
        listing = listing_of(kind)
        if not facts.get(listing, key) and (site != standing or not (live or index.history(listing, key))):
            yield Draft(listing, key, True)
