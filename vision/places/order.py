"""The test of a place: matched landmarks keep their order in height, from left to right and in depth."""

import math

import numpy as np

from vision.arrays import Array
from vision.places.matching import Grid, Matches
from vision.ranks import kendall, spearman

NEAR_CELLS = 3
FULL_COMPANY = 4  # a match counts in full when this many near ones, itself included, moved alike
# The gap between two landmarks may change by some cells, and by one more for every so many of the gap.
HEIGHT_SLACK_CELLS, HEIGHT_STRETCH = 1, 5
ACROSS_SLACK_CELLS, ACROSS_STRETCH = 2, 2
FEWEST_DEPTHS = 12
GOOD_DEPTH_ORDER = 0.5
DEPTH_WEIGHT = 1 / 3  # no more, since seeing a wall from its other end reverses the order


def judge(query: Grid, view: Grid, matches: Matches) -> tuple[float, Array]:
    """A score from 0 to 1, and the matches (m, 2) that the others support best.

    The score is the share of landmarks matched, each by its strength, times the root of the share of
    pairs of matches that keep their order.
    """
    cells = query.cells.take(matches.here, axis=1)  # indexing would give a layout that is far slower
    down, across = _gaps(cells)
    down_change, across_change = _gaps(cells - view.cells.take(matches.there, axis=1))
    company = (down + across <= NEAR_CELLS + 1) & (np.maximum(down_change, across_change) <= 1)
    weights = matches.strength * np.minimum(company.sum(axis=1, dtype=np.float32) / FULL_COMPANY, 1)

    # Height is the strict test: views are level and people carry a camera at one height. A step aside
    # does swap near and far things from left to right, so a pair that fails there still counts half.
    in_height = (down_change - HEIGHT_SLACK_CELLS) * HEIGHT_STRETCH <= down
    in_both = in_height & ((across_change - ACROSS_SLACK_CELLS) * ACROSS_STRETCH <= across)
    agreement = np.add(in_height, in_both, dtype=np.float32)
    agreement *= np.add(down_change == 0, 1, dtype=np.float32)  # in full only if the height gap is the same
    support = agreement @ weights / 4
    agrees = support > support.max(initial=0) / 2
    here, there = matches.here[agrees], matches.there[agrees]

    share = math.sqrt(float(weights @ support) / (len(query.slots) * len(view.slots)))
    depths = query.bundle["depth"][here], view.bundle["depth"][there]
    return share * _depth_factor(*depths), np.array([here, there]).T


def _gaps(values: Array) -> Array:
    """(2, m) to (2, m, m): how far apart each pair is, on each axis."""
    gaps: Array = abs(values[:, :, None] - values[:, None, :])
    return gaps


def _depth_factor(here: Array, there: Array) -> float:
    """Depth can only speak against a place: nearly any two views of the ground agree that lower is nearer."""
    known = np.isfinite(here + there)
    if np.count_nonzero(known) < FEWEST_DEPTHS:
        return 1.0
    order = (spearman(here[known], there[known]) + kendall(here[known], there[known])) / 2
    return float(np.interp(order, (-1, GOOD_DEPTH_ORDER), (1 - DEPTH_WEIGHT, 1)))
