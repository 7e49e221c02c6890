"""A whole view in under a kilobyte, to pick the few stored views worth a full check."""

from collections.abc import Iterator

import cv2
import numpy as np

from vision.arrays import Array
from vision.places.vectors import unit

BANDS = 5
WHOLE_WEIGHT = 2  # of the whole view's mean, beside 1 for each band
LEVELS_PER_DEVIATION = 24
FIRST_BATCH = 32


def summarize(cells: Array, inside: Array) -> Array:
    """The mean of a map (rows, columns, channels) and what sets each level band apart from it, as bytes.

    The mean outlasts a tilt, and the bands a change of light. Bands span the whole width, since a turn
    or a step aside moves things along them.
    """
    mean = cells[inside].mean(axis=0)
    rows = (unit(cells - mean) * inside[..., None]).sum(axis=1)
    heights = (np.arange(len(rows)) + 0.5) / len(rows) * BANDS
    shares = np.exp(-2 * (heights - np.arange(0.5, BANDS)[:, None]) ** 2)
    gist = np.append(unit(shares @ rows), WHOLE_WEIGHT * unit(mean)) * np.sqrt(len(mean))
    levels: Array = np.clip(np.rint(128 + LEVELS_PER_DEVIATION * gist), 0, 255).astype(np.uint8)
    return levels


def nearest(gists: Array, gist: Array) -> Iterator[int]:
    """The rows of `gists`, those most like `gist` first. Only as many are sorted as are asked for."""
    given = 0
    while given < len(gists):
        count = min(max(FIRST_BATCH, 8 * given), len(gists))
        # OpenCV sums byte differences with vector instructions; NumPy has no fast product of bytes.
        _, rows = cv2.batchDistance(gist[None], gists, cv2.CV_32S, normType=cv2.NORM_L1, K=count)
        batch = rows[0, given:].astype(np.intp)
        # Rank again without what the batch has in common, which would favour the blandest of them.
        common = gists[batch].mean(axis=0, dtype=np.float32)
        likeness = unit(gists[batch] - common) @ (gist - common)
        yield from batch[np.argsort(-likeness, kind="stable")].tolist()
        given = count


def between(first: Array, second: Array) -> Array:
    return cv2.addWeighted(first, 0.5, second, 0.5, 0).ravel()
