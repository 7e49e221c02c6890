"""Taking a fact into the index: deciding which fact now stands, and keeping the tallies of those that do."""

from store.checksum import digest
from store.fact import UNDO, Fact
from store.joining import JOINED, joined
from store.names import fold
from store.records import (
    CLASS,
    DELETION,
    FRAME,
    LESSON,
    PLACE,
    TAUGHT,
    UNLEARNED,
    VIEW,
    VISIT,
    fate_of,
    names_in,
    photos_in,
)
from store.tables import MERGED, PHOTO_DIGITS, Summary, Tables, key_of

BARS = {DELETION: (FRAME, VISIT), UNLEARNED: (VIEW,)}  # the kinds that each holds down, under the same key
BEARING_ON_TEACHING = frozenset((*TAUGHT, *BARS, UNDO))


class Settler:
    def __init__(self, tables: Tables, summary: Summary) -> None:
        self._tables, self._summary = tables, summary

    def add(self, fact: Fact) -> None:
        tables, fact_id = self._tables, key_of(fact.id)
        self._summary.counter = max(self._summary.counter, fact.counter)
        tables.put("facts", fact_id, fact.encode())
        tables.put("history", key_of(fact.kind, fact.key, fact.id))
        if fact.action:
            tables.put("actions", key_of(fact.action, fact.id), MERGED if fact.merged else b"")
        if fact.kind in BEARING_ON_TEACHING:
            tables.put("teaching", b"%012d" % tables.count("teaching"), fact_id)
        self._settle(fact.kind, fact.key)
        if fact.kind == UNDO:
            for touched in tables.listed("actions", fact.key):
                self._settle(touched.kind, touched.key)

    def _settle(self, kind: str, key: str) -> None:
        """Decide afresh which fact stands for one key."""
        tables = self._tables
        if before := tables.pop("standing", key_of(kind, key)):
            self._tally(tables.fact(before), -1)
        if counting := list(filter(self._counts, tables.listed("history", kind, key))):
            last = joined(counting) if kind == LESSON else counting[-1]
            if kind in (CLASS, PLACE):  # another device's first use of the old name takes no renaming back
                last = max(counting, key=lambda fact: (bool(fact.action), fact.id))
            if JOINED in last.id:
                tables.put("facts", key_of(last.id), last.encode())
            if last.value is not None:
                tables.put("standing", key_of(kind, key), key_of(last.id))
                self._tally(last, +1)
        for barred in BARS.get(kind, ()):
            self._settle(barred, key)

    def _counts(self, fact: Fact) -> bool:
        if self._tables.is_undone(fact.action):
            return False
        if fact.kind == VIEW and not (fact.value and fact.value.get("from_visit")):
            return True
        bars = (bar for bar, kinds in BARS.items() if fact.kind in kinds)
        return not any(self._tables.get("standing", key_of(bar, fact.key)) for bar in bars)

    def _tally(self, fact: Fact, change: int) -> None:
        """`change` is +1 for a fact that has come to stand, and -1 for one that no longer does."""
        tables, summary = self._tables, self._summary
        summary.counts[fact.kind] = summary.counts.get(fact.kind, 0) + change
        self._toggle_digest(fact.kind, fact.key, fact.id if JOINED in fact.id else fact.value)
        if fact.kind in (CLASS, PLACE):
            self._note_name(fact, change)
        for photo in photos_in(fact):
            self._enter("photos", key_of(photo[:PHOTO_DIGITS], fact.id), change)
        for kind, key in names_in(fact):
            was_used = tables.is_used(kind, key)
            self._enter("uses", key_of(kind, key, fact.id), change)
            is_used = change > 0 or tables.is_used(kind, key)
            summary.used[kind] = summary.used.get(kind, 0) + is_used - was_used

    def _note_name(self, fact: Fact, change: int) -> None:
        name, twins = f"{fact.kind}/{digest(fold(fact.value))}", self._summary.twins
        self._enter("names", key_of(name, fact.id), change, key_of(fact.key))
        before = twins.pop(name, None)
        if len(ids := [key.decode() for _, key in self._tables.under("names", name)]) > 1:
            twins[name] = ids
        for each in filter(None, (before, twins.get(name))):  # results go stale as by a fate
            self._toggle_digest(fate_of(fact.kind), each)

    def _toggle_digest(self, kind: str, *content: object) -> None:
        self._summary.digests[kind] = self._summary.digests.get(kind, 0) ^ int(digest(*content), 16)

    def _enter(self, table: str, key: bytes, change: int, value: bytes = b"") -> None:
        if change > 0:
            self._tables.put(table, key, value)
        else:
            self._tables.pop(table, key)
