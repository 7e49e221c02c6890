"""The date bars and logos that a camera prints along the top and the bottom of its photos."""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.arrays import Array, Image

SIZE = 640, 480  # lengths are at this size
BAND_PX, WORD_PX, CLEARANCE_PX = 72, (41, 7), 6
MIN_PHOTOS = 3
MIN_BAR_SHARE = 0.6
STROKE_STEP, BAR_RANGE = 16, 3  # in grey levels
MIN_STROKE_SHARE = 0.08  # of a word's pixels
OVER_SCENE = 1.6  # times what the middle of the picture reaches


def printed_rows(images: Sequence[Image]) -> tuple[float, float]:
    """The shares of the height, at the top and at the bottom, that have print on them."""
    if len(images) < MIN_PHOTOS:
        return 0.0, 0.0
    greens = np.array([cv2.resize(each[..., 1], SIZE, interpolation=cv2.INTER_AREA) for each in images])
    kinds = _has_letters(greens.astype(np.int16)), _is_bar(greens)
    return max(_reach(rows) for rows in kinds), max(_reach(rows[::-1]) for rows in kinds)


def _has_letters(greens: Array) -> Array:
    """Letters keep their strokes while the light changes, even on a bar that the sky shines through."""
    steps = np.diff(greens, axis=2)
    weakest = np.maximum(steps.min(axis=0), -steps.max(axis=0))
    strokes = (weakest > STROKE_STEP) & (2 * weakest > abs(steps).max(axis=0))
    rows = cv2.blur(strokes.astype(np.float32), WORD_PX).max(axis=1)
    return np.asarray(rows > max(MIN_STROKE_SHARE, OVER_SCENE * np.quantile(rows[BAND_PX:-BAND_PX], 0.9)))


def _is_bar(greens: Array) -> Array:
    """Rows that are mostly of one shade, the same in every photo."""
    shades = np.median(greens[0], axis=1, keepdims=True)
    return np.asarray((abs(greens - shades) <= BAR_RANGE).all(axis=0).mean(axis=1) > MIN_BAR_SHARE)


def _reach(is_print: Array) -> float:
    """What goes on into the picture is part of the view, such as a fence or a burnt-out sky."""
    rows = np.flatnonzero(is_print[: BAND_PX + CLEARANCE_PX])
    return float(rows[-1] + CLEARANCE_PX) / SIZE[1] if len(rows) and rows[-1] < BAND_PX else 0.0
