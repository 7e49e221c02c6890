"""What is kept of one lesson: a few examples of each class that it shows."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle, Image, Mask
from vision.geometry import Pose
from vision.labels.features import FINE_CELLS, colours, describe, elevations_deg, grid_size
from vision.network import Network
from vision.sight import look

EXAMPLES_PER_CLASS = 128
STEPS_PER_UNIT = 100  # features are kept as signed bytes
PIXELS_PER_BAND = 10_000  # enough to place a row of cells


@dataclass(frozen=True)
class Lesson:
    key: str  # a hash of its content
    classes: Sequence[int]  # the learner's number for each of the lesson's own, or UNKNOWN
    load: Callable[[], Bundle]  # what `study` returned

    @cached_property
    def id(self) -> int:
        """40 bits of the key's digest: few enough to be exact in a table of floats."""
        return int.from_bytes(hashlib.sha256(self.key.encode()).digest()[:5])


def study(network: Network, image: Image, pose: Pose, mask: Mask) -> Bundle:
    """Examples, class by class. Within a class they are shuffled, so the first few are a fair sample."""
    classes, points, areas = _patches(mask)
    random = np.random.default_rng(0)
    chosen: list[int] = []
    for number in np.unique(classes):
        own = random.permutation(np.flatnonzero(classes == number))
        # A sliver at a region's edge is kept as seldom as it is small. The largest patch always is.
        chosen.extend(own[areas[own] > random.random(len(own)) * areas[own].max()][:EXAMPLES_PER_CLASS])
    sight, points = look(network, image, pose), points[chosen]
    features = describe(sight, points, colours(sight.levelled, points))
    return {
        "classes": classes[chosen].astype(np.uint8),
        "features": np.clip(np.rint(features * STEPS_PER_UNIT), -127, 127).astype(np.int8),
        "elevations_deg": elevations_deg(sight.levelled, points),
        "class_areas": np.bincount(classes, areas).astype(np.float32),  # in cells, by class number
    }


def _patches(mask: Mask) -> tuple[Array, Array, Array]:
    """Each class's part of each cell: the class, its middle and its area in cells."""
    height, width = mask.shape
    columns, rows = grid_size((width, height), FINE_CELLS)
    found = []
    for top, bottom in pairwise(np.unique(np.linspace(0, height, rows + 1).astype(int))):
        step = _step(mask[top:bottom])
        band = mask[top:bottom:step, ::step]
        y, x = np.nonzero(band != UNKNOWN)
        patch = band[y, x].astype(np.intp) * columns + x * step * columns // width
        counts = np.bincount(patch)
        used = np.flatnonzero(counts)
        across, down = (np.bincount(patch, along)[used] / counts[used] * step + 0.5 for along in (x, y))
        areas = counts[used] * step**2 * rows * columns / mask.size
        found.append(np.column_stack([used // columns, across / width, (top + down) / height, areas]))
    table = np.vstack(found)
    return table[:, 0].astype(np.intp), table[:, 1:3], table[:, 3]


def _step(band: Mask) -> int:
    """How thinly a band of a large mask can be read without missing a class."""

    def histogram(pixels: Mask) -> Array:
        return cv2.calcHist([pixels], [0], None, [UNKNOWN], [0, UNKNOWN]).ravel()

    counts = histogram(band)
    step = max(1, math.isqrt(int(counts.sum()) // PIXELS_PER_BAND))
    while step > 1 and np.count_nonzero(histogram(band[::step, ::step])) < np.count_nonzero(counts):
        step -= 1
    return step
