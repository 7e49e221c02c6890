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
