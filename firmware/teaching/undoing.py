"""Taking back an act of teaching, and taking that back."""

from collections import Counter

from store import records
from store.errors import LookbackError
from store.fact import UNDO, Draft, Fact
from store.facts import Facts
from store.names import counted
from store.records import (
    CLASS,
    DELETION,
    ERASURE,
    FRAME,
    LESSON,
    MOVING,
    PLACE,
    REFUSAL,
    SITE,
    SKIP,
    VIEW,
    VISIT,
    Dab,
    fate_of,
    listing_of,
    shots_in,
)

WORDS = {
    records.TRACKED: "the positions from a GPX track",
    records.GREEN: "a change to the green classes",
    records.RIG: "a change to the rig's classes",
    records.REGION: "a change to the drawn regions",
    records.FREEZE: "the choice of frames that regions come from",
    records.VERDICT: "a ruling on which frames are good",
    records.MOVE: "a ruling on where a fixed camera moved",
    records.SAME_VIEW: "a ruling on which frames have one view",
}


def next_to_undo(facts: Facts) -> str | None:
    return _describe(facts, action) if (action := facts.index.last_action()) else None


def undo(facts: Facts) -> str:
    """Take back the last action made in this store that still counts, and say what it was."""
    if (action := facts.index.last_action()) is None:
        raise LookbackError("there is nothing to undo")
    described = _describe(facts, action)
    facts.commit([Draft(UNDO, action, True)])
    _check_photos(facts, action, described)
    return described


def redo(facts: Facts) -> str:
    ours = (fact for fact in facts.all(UNDO) if not fact.merged and facts.index.action(fact.key))
    if (last := max(ours, key=lambda fact: fact.id, default=None)) is None:
        raise LookbackError("there is nothing to redo")
    facts.commit([Draft(UNDO, last.key, None)])
    described = _describe(facts, last.key)
    _check_photos(facts, last.key, described)
    return described


def _check_photos(facts: Facts, action: str, described: str) -> None:
    """What purge has settled stays so. The action is passed all the same, or it would bar the way."""
    for fact in facts.index.action(action) if facts.count(ERASURE) else ():
        history = facts.index.history(FRAME if fact.kind == DELETION else fact.kind, fact.key)
        erasures = (facts.get(ERASURE, shot["photo"]) for each in history for shot in shots_in(each))
        if any(erasure and erasure.id > fact.id for erasure in erasures):
            raise LookbackError(
                f"passed over {described}: Lookback cannot bring back a photo that purge has erased"
            )


def _describe(facts: Facts, action: str) -> str:
    done = [fact for fact in facts.index.action(action) if fact.kind != REFUSAL]
    if deleted := sum(fact.kind == DELETION for fact in done):
        return f"the deletion of {counted(deleted, 'frame')}"
    if done[0].kind in (CLASS, PLACE, fate_of(CLASS), fate_of(PLACE)):
        return _describe_one(facts, done[0])  # any others only keep its namesakes with it
    if done[0].kind == VISIT:
        place = facts.get(PLACE, done[0].value["place"] or "")
        return "the filing of a frame under " + (f'"{place.value}"' if place else "no place")
    if named := next((WORDS[fact.kind] for fact in done if fact.kind in WORDS), None):
        return named
    if [fact.kind for fact in done] == [VIEW, VISIT]:
        return _describe_one(facts, done[0])
    if len(done) > 1:
        kinds = Counter(fact.kind if fact.kind in (LESSON, VIEW) else "change" for fact in done)
        return " and ".join(counted(number, kind) for kind, number in kinds.items())
    return _describe_one(facts, done[0])


def _describe_one(facts: Facts, fact: Fact) -> str:
    def name(kind: str, key: str) -> str:
        named = facts.get(kind, key)
        return f'the {kind} "{named.value}"' if named else f"a {kind}"

    if fact.value is None:
        return f"the removal of a {fact.kind}"
    if fact.kind == SKIP:
        return "the skipping of a question"
    if fact.kind == SITE:
        return f"the position and note of {name(PLACE, fact.key)}"
    if fact.kind == LESSON and (dab := _new_dab(facts, fact)):
        return f"a dab of {name(CLASS, dab[0])}"
    if fact.kind == LESSON:
        return f"the lesson on {fact.value['shot']['source'] or 'a frame'}"
    if fact.kind == MOVING:
        return f"the marking of {name(CLASS, fact.key)} as {'moving' if fact.value else 'fixed'}"
    if fact.kind == VIEW:
        return f"a view of {name(PLACE, fact.value['place'])}"
    for kind in (CLASS, PLACE):
        if fact.kind == kind:
            return f'the renaming of a {kind} to "{fact.value}"'
        if fact.kind == listing_of(kind):
            return f"the adding of {name(kind, fact.key)}"
        if fact.kind == fate_of(kind):
            return f"the {'merging' if fact.value['into'] else 'removal'} of {name(kind, fact.key)}"
    return f"a {fact.kind}"


def _new_dab(facts: Facts, lesson: Fact) -> Dab | None:
    """The dab that made this lesson of the one before, if that is what happened."""
    dabs = lesson.value.get("dabs", [])
    earlier = (each for each in facts.index.history(LESSON, lesson.key) if each.id < lesson.id and each.value)
    return dabs[-1] if dabs and all(each.value.get("dabs") != dabs for each in earlier) else None
