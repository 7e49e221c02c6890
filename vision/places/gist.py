"""A whole view in under a kilobyte, to pick the few stored views worth a full check."""

from collections.abc import Iterator

import cv2
import numpy as np

from vision.arrays import Array, unit

BANDS = 5
WHOLE_WEIGHT = 2  # of the whole view's mean, beside 1 for each band
LEVELS_PER_DEVIATION = 24
BATCH = 64
CROWD_DAMPING = 3.0  # the less, the more a gist loses by having many like it in the batch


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


class Ranking:
    """Stored gists by their likeness to one. The one pass over them all serves any number of searches."""

    def __init__(self, gists: Array, gist: Array) -> None:
        self._gists, self._gist = gists, gist
        # OpenCV sums byte differences with vector instructions; NumPy has no fast product of bytes.
        distances, _ = cv2.batchDistance(gists, gist[None], cv2.CV_32S, normType=cv2.NORM_L1, K=1)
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
            yield from batch[np.argsort(-likeness, kind="stable")].tolist()
            count *= 8


def between(first: Array, second: Array) -> Array:
    return cv2.addWeighted(first, 0.5, second, 0.5, 0).ravel()
