"""Choose a bounded, weighted sample from a set of lessons, whatever their order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle
from vision.labels.lesson import STEPS_PER_UNIT, Lesson

MOST_EXAMPLES = 7500
ENOUGH_LESSONS_PER_CLASS = 160
BALANCE = 0.5  # 0 weighs classes by how much of them is taught, 1 weighs all alike


class Sample(NamedTuple):
    """Classes take turns, and lessons within a class, so the first few rows cover the most."""

    features: Array
    elevations_deg: Array
    classes: Array
    weights: Array  # 1 on average


class _Pool(NamedTuple):
    features: Array
    elevations_deg: Array
    classes: Array
    regions: Array  # a region is one of a lesson's own classes
    says: Array  # how much the region counts
    turns: Array  # the lower, the sooner an example is picked


def draw(lessons: Sequence[Lesson]) -> Sample | None:
    """None if no lesson holds an example."""
    lessons_seen = np.zeros(UNKNOWN + 1, int)
    pools: list[_Pool] = []
    pooled = 0
    by_content = {(lesson.key, tuple(lesson.classes)): lesson for lesson in lessons}
    for place, ((_, numbers), lesson) in enumerate(sorted(by_content.items())):
        wanted = np.full(UNKNOWN + 1, UNKNOWN, np.uint8)
        wanted[: len(numbers)] = numbers
        wanted[lessons_seen[wanted] >= ENOUGH_LESSONS_PER_CLASS] = UNKNOWN
        if (wanted == UNKNOWN).all():
            continue
        pools.append(_examples(lesson.load(), wanted, place))
        lessons_seen[pools[-1].classes] += 1
        pooled += len(pools[-1].classes)
        if pooled > 3 * MOST_EXAMPLES:
            pools, pooled = [_thin(pools)], MOST_EXAMPLES
    if not pooled:
        return None
    pool = _thin(pools)
    _, region, sizes = np.unique(pool.regions, return_inverse=True, return_counts=True)
    weights = pool.says / sizes[region]
    weights /= np.bincount(pool.classes, weights)[pool.classes] ** BALANCE
    features = pool.features / np.float32(STEPS_PER_UNIT)
    return Sample(features, pool.elevations_deg, pool.classes, (weights / weights.mean()).astype(np.float32))


def _examples(bundle: Bundle, numbers: Array, place: int) -> _Pool:
    kept = np.flatnonzero(numbers[bundle["classes"]] != UNKNOWN)
    own = bundle["classes"][kept].astype(np.intp)
    # More of one region tells less than another region does, and a mere point counts as a cell.
    says = np.sqrt(np.maximum(bundle["class_areas"][own], 1))
    turns = (np.arange(len(own)) - np.searchsorted(own, own)) / says
    return _Pool(
        bundle["features"][kept],
        bundle["elevations_deg"][kept],
        numbers[own],
        place * UNKNOWN + own,
        says,
        turns,
    )


def _thin(pools: list[_Pool]) -> _Pool:
    pool = _Pool(*map(np.concatenate, zip(*pools, strict=True)))
    order = np.lexsort((pool.turns, pool.classes))
    classes = pool.classes[order]
    rank_in_class = np.arange(len(order)) - np.searchsorted(classes, classes)
    kept = order[np.lexsort((pool.regions[order], rank_in_class))[:MOST_EXAMPLES]]
    return _Pool(*(column[kept] for column in pool))
