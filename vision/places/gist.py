"""A whole view in under a kilobyte, to pick the few stored views worth a full check."""

from collections.abc import Iterator

import cv2
import numpy as np

from vision.arrays import Array
from vision.places.vectors import unit

BANDS = 6
FIRST_BATCH = 32
LEVELS_PER_DEVIATION = 40  # a byte then spans about three standard deviations each way


def summarize(cells: Array, inside: Array) -> Array:
    """What sets each level band of a map (rows, columns, channels) apart from the rest, as bytes.

    Bands span the whole width, since a turn or a step aside moves things along them.
    """
    rows = (unit(cells - cells[inside].mean(axis=0)) * inside[..., None]).sum(axis=1)
    heights = (np.arange(len(rows)) + 0.5) / len(rows) * BANDS
    shares = np.exp(-2 * (heights - np.arange(0.5, BANDS)[:, None]) ** 2)
    gist = unit(shares @ rows).ravel() * np.sqrt(cells.shape[-1])
    levels: Array = np.clip(np.rint(128 + LEVELS_PER_DEVIATION * gist), 0, 255).astype(np.uint8)
    return levels


def nearest(gists: Array, gist: Array) -> Iterator[int]:
    """The rows of `gists`, those most like `gist` first. Only as many are sorted as are asked for."""
    given = 0
    while given < len(gists):
        count = min(max(FIRST_BATCH, 8 * given), len(gists))
        # OpenCV sums byte differences with vector instructions; NumPy has no fast product of bytes.
        _, rows = cv2.batchDistance(gist[None], gists, cv2.CV_32S, normType=cv2.NORM_L1, K=count)
        yield from rows[0, given:].tolist()
        given = count


def between(first: Array, second: Array) -> Array:
    return cv2.addWeighted(first, 0.5, second, 0.5, 0).ravel()
