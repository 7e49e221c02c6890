"""Which classes are no landmarks: sky, and whatever the user marks as moving."""

from store.facts import Facts
from store.records import CLASS, MOVING
from store.register import Roll, id_for

SKY = id_for(CLASS, "sky")  # clouds move


def moving_classes(facts: Facts) -> set[str]:
    marks, roll = {SKY: True} | {fact.key: fact.value for fact in facts.all(MOVING)}, Roll(facts, CLASS)
    return {key for key, moving in marks.items() if moving and roll.is_live(key)}


def may_have_any(facts: Facts) -> bool:
    """A quick test that never misses."""
    return bool(facts.count(MOVING)) or facts.index.is_used(CLASS, SKY)
