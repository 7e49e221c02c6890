"""What following a view has kept of some frames."""

from collections.abc import Sequence

from firmware.season import ledger
from store.fact import Fact
from store.records import DELETION, FRAME
from store.store import Store


def keys_about(store: Store, frames: Sequence[Fact]) -> list[str]:
    """The derived keys that hold anything measured of these deleted frames, for `purge` to drop."""
    keys, most = list[str](), store.facts.count(FRAME) + store.facts.count(DELETION)
    counts = range(ledger.CHECKPOINT_EVERY, most + 1, ledger.CHECKPOINT_EVERY)
    for name in {each.value["station"] for each in frames if "station" in each.value}:
        ids, book = (
            {each.id for each in frames if each.value.get("station") == name},
            ledger.Ledger(store, name),
        )
        keys += map(book.key, ids)
        for key in map(book.key, ["head", *(f"checkpoint/{count}" for count in counts)]):
            kept = store.derived.get(key, book.stamp)  # a stale one cannot be read, and is of no use
            if kept is None or not ids.isdisjoint(kept.decode().split('"')):
                keys.append(key)
    return keys
