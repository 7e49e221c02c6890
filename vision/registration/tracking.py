"""Track corners between two photos that already lie nearly on each other, whatever their light."""

import math

import cv2
import numpy as np

from vision.arrays import Array
from vision.flow import pixel_grid

MIN_LIKENESS = 0.7  # the correlation of a tracked corner's surroundings
WINDOW_PX = 15
CORNERS, EDGE_PX = 300, 4
_WINDOW = pixel_grid((WINDOW_PX, WINDOW_PX)).reshape(-1, 2).T.copy() - WINDOW_PX // 2


def evened(grey: Array) -> Array:
    """A photo less its local brightness and contrast, which change with the light."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    detail = cv2.subtract(smooth, cv2.blur(smooth, (21, 21)), dtype=cv2.CV_32F)
    even = detail / (cv2.blur(np.abs(detail), (21, 21)) + 3)
    return np.asarray(np.clip(even * 40 + 128, 0, 255), np.uint8)


def corners_of(detail: Array) -> Array:
    """Found in the evened detail, so that dull ground gets its share beside a bright skyline."""
    allowed = np.zeros_like(detail)
    allowed[EDGE_PX:-EDGE_PX, EDGE_PX:-EDGE_PX] = 1
    spacing_px = 0.6 * math.sqrt(detail.size / CORNERS)
    found = cv2.goodFeaturesToTrack(detail, CORNERS, 0.02, spacing_px, mask=allowed, blockSize=7)
    return np.empty((0, 2), np.float32) if found is None else found[:, 0]


def tracked(one: Array, other: Array, starts: Array, patches: Array, levels: int) -> tuple[Array, Array]:
    """The starts (n, 2) whose `patches` are found again in the other, and where."""
    ends = followed(one, other, starts, levels)
    found = np.einsum("ij,ij->i", patches, patches_at(other, ends)) > MIN_LIKENESS
    return starts[found], ends[found]


def followed(one: Array, other: Array, starts: Array, levels: int) -> Array:
    if not len(starts):
        return starts
    window, stop = (WINDOW_PX, WINDOW_PX), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)
    return cv2.calcOpticalFlowPyrLK(
        one, other, starts, starts.copy(), winSize=window, maxLevel=levels, criteria=stop
    )[0]


def patches_at(detail: Array, points: Array) -> Array:
    """What surrounds each point, as a row of length 1: the product of two is their correlation."""
    if not len(points):
        return np.empty((0, WINDOW_PX**2), np.float32)
    x, y = (points[:, axis, None] + _WINDOW[axis] for axis in (0, 1))
    rows = cv2.remap(detail, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) - np.float32(128)
    patches: Array = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1)[:, None]
    return patches
