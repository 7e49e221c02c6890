"""Find roughly how two photos lie on each other, with no guess: the likeliest ways first."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array, size_of
from vision.registration.correlation import correlate
from vision.registration.photo import Canvas, Photo

# The network's features bear small changes of scale and roll. Larger ones need a pass of their own.
SCALES = 0.8, 0.9, 1.0, 1.11, 1.25
ROLLS_DEG = 0, -4, 4, -8, 8, -13, 13
SHRINKS = 0.63, 0.4
TURNS_DEG = range(30, 360, 30)
# In deviations:
COST_OF_ROLL, COST_OF_LENS, COST_OF_TURN = 0.08, 1.5, 3.0  # the first for each degree
SURE = 11.0


class Proposal(NamedTuple):
    strength: float
    cost: float  # what its roll and its lens took off the strength
    second_from_first: Array


def search(first: Photo, second: Photo, is_fixed: bool) -> Proposal:
    """A fixed camera keeps its lens, and stays the same way up."""
    found = []
    for one, other, cost in _canvases(first, second, is_fixed):
        for roll_deg in ROLLS_DEG:
            found.append(proposal(one, other, roll_deg, cost))
            if found[-1].strength > 2 * SURE:
                break
        if (best := max(found, key=lambda each: each.strength)).strength > SURE:
            break
    return best


def proposal(one: Canvas, other: Canvas, roll_deg: float = 0.0, cost: float = 0.0) -> Proposal:
    size, cost = size_of(one.cells), cost + COST_OF_ROLL * abs(roll_deg)
    roll = cv2.getRotationMatrix2D((np.array(size) - 1) / 2, roll_deg, 1)
    peak = correlate(cv2.warpAffine(one.cells, roll, size) if roll_deg else one.cells, other.cells, SCALES)
    about_middle = np.vstack([cv2.getRotationMatrix2D((0, 0), roll_deg, 1), [0, 0, 1]])
    matrix = other.photo_from_cells @ peak.matrix @ about_middle @ np.linalg.inv(one.photo_from_cells)
    return Proposal(peak.strength - cost, cost, matrix)


def _canvases(first: Photo, second: Photo, is_fixed: bool) -> Iterator[tuple[Canvas, Canvas, float]]:
    yield first.canvas(), second.canvas(), 0.0
    if is_fixed:
        return
    for scale in SHRINKS:
        yield first.canvas(scale), second.canvas(), COST_OF_LENS
        yield first.canvas(), second.canvas(scale), COST_OF_LENS
    for roll_deg in TURNS_DEG:  # as for a plot seen from above
        yield first.canvas(SHRINKS[0], roll_deg), second.canvas(SHRINKS[0]), COST_OF_TURN
