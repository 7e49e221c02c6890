"""The arithmetic that learning and labelling share."""

import numpy as np

from vision.arrays import Array

WIDTH = 1.5  # of the kernel, in feature units; fixed, since a few dabs cannot tell how much a class varies
SHARPNESS = 6.0  # turns scores, which run from about 0 to 1, into odds
BANDS_DEG = np.array([-20, -7, 0, 7, 20], np.float32)
BAND_WIDTH_DEG = 10.0
BAND_WEIGHT = 0.14


def log_likeness(these: Array, those: Array, out: Array | None = None) -> Array:
    """Minus half the squared distance from each of these rows to each of those."""
    # The squared lengths ride along in the product, which saves two passes over its result.
    left, right = _lengthened(these, -2), _lengthened(those, -1)
    product: Array = np.matmul(left, right.T, out=out)
    return product


def _lengthened(rows: Array, column: int) -> Array:
    """With two more columns: minus half the squared length in one, and 1 in the other."""
    longer = np.empty((len(rows), rows.shape[1] + 2), rows.dtype)
    longer[:, :-2], longer[:, -2], longer[:, -1] = rows, 1, 1
    longer[:, column] = -0.5 * np.vecdot(rows, rows)
    return longer


def softmax(odds: Array) -> Array:
    """Log odds (classes, points) as shares of each point."""
    shares: Array = odds - odds.max(axis=0)
    np.exp(np.maximum(shares, -30, out=shares), out=shares)  # tiny floats are slow to multiply
    shares /= shares.sum(axis=0)
    return shares


def elevation_code(elevations_deg: Array) -> Array:
    """Soft steps (points, bands) about the horizon; NaN stays NaN."""
    code: Array = BAND_WEIGHT * np.tanh((elevations_deg[:, None] - BANDS_DEG) / BAND_WIDTH_DEG)
    return code
