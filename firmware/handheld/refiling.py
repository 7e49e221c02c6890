"""Filing a photo, or all of a visit's, under another place."""

from itertools import islice

from firmware.handheld.marking import view_name
from firmware.handheld.ui import Ui
from firmware.places import rounds
from firmware.places.visiting import confirm, views_of
from firmware.teaching.teacher import Teacher
from store.fact import Draft, Fact
from store.facts import Action
from store.records import FRAME, PLACE, VIEW, VISIT, content_of
from store.register import Roll
from store.store import Store

LONGEST_PAUSE_S = 1800.0  # between two photos of one visit
MOST_LOOKED_AT = 200  # frames, from the newest back


def reassign_visit(ui: Ui, last: Fact) -> int:
    """Returns how many photos were moved. It asks, since the earlier ones may be at the right place."""
    frames = _visit_ending_in(ui.store, last)
    if len(frames) > 1:
        if (at := ui.choose("Move which?", [f"All {len(frames)} of this visit", "Only this photo"])) is None:
            return 0
        frames = [last] if at else frames
    return len(frames) if reassign(ui, *frames) else 0


def reassign(ui: Ui, *frames: Fact) -> bool:
    """File frames under another place, or none, as one act. False if the person went back."""
    store, teacher = ui.store, Teacher(ui.store)
    stops = rounds.stops(store.facts, {}, frames[-1].value.get("position"))
    if (at := ui.choose("File under", [*(stop.name for stop in stops), "No place"])) is None:
        return False
    stop, unchecked = stops[at] if at < len(stops) else None, []
    for frame in frames:
        note = visit.value["note"] if (visit := store.facts.get(VISIT, frame.key)) else ""
        if not (len(frames) > 1 and (added := _taught_view(store, frame))):
            # All leave the wrong place before any is checked, or each would look like the others there.
            teacher.visit(frame, stop.place if stop else None, note=note, learn=False)
            unchecked.append((frame, note))
        elif stop:
            teacher.view(stop.name, name := view_name(store, stop.name), added.value["shots"], insist=True)
            teacher.visit(frame, stop.place, name, note)
        else:
            store.facts.commit([Draft(VIEW, added.key, None)], Action())
            teacher.visit(frame, None, note=note)
    for frame, note in unchecked if stop else ():
        confirm(ui.analyst, frame, stops[at].place, note=note, teacher=teacher)
    return True


def _visit_ending_in(store: Store, last: Fact) -> list[Fact]:
    """The photos filed under its place since one was filed elsewhere, oldest first."""
    facts, roll, frames = store.facts, Roll(store.facts, PLACE), [last]

    def place_of(frame: Fact) -> str | None:
        visit = facts.get(VISIT, frame.key)
        return roll.current(visit.value["place"] or "") if visit else None

    place = place_of(last) or ""
    marked = min((view.id for views in views_of(store, place).values() for view in views), default="")
    for frame in islice(facts.index.newest(FRAME), MOST_LOOKED_AT):
        if frame.id >= last.id or "moment" not in frame.value or not place_of(frame):
            continue
        then, after = frame.value["moment"], frames[0].value["moment"]
        is_close = (
            then["boot"] == after["boot"] and after["monotonic_s"] - then["monotonic_s"] < LONGEST_PAUSE_S
        )
        # The photo that marked a place says what that place is, so it cannot be at the wrong one.
        is_mark = (view := _taught_view(store, frame)) and view.id == marked
        if place_of(frame) != place or not is_close or is_mark:
            break
        frames.insert(0, frame)
    return frames


def _taught_view(store: Store, frame: Fact) -> Fact | None:
    view = store.facts.get(VIEW, content_of(frame.value))
    return view if view and not view.value.get("from_visit") else None
