"""Which landmark of one view is which of another."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array, Bundle
from vision.places.vectors import unit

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
        # (4, n): whether a landmark is at the canvas's top, left, bottom and right
        self.edges = np.concatenate([self.cells == 0, self.cells == [[rows - 1], [columns - 1]]])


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
    here = np.flatnonzero(
        (likeness >= alike.max(axis=0)[slots]) & (likeness > 0) & (view.landmarks[slots] >= 0)
    )
    there = view.landmarks[slots[here]]
    # The network sees where its input ends, so the same edge of any two photos looks alike.
    real = ~(query.edges[:, here] & view.edges[:, there]).any(axis=0)
    here, there = here[real], there[real]
    detail = np.minimum(query.bundle["detail"][here], view.bundle["detail"][there])
    return Matches(here, there, likeness[here] / ALL_WEIGHTS * detail)


def _with_surroundings(alike: Array, query_row: int, view_row: int) -> Array:
    """Add to each pair's likeness that of its neighbours: the same as joining their features, but cheaper.

    The surroundings are tall and narrow, because a step aside slides near things past far ones sideways.
    """
    column = _with_neighbours(alike, alike, 1, query_row, view_row)
    column = _with_neighbours(column, column, 1, query_row, view_row)
    return _with_neighbours(column, alike, SIDE_WEIGHT, 1, 1)


def _with_neighbours(base: Array, alike: Array, weight: float, query_step: int, view_step: int) -> Array:
    total = base.copy()
    later, earlier = np.s_[query_step:, view_step:], np.s_[:-query_step, :-view_step]
    for to, source in (later, earlier), (earlier, later):
        cv2.scaleAdd(alike[source], weight, total[to], dst=total[to])  # on slices, thrice NumPy's speed
    return total
