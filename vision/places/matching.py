"""Which landmark of one view is which of another."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Array, Bundle, unit
from vision.places.landmarks import cells_of
from vision.places.verification import perspective

SIDE_WEIGHT = 1.5  # of the cells left and right, beside 1, 2, 3, 2, 1 down the column
ALL_WEIGHTS = 9 + 2 * SIDE_WEIGHT


class Grid:
    """A view's landmarks laid out row by row, so that a neighbour is a fixed step away."""

    def __init__(self, bundle: Bundle) -> None:
        rows, columns = bundle["inside"].shape
        self.bundle = bundle
        self.row_step = columns + 1  # an empty column keeps one row's end from the next one's start
        self.cells = np.array(bundle["inside"].nonzero(), np.int16)  # (2, n): row and column
        self.slots = self.cells[0].astype(np.intp) * self.row_step + self.cells[1]
        self.features = np.zeros((rows * self.row_step, bundle["features"].shape[1]), np.float32)
        self.features[self.slots] = unit(bundle["features"])
        self.landmarks = np.full(len(self.features), -1)
        self.landmarks[self.slots] = np.arange(len(self.slots))
        # A bit for each side of the canvas that a landmark is at.
        sides = np.concatenate([self.cells == 0, self.cells == [[rows - 1], [columns - 1]]])
        self.edges = np.array([1, 2, 4, 8]) @ sides

    @cached_property
    def map(self) -> Array:
        return cells_of(self.bundle)

    @cached_property
    def perspective(self) -> float:
        return perspective(self.map).strength


@dataclass(frozen=True, eq=False)
class Matches:
    here: Array  # landmarks of the query
    there: Array  # landmarks of the view
    strength: Array  # from 0 to 1


def match(query: Grid, view: Grid) -> Matches:
    """The landmarks that, with their surroundings, are each other's best match."""
    alike = _with_surroundings(query.features @ view.features.T, query.row_step, view.row_step)
    slots = alike.argmax(axis=1)[query.slots]
    likeness = alike[query.slots, slots]
    there = view.landmarks[slots]
    is_mutual = likeness >= cv2.reduce(alike, 0, cv2.REDUCE_MAX).ravel()[slots]
    # The network sees where its input ends, so the same edge of any two photos looks alike.
    is_real = (query.edges & view.edges[there]) == 0
    (here,) = (is_mutual & is_real & (likeness > 0) & (there >= 0)).nonzero()
    there = there[here]
    detail = np.minimum(query.bundle["detail"][here], (view.bundle["detail"] * view.bundle["weights"])[there])
    return Matches(here, there, likeness[here] / ALL_WEIGHTS * detail)


def _with_surroundings(alike: Array, query_row: int, view_row: int) -> Array:
    """Add to each pair's likeness that of its neighbours: the same as joining their features, but cheaper.

    The surroundings are tall and narrow, because a step aside slides near things past far ones sideways.
    """
    near = _add_neighbours(alike.copy(), alike, 1, query_row, view_row)
    column = _add_neighbours(near.copy(), near, 1, query_row, view_row)
    return _add_neighbours(column, alike, SIDE_WEIGHT, 1, 1)


def _add_neighbours(total: Array, alike: Array, weight: float, query_step: int, view_step: int) -> Array:
    later, earlier = np.s_[query_step:, view_step:], np.s_[:-query_step, :-view_step]
    for to, source in (total[later], alike[earlier]), (total[earlier], alike[later]):
        cv2.scaleAdd(source, weight, to, dst=to)  # on slices, thrice NumPy's speed
    return total
