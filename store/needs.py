"""Which photos a store can do without."""

from store.facts import Facts
from store.records import DELETION, ERASURE, FRAME, LESSON, VIEW, shots_in


def deleted_photos(facts: Facts) -> set[str]:
    """Those of deleted frames, purged or not. A lesson, a view or another frame may still need one."""
    return {fact.value for fact in facts.all(DELETION)} | {fact.key for fact in facts.all(ERASURE)}


def unneeded(facts: Facts, photos: set[str]) -> set[str]:
    """Those that no standing fact names."""
    left = set(photos)
    for kind in (LESSON, VIEW, FRAME) if left else ():
        left.difference_update(shot["photo"] for fact in facts.all(kind) for shot in shots_in(fact))
    return left
