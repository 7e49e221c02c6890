"""Where each frame was taken: by a person's word, by recognition, or by the frames around it."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from firmware.analysis.analyst import Analyst, Sighting
from firmware.analysis.model import NoModelError
from firmware.analysis.results import PLACE, Results
from firmware.frames.north import way
from firmware.frames.shots import pose_of
from firmware.frames.timekeeping import time_of, tracked_of
from firmware.places.rounds import positions
from firmware.teaching.teacher import Teacher
from store import records
from store.errors import LookbackError
from store.fact import Fact
from store.names import fold
from store.records import VIEW, VISIT
from store.register import Register, Roll
from store.store import Store
from vision.depth import is_blank
from vision.places.sequence import supported
from vision.places.sites import reach_m

ASTRAY_DEG, ASTRAY_M = 60.0, 100.0  # more than a compass or a GPS is likely to be out
LONGEST_GAP_S = 10.0  # frames further apart are not one sequence
CONFIRMED, RECOGNISED, BY_NEIGHBOURS = "confirmed", "recognised", "neighbours"
FIRST_VIEW = "view"


class Placed(NamedTuple):
    place: str  # its id
    how: str


class Filed(NamedTuple):
    view: str
    is_new_view: bool
    not_learned: str  # why, if it was not


def places_of(results: Results, stamps: dict[str, str], frame_ids: Sequence[str]) -> list[Placed | None]:
    """For frames in the order that they were taken."""
    facts = results.store.facts
    roll, said, sure, leaning, moments = Roll(facts, records.PLACE), {}, [], [], []
    any_tracked, where = facts.count(records.TRACKED), cache(lambda: positions(facts))
    for row, frame in enumerate(map(facts.index.fact, frame_ids)):
        found = results.get(frame.id, stamps).get(PLACE, {})
        if any_tracked and (here := tracked_of(facts, frame).get("position")):
            # A track often comes after the analysis, which had no position to go by.
            found = {
                how: place
                for how, place in found.items()
                if place and (place not in where() or way(here, where()[place])[0] <= reach_m(0))
            }
        if visit := facts.get(VISIT, frame.key):
            view = facts.get(VIEW, records.content_of(frame.value))
            visit = view if view and view.id > visit.id else visit  # the later word stands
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
    for view in sorted(views, key=lambda view: (view.value.get("from_visit", False), view.id)):
        same = named.setdefault(fold(view.value["name"]), [])
        same.insert(0 if same and _is_older(store, view, same[0]) else len(same), view)
    return {facts[0].value["name"]: facts for facts in named.values()}


def _is_older(store: Store, view: Fact, first: Fact) -> bool:
    """The photo taught first stays first, unless an archive's photo is known to be from an earlier day."""
    ours, theirs = (time_of(store.facts, each.value["shots"][0]) for each in (view, first))
    return bool(ours and theirs and ours.date() < theirs.date() and not view.value.get("from_visit"))


def likeliest_view(analyst: Analyst, place: str, seen: Sighting) -> Fact:
    """The first photo's fact for the view that is most like what is seen, then or lately."""
    views = views_of(analyst.engine.store, place).values()
    closest = analyst.views.closest(seen.query(), [each for facts in views for each in (facts[0], facts[-1])])
    return next(facts[0] for facts in views if closest.id in (facts[0].id, facts[-1].id))


def find_view(store: Store, place: str, name: str) -> list[Fact]:
    views = views_of(store, place)
    if found := next((facts for each, facts in views.items() if fold(each) == fold(name)), None):
        return found
    called = Register(store.facts, records.PLACE).name(place)
    raise LookbackError(f'"{called}" has no view called "{name}". It has: {", ".join(views) or "none"}')


def confirm(
    analyst: Analyst,
    frame: Fact,
    place: str,
    view: str | None = None,
    note: str = "",
    teacher: Teacher | None = None,
) -> Filed:
    """File a frame under a place (an id), which learns how it looks now unless that would mislead."""
    store = analyst.engine.store
    views, objection = views_of(store, place), "it could not be checked"
    try:
        seen = analyst.sighting(frame.value)
        if view is None and len(views) > 1:
            view = likeliest_view(analyst, place, seen).value["name"]
        meant = [facts[0] for name, facts in views.items() if view is None or fold(name) == fold(view)]
        objection = _astray(store, frame.value, meant) or _objection(analyst, frame, place, seen)
    except NoModelError:
        objection = "there is no model to check it with"
    finally:  # the person's word is kept, whatever becomes of the check
        view = view or next(iter(views), FIRST_VIEW)
        (teacher or Teacher(store)).visit(frame, place, view, note, learn=not objection)
    return Filed(view, fold(view) not in map(fold, views), objection)


def _astray(store: Store, shot: records.Shot, views: list[Fact]) -> str:
    """Whether the sensors say that this is not the view at all, however much that may have changed."""
    for first in (view.value["shots"][0] for view in views):
        ours, theirs = (pose_of(store, each).angles_deg()[2] for each in (shot, first))
        if (
            ours is not None
            and theirs is not None
            and (off := abs((ours - theirs + 180) % 360 - 180)) > ASTRAY_DEG
        ):
            return f"it faces {off:.0f}° away"
        if (
            "position" in shot
            and "position" in first
            and (far := way(shot["position"], first["position"])[0]) > ASTRAY_M
        ):
            return f"it is {far:.0f} m away"
    return ""


def _objection(analyst: Analyst, frame: Fact, place: str, seen: Sighting) -> str:
    facts, answer, known = analyst.engine.store.facts, seen.recognize(), analyst.views.known()
    if is_blank(seen.image):
        return "it is too dark or too plain"
    if known and answer.place not in (None, place):
        matched = facts.index.fact(known.views[answer.candidates[0].view])
        if matched.key != records.content_of(frame.value):  # or it only looks like its own earlier filing
            return f'it looks like "{Register(facts, records.PLACE).name(answer.place or "")}"'
    return ""
