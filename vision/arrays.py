"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]  # (height, width, 3), RGB, after EXIF rotation
Mask = NDArray[np.uint8]  # (height, width), a class number or UNKNOWN
Bundle = dict[str, Array]  # what an engine asks the store to keep for it

UNKNOWN = 255  # in a lesson: not annotated; in a result: like nothing taught


def shares_of(mask: Mask, class_count: int) -> Array:
    """Each class's fraction of a map, then the unknown fraction."""
    return np.bincount(np.minimum(mask.ravel(), class_count), minlength=class_count + 1) / mask.size


def size_of(picture: Array) -> tuple[int, int]:
    """Width and height."""
    return picture.shape[1], picture.shape[0]


def values_at(picture: Array, points: Array) -> Array:
    """The pixel under each of the points (n, 2), whose x and y run from 0 to 1."""
    size = np.array(size_of(picture))
    columns, rows = np.minimum(points * size, size - 1).astype(int).T
    values: Array = picture[rows, columns]
    return values


def unit(vectors: Array) -> Array:
    """Each vector of the last axis at length 1, as float32; zero stays zero."""
    vectors = np.asarray(vectors, np.float32)
    scaled: Array = vectors * (1 / (np.sqrt(np.vecdot(vectors, vectors)) + 1e-12))[..., None]
    return scaled
