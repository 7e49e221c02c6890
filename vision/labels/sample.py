"""Choose a bounded, weighted sample from a set of lessons, whatever their order.

Which examples are chosen follows from a small table of regions alone. That table and the last sample are
kept in a memo, so that a change to one lesson loads a few lessons and not all of them.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle
from vision.labels.lesson import STEPS_PER_UNIT, Lesson

MOST_EXAMPLES = 7500
BALANCE = 0.5  # 0 weighs classes by how much of them is taught, 1 weighs all alike
KEPT = ("features", "elevations_deg")  # what a sample takes from a lesson's bundle, a row an example


class Sample(NamedTuple):
    """Classes take turns, and lessons within a class, so the first few rows cover the most."""

    features: Array
    elevations_deg: Array
    classes: Array
    weights: Array  # 1 on average


class _Regions(NamedTuple):
    """A region is one of a lesson's own classes. Sorted by lesson, then by class."""

    lessons: Array  # the lesson's id
    own: Array
    firsts: Array  # the row of its first example in the lesson's bundle
    counts: Array
    says: Array  # how much it counts


def draw(lessons: Sequence[Lesson], memo: Bundle) -> Sample | None:
    """None if no lesson holds an example. `memo` starts empty; it changes the cost and never the result."""
    by_id = {lesson.id: lesson for lesson in lessons}
    load = lru_cache(8)(lambda each: by_id[each].load())
    regions = _regions(by_id, load, memo)
    classes = np.array(
        [
            by_id[each].classes[own]
            for each, own in zip(*(column.tolist() for column in regions[:2]), strict=True)
        ],
        np.uint8,
    )
    region, row = _choose(regions, classes)
    if not len(region):
        return None
    found = _fetch(regions.lessons[region], regions.firsts[region] + row, load, memo)
    classes = classes[region]
    weights = regions.says[region] / np.bincount(region)[region]
    weights /= np.bincount(classes, weights)[classes] ** BALANCE
    features = found["features"] / np.float32(STEPS_PER_UNIT)
    return Sample(features, found["elevations_deg"], classes, (weights / weights.mean()).astype(np.float32))


def _regions(by_id: dict[int, Lesson], load: Callable[[int], Bundle], memo: Bundle) -> _Regions:
    table = memo.get("regions", np.empty((0, len(_Regions._fields))))
    ids = np.fromiter(by_id, np.int64)
    tables = [table[np.isin(table[:, 0], ids)]]
    for each in ids[~np.isin(ids, table[:, 0])].tolist():
        bundle = load(each)
        own, firsts, counts = np.unique(bundle["classes"], return_index=True, return_counts=True)
        # More of one region tells less than another region does, and a mere point counts as a cell.
        says = np.sqrt(np.maximum(bundle["class_areas"][own], 1))
        tables.append(np.column_stack([np.full(len(own), each), own, firsts, counts, says]))
    table = np.vstack(tables)
    memo["regions"] = table = table[np.argsort(table[:, 0], kind="stable")]
    return _Regions(*table[:, :-1].astype(np.int64).T, table[:, -1])  # type: ignore[call-arg]


def _choose(regions: _Regions, classes: Array) -> tuple[Array, Array]:
    """The region of each example, and its place in that region. A region's nth has the turn n / says."""
    counts = np.where(classes == UNKNOWN, 0, regions.counts)
    # Only the examples up to some turn can be chosen. Find that for each class, so as not to sort the rest.
    totals = np.bincount(classes, counts, UNKNOWN + 1)
    shares = np.arange(MOST_EXAMPLES + 1)
    enough = shares[np.minimum(totals[totals > 0, None], shares).sum(axis=0) < MOST_EXAMPLES][-1] + 1
    last_turn = np.full(UNKNOWN + 1, 1 / 64)
    while True:
        offered = np.minimum(counts, (last_turn[classes] * regions.says).astype(np.int64) + 1)
        short = np.bincount(classes, offered, UNKNOWN + 1) < np.minimum(totals, enough)
        if not short.any():
            break
        last_turn[short] *= 2
    region = np.repeat(np.arange(len(offered)), offered)
    row = np.arange(len(region)) - (np.cumsum(offered) - offered)[region]
    order = np.lexsort((row / regions.says[region], classes[region]))
    rank_in_class = np.arange(len(order)) - np.searchsorted(classes[region][order], classes[region][order])
    kept = order[np.lexsort((region[order], rank_in_class))[:MOST_EXAMPLES]]
    return region[kept], row[kept]


def _fetch(lessons: Array, rows: Array, load: Callable[[int], Bundle], memo: Bundle) -> Bundle:
    """Those rows of those lessons: from the last sample where it has them."""
    names = lessons << 20 | rows
    missing = np.ones(len(names), bool)
    like = memo if "names" in memo else load(int(lessons[0]))
    found = {part: np.empty((len(names), *like[part].shape[1:]), like[part].dtype) for part in KEPT}
    if "names" in memo:
        _, here, there = np.intersect1d(names, memo["names"], assume_unique=True, return_indices=True)
        missing[here] = False
        for part in KEPT:
            found[part][here] = memo[part][there]
    for each in np.unique(lessons[missing]).tolist():
        bundle, wanted = load(each), lessons == each
        for part in KEPT:
            found[part][wanted] = bundle[part][rows[wanted]]
    memo |= found | {"names": names}
    return found
