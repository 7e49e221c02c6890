"""Where each frame was taken: by a person's word, by recognition, or by the frames around it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from firmware.analysis import Analyst
from firmware.results import PLACE, Results
from firmware.shots import time_of
from firmware.teaching import Teacher
from store import records
from store.errors import LookbackError
from store.fact import Fact
from store.names import fold
from store.records import VIEW, VISIT
from store.register import Register, Roll
from store.store import Store
from vision.places.sequence import supported

LONGEST_GAP_S = 10.0  # frames further apart are not one sequence
CONFIRMED, RECOGNISED, BY_NEIGHBOURS = "confirmed", "recognised", "neighbours"


class Placed(NamedTuple):
    place: str  # its id
    how: str


def places_of(results: Results, stamps: dict[str, str], frame_ids: Sequence[str]) -> list[Placed | None]:
    """For frames in the order that they were taken."""
    facts = results.store.facts
    roll, said, sure, leaning, moments = Roll(facts, records.PLACE), {}, [], [], []
    for row, frame in enumerate(map(facts.index.fact, frame_ids)):
        found = results.get(frame.id, stamps).get(PLACE, {})
        if visit := facts.get(VISIT, frame.key):
            said[row] = roll.current(visit.value["place"] or "") or None
            found = {"sure": said[row]}
        sure.append(found.get("sure"))
        leaning.append(found.get("leaning"))
        moments.append(_moment(frame.value))
    breaks = [row for row, (a, b) in enumerate(pairwise(moments), 1) if not _follows(a, b)]
    named = [
        place
        for start, end in pairwise([0, *breaks, len(sure)])
        for place in supported(sure[start:end], leaning[start:end])
    ]
    return [
        Placed(place, CONFIRMED if row in said else RECOGNISED if sure[row] else BY_NEIGHBOURS)
        if place
        else None
        for row, place in enumerate(named)
    ]


def _moment(shot: records.Shot) -> tuple[str, float] | None:
    if "moment" in shot:
        return shot["moment"]["boot"], shot["moment"]["monotonic_s"]
    return None  # imported photos may be from anyone's camera, so each stands alone


def _follows(before: tuple[str, float] | None, after: tuple[str, float] | None) -> bool:
    return bool(before and after and before[0] == after[0] and abs(after[1] - before[1]) <= LONGEST_GAP_S)


def views_of(store: Store, place: str) -> dict[str, list[Fact]]:
    """A place's views by name. The first of each list is that view's first photo."""
    members = Roll(store.facts, records.PLACE).members(place)
    views = [
        fact for each in members for fact in store.facts.index.uses(records.PLACE, each) if fact.kind == VIEW
    ]
    named: dict[str, list[Fact]] = {}
    for view in sorted(views, key=_age):
        named.setdefault(fold(view.value["name"]), []).append(view)
    return {facts[0].value["name"]: facts for facts in named.values()}


def _age(view: Fact) -> tuple[bool, str, str]:
    """What was taught as the view comes before what visits added. An old photo with no date is oldest."""
    time = time_of(view.value["shots"][0])
    return view.value.get("from_visit", False), time.date().isoformat() if time else "", view.id


def find_view(store: Store, place: str, name: str) -> list[Fact]:
    views = views_of(store, place)
    if found := next((facts for each, facts in views.items() if fold(each) == fold(name)), None):
        return found
    called = Register(store.facts, records.PLACE).name(place)
    raise LookbackError(f'"{called}" has no view called "{name}". It has: {", ".join(views) or "none"}')


def confirm(analyst: Analyst, frame: Fact, place: str, view: str | None = None, note: str = "") -> str:
    """File a frame under a place (an id), which learns how it looks now. Returns the view's name."""
    store = analyst.engine.store
    views = views_of(store, place)
    if view is None and len(views) > 1:
        every = [each for facts in views.values() for each in (facts[0], facts[-1])]
        view = analyst.views.closest(analyst.sighting(frame.value).query(), every).value["name"]
    view = view or next(iter(views), "view")
    Teacher(store).visit(frame, place, view, note)
    return view
