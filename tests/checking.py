"""`lookback check`, on a store that this process has open."""

from collections.abc import Iterator

from store.check import fact_damage, photo_damage
from store.store import Store


def find_damage(store: Store) -> Iterator[str]:
    """A line for each fault. Derived data is left out: a damaged value is made again when it is read."""
    photos: set[str] = set()
    yield from fact_damage(store.facts, photos)
    yield from photo_damage(store.facts, photos)
