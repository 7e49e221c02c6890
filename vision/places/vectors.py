"""Feature vectors are compared by direction."""

import numpy as np

from vision.arrays import Array


def unit(vectors: Array) -> Array:
    """Each vector of the last axis at length 1, as float32; zero stays zero."""
    vectors = np.asarray(vectors, np.float32)
    scaled: Array = vectors * (1 / (np.sqrt(np.vecdot(vectors, vectors)) + 1e-12))[..., None]
    return scaled
