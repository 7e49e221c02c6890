"""Verify a candidate: do the two views, laid on each other at some scale, agree where it matters?"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array, size_of, unit
from vision.registration.correlation import Peak, correlate

SCALES = tuple(2 ** (step / 4) for step in range(-4, 5))
PERSPECTIVE_SCALE = 0.6
MIN_OVERLAP_CELLS = 12
# A landmark counts for less the more it is like others of its own view:
REPEAT_LIKENESS, PERSPECTIVE_LIKENESS, MIN_WEIGHT = 0.8, 0.4, 0.1


class Agreement(NamedTuple):
    """The last three are the mean likeness of the cells that lie on each other."""

    strength: float  # in deviations over chance
    octaves: float  # how far the scale is from 1
    upper: float  # the upper half, which tends to be far
    ground: float  # the lowest third
    sides: float  # the half that is furthest left and right


def verify(query: Array, view: Array) -> Agreement:
    """Of two maps (rows, columns, channels)."""
    peak = correlate(view, query, SCALES)
    likeness, overlap = _laid(view, query, peak)
    (rows, columns), values = overlap.nonzero(), likeness[overlap]
    if len(values) < MIN_OVERLAP_CELLS:
        return Agreement(0.0, 0.0, 0.0, 0.0, 0.0)
    outward = np.argsort(abs(columns - columns.mean()), kind="stable")
    parts = rows <= rows[len(rows) // 2], rows >= rows[len(rows) * 2 // 3], outward[len(rows) // 2 :]
    return Agreement(
        peak.strength, abs(math.log2(peak.scale)), *(float(values[each].mean()) for each in parts)
    )


def perspective(cells: Array) -> Peak:
    """How well a view matches itself shrunk. All streets and paths do, about their vanishing point."""
    return correlate(cells, cells, (PERSPECTIVE_SCALE,))


def landmark_weights(features: Array, inside: Array, cells: Array, shrunk: Peak) -> Array:
    """From 0 to 1. Kerbs, rails and paving repeat along their length, and are the same in any street."""
    directions, spots = unit(features), np.argwhere(inside)
    alike = directions @ directions.T * (abs(spots[:, None] - spots).max(axis=2) > 1)
    repeats = np.sort(alike, axis=1)[:, -2:].mean(axis=1)
    grown = Peak(0.0, 1 / shrunk.scale, (-shrunk.shift[0] / shrunk.scale, -shrunk.shift[1] / shrunk.scale))
    radial = np.pad(cv2.GaussianBlur(_laid(cells, cells, grown)[0], (0, 0), 0.7), 1, "edge")
    radial = cv2.resize(radial, size_of(inside))[inside]  # the same size, unless the view is a sliver
    rarity = np.clip((1 - repeats / REPEAT_LIKENESS) / REPEAT_LIKENESS, 0, 1)
    return np.asarray(rarity * np.clip(1 - radial / PERSPECTIVE_LIKENESS, MIN_WEIGHT, 1))


def _laid(first: Array, second: Array, peak: Peak) -> tuple[Array, Array]:
    """For each cell of the second: its likeness to what the peak lays on it, and whether anything is."""
    middle, other_middle = ((np.array(size_of(each)) - 1) / 2 for each in (first, second))
    onto = peak.matrix[:2].copy()
    onto[:, 2] += other_middle - peak.scale * middle
    laid, reached = (
        cv2.warpAffine(each, onto, size_of(second))
        for each in (first, np.asarray(first.any(axis=2), np.float32))
    )
    return np.vecdot(laid, second), (reached > 0.7) & second.any(axis=2)
