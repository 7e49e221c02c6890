"""The network's maps, less what changes with the season and the light."""

import cv2
import numpy as np

from vision.arrays import Array, unit

TAP, STRIDE_PX = "blocks.4.1", 16
FINE_TAP = "blocks.2.2"  # at half that stride
SURROUND_CELLS = 5.0
DAMPING = 0.3  # of the mean variance
WHITENING = 0.65  # the power of its variance that each direction is divided by
MIN_LENGTH = 1.0


def whitened(features: Array, shown: Array) -> Array:
    """Each cell of a map less its surroundings, at about length 1, or 0 where it is not `shown`.

    Directions that many cells share, as in foliage or paving, are damped so that the rare stands out.
    """
    detail = features - cv2.GaussianBlur(features, (0, 0), SURROUND_CELLS, borderType=cv2.BORDER_REFLECT)
    cells = np.zeros_like(features)
    if len(rows := detail[shown]):
        directions = unit(rows)
        variances, axes = np.linalg.eigh(directions.T @ directions * (rows.shape[1] / len(rows)))
        rows = rows @ (axes * (variances + DAMPING) ** -WHITENING) @ axes.T
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        cells[shown] = 2 * rows / (lengths + lengths.mean() + MIN_LENGTH)  # blank sky stays faint
    return cells
