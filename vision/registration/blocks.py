"""Match blocks of cells between two canvases that nearly lie on each other. Each may move its own way."""

from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array
from vision.flow import length, moved, pixel_grid
from vision.registration.features import STRIDE_PX
from vision.registration.photo import Canvas

# In fine cells:
REACH = 3
BLOCK_SPREAD, BLOCK_SPACING = 1.7, 3
MIN_LEAD = 1.5  # of a block's best shift over any but its neighbours, in deviations


class Matches(NamedTuple):
    starts: Array  # (n, 2), in the first photo
    ends: Array  # (n, 2), in the second
    sought: Array  # (m, 2): the first photo's points that the second should show, found or not

    def misfits(self, second_from_first: Array, aspect: float) -> Array:
        """How far each is from where a homography puts it, in widths of the first photo."""
        return length((moved(np.linalg.inv(second_from_first), self.ends) - self.starts) / [1, aspect])


def matched_blocks(one: Canvas, other: Canvas) -> Matches:
    first, side, (rows, columns) = one.fine_cells, 2 * REACH + 1, one.shown.shape
    second = np.pad(other.fine_cells, [(REACH, REACH), (REACH, REACH), (0, 0)])
    products = [np.vecdot(first, second[y : y + rows, x : x + columns]) for y, x in np.ndindex(side, side)]
    blocks = np.s_[2::BLOCK_SPACING, 2::BLOCK_SPACING]
    shared = (one.shown & other.shown)[blocks]
    sought = pixel_grid(one.shown.shape)[blocks][shared]
    scores = cv2.GaussianBlur(np.dstack(products), (0, 0), BLOCK_SPREAD)[blocks][shared]

    shifts = pixel_grid((side, side)).reshape(-1, 2) - REACH
    best, every = scores.argmax(axis=1), np.arange(len(scores))
    is_rival = abs(shifts - shifts[best, None]).max(axis=2) > 1
    leads = scores[every, best] - np.where(is_rival, scores, -np.inf).max(axis=1)
    deviation = scores[is_rival].std() if len(scores) else 0.0
    kept = (leads > MIN_LEAD * deviation) & (abs(shifts[best]).max(axis=1) < REACH)
    scores, best, every = scores[kept], best[kept], np.arange(kept.sum())

    def between_cells(step: int) -> Array:
        before, top, after = (scores[every, best + each] for each in (-step, 0, step))
        offsets: Array = (after - before) / (2 * (2 * top - before - after) + 1e-9)
        return offsets

    ends = sought[kept] + shifts[best] + np.column_stack([between_cells(1), between_cells(side)])
    return Matches(
        moved(one.to_photo, sought[kept] * (STRIDE_PX / 2)),
        moved(other.to_photo, ends * (STRIDE_PX / 2)),
        moved(one.to_photo, sought * (STRIDE_PX / 2)),
    )
