"""A whole view in two kilobytes, to pick the few stored views worth a full check."""

import math
from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from vision.arrays import Array, unit

BANDS = 5
WHOLE_WEIGHT = 2  # of the whole view's mean, beside 1 for each band
COLUMNS, COLUMN_PARTS, COLUMN_CHANNELS = 16, 3, 28
COLUMN_BYTES = COLUMNS * COLUMN_PARTS * COLUMN_CHANNELS
LEVELS_PER_DEVIATION = 24
BATCH, BY_COLUMNS = 64, 32
RANK_WEIGHT = 0.5
CROWD_DAMPING = 3.0  # the less, the more a gist loses by having many like it in the batch

# For each shift of up to a third, the pairs of columns that it lays on each other.
_SHIFTS = np.array(
    [
        np.eye(COLUMNS, k=k).ravel() / math.sqrt(COLUMNS - abs(k))
        for k in range(-COLUMNS // 3, COLUMNS // 3 + 1)
    ]
).T


def summarize(cells: Array, inside: Array, landmarks: Array) -> Array:
    """As bytes: the bands of a coarse map (rows, columns, channels), then the landmarks' columns."""
    parts = _bands(cells, inside), _columns(landmarks)
    levels: Array = np.clip(np.rint(128 + LEVELS_PER_DEVIATION * np.concatenate(parts)), 0, 255)
    return levels.astype(np.uint8)


def _bands(cells: Array, inside: Array) -> Array:
    """The mean, and what sets each level band apart from it.

    The mean outlasts a tilt, and the bands a change of light. Bands span the whole width, since a turn
    or a step aside moves things along them.
    """
    mean = cells[inside].mean(axis=0)
    rows = (unit(cells - mean) * inside[..., None]).sum(axis=1)
    bands: Array = np.append(unit(_pooling(len(rows), BANDS) @ rows), WHOLE_WEIGHT * unit(mean))
    return bands * math.sqrt(len(mean))


def _columns(cells: Array) -> Array:
    """What stands where, from left to right. Trunks and posts outlast the season, which the bands do not."""
    rows, columns, _ = cells.shape
    tall = (_pooling(rows, COLUMN_PARTS) @ cells.reshape(rows, -1)).reshape(COLUMN_PARTS, columns, -1)
    parts = (
        (_pooling(columns, COLUMNS) @ tall).reshape(COLUMN_PARTS, COLUMNS, -1, COLUMN_CHANNELS).sum(axis=2)
    )
    parts = unit(parts - parts.mean(axis=1, keepdims=True))
    return parts.transpose(1, 0, 2).ravel() * math.sqrt(COLUMN_CHANNELS)


@lru_cache(32)
def _pooling(count: int, parts: int) -> Array:
    spots = (np.arange(count) + 0.5) / count * parts
    return np.asarray(np.exp(-2 * (spots - np.arange(0.5, parts)[:, None]) ** 2), np.float32)


class Ranking:
    """Stored gists by their likeness to one. The one pass over them all serves any number of searches."""

    def __init__(self, gists: Array, gist: Array) -> None:
        self._gists, self._gist = gists[:, :-COLUMN_BYTES], gist[:-COLUMN_BYTES]
        self._columns, self._own_columns = gists[:, -COLUMN_BYTES:], _as_columns(gist[-COLUMN_BYTES:])
        # OpenCV sums byte differences with vector instructions; NumPy has no fast product of bytes.
        distances, _ = cv2.batchDistance(self._gists, self._gist[None], cv2.CV_32S, normType=cv2.NORM_L1, K=1)
        self._distances = distances.ravel()

    def nearest(self, among: Array | None = None) -> Iterator[int]:
        """All rows, or those that a mask allows, most alike first. Only those asked for are sorted."""
        rows = np.arange(len(self._gists)) if among is None else np.flatnonzero(among)
        count = BATCH
        while len(rows):
            order = np.argpartition(self._distances[rows], min(count, len(rows)) - 1)
            batch, rows = rows[order[:count]], rows[order[count:]]
            # Distance favours the blandest gists, so rank again without what the batch has in common.
            own = self._gists[batch].astype(np.float32)
            common = own.mean(axis=0)
            own = unit(np.subtract(own, common, out=own))
            likeness = own @ (self._gist - common)
            if count == BATCH:  # a ridge fit of the gist from these: those that say the same share the credit
                likeness = np.linalg.solve(own @ own.T + CROWD_DAMPING * np.eye(len(own)), likeness)
            batch = batch[np.argsort(-likeness, kind="stable")]
            if count == BATCH:
                batch[:BY_COLUMNS] = self._by_columns(batch[:BY_COLUMNS])
            yield from batch.tolist()
            count *= 8

    def _by_columns(self, rows: Array) -> Array:
        """The same rows, by how well their columns match at the best shift. Their order so far counts too."""
        products = (_as_columns(self._columns[rows]) @ self._own_columns.T).reshape(len(rows), -1)
        scores = (products @ _SHIFTS).max(axis=1)
        scores = scores / (scores.std() + 1e-9) - RANK_WEIGHT * np.log1p(np.arange(len(rows)))
        ranked: Array = rows[np.argsort(-scores, kind="stable")]
        return ranked


def _as_columns(levels: Array) -> Array:
    return np.subtract(levels, 128, dtype=np.float32).reshape(-1, levels.shape[-1] // COLUMNS)
