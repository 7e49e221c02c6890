"""Which photos a store can do without."""

from store.fact import Fact
from store.facts import Facts
from store.records import DELETION, ERASURE, FRAME, PRUNED, Kept


def kept_of(facts: Facts, frame: Fact) -> Kept | None:
    """A pruned frame's results. Where its photo is still there, or is back, it is a frame like any other."""
    kept = facts.get(PRUNED, frame.key)
    return kept.value if kept and not facts.photos.path(frame.value["photo"]).exists() else None


def is_pruned(facts: Facts, frame: Fact) -> bool:
    return kept_of(facts, frame) is not None


def deleted_photos(facts: Facts, pruned_too: bool = True) -> set[str]:
    """Those of deleted frames, purged or not. A lesson, a view or another frame may still need one."""
    photos = {fact.value for fact in facts.all(DELETION)} | {fact.key for fact in facts.all(ERASURE)}
    pruned = (fact.value["photo"] for fact in facts.all(PRUNED)) if pruned_too else ()
    return photos | {photo for photo in pruned if not facts.photos.path(photo).exists()}


def unneeded(facts: Facts, photos: set[str]) -> set[str]:
    """Those that no standing fact names, but for pruned frames."""
    return {photo for photo in photos if not _is_needed(facts, photo)}


def _is_needed(facts: Facts, photo: str) -> bool:
    return any(fact.kind != FRAME or not is_pruned(facts, fact) for fact in facts.index.naming(photo))
