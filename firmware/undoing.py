"""Taking back an act of teaching, and taking that back."""

from collections import Counter

from store.errors import LookbackError
from store.fact import UNDO, Draft, Fact
from store.facts import Facts
from store.names import counted
from store.records import CLASS, LESSON, MOVING, PLACE, REFUSAL, VIEW, VISIT, fate_of, listing_of


def undo(facts: Facts) -> str:
    """Take back the last action that still counts, and say what it was."""
    if (action := facts.index.last_action()) is None:
        raise LookbackError("there is nothing to undo")
    described = _describe(facts, action)
    facts.commit([Draft(UNDO, action, True)])
    return described


def redo(facts: Facts) -> str:
    if (last := max(facts.all(UNDO), key=lambda fact: fact.id, default=None)) is None:
        raise LookbackError("there is nothing to redo")
    facts.commit([Draft(UNDO, last.key, None)])
    return _describe(facts, last.key)


def _describe(facts: Facts, action: str) -> str:
    done = [fact for fact in facts.index.action(action) if fact.kind != REFUSAL]
    if done[0].kind == VISIT:
        place = facts.get(PLACE, done[0].value["place"] or "")
        return "the filing of a frame under " + (f'"{place.value}"' if place else "no place")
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
