"""Measure a fixed camera's picture against an earlier one, in a few milliseconds.

Homographies are in shares of width and height, and take the earlier picture to the later.
"""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from vision.alignment import LEAST_LIKENESS, Features, align, followed, levelled, likeness, moved, warped
from vision.arrays import Array, Image
from vision.flow import length, pixel_grid

SIZE = 320, 240  # lengths here are at this size, but for `apart_px`
STATED_SIZE = 640, 480
CORNERS = 160
BANNER_PX = 20  # cameras print the date along the top or the bottom, and that never moves
EDGE_PX = 8
LEAST_TRACKS = 12
LEAST_CELLS = 5  # of 6 x 6
NEAR_PX = 1.0
FIT_PX = 0.4
LEAST_NEAR_SHARE = 0.25  # of the tracks: so many that stayed outweigh any cloud or shadow that went on
CELL_PX = 20

_PIXELS_FROM_SHARES = np.array([[SIZE[0], 0, -0.5], [0, SIZE[1], -0.5], [0, 0, 1]])
_SHARES_FROM_PIXELS = np.linalg.inv(_PIXELS_FROM_SHARES)
_HALF = SIZE[0] / 2
_PIXELS_FROM_CENTRED = np.array([[_HALF, 0, _HALF], [0, _HALF, SIZE[1] / 2], [0, 0, 1]])
_PROBES = (pixel_grid((5, 5)).reshape(-1, 2) + 0.5) / 5
# Slides and roll are free. Zoom, stretch and perspective must earn their place, as half a view may be sky.
_RIDGE = np.diag([1e-6, 1e-6, 1e-6, 0.5, 0.5, 0.5, 0.2, 0.2])


class Fit(NamedTuple):
    homography: Array
    share: float  # of the earlier picture's corners that bear it out


class Picture:
    def __init__(self, image: Image) -> None:
        self._image = image
        self.grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), SIZE, interpolation=cv2.INTER_AREA)

    @cached_property
    def detail(self) -> Array:
        return levelled(self.grey)

    @cached_property
    def corners(self) -> Array:
        allowed = np.zeros_like(self.grey)
        allowed[BANNER_PX:-BANNER_PX, EDGE_PX:-EDGE_PX] = 1
        found = cv2.goodFeaturesToTrack(self.detail, CORNERS, 0.03, 11, mask=allowed, blockSize=7)
        return np.empty((0, 2), np.float32) if found is None else found[:, 0]

    @cached_property
    def features(self) -> Features:
        return Features(self._image)

    @cached_property
    def clearness(self) -> float:
        """Local contrast where it is best. Fog takes it from all of a view; snow leaves trunks and walls."""
        grey = self.grey[BANNER_PX:-BANNER_PX]
        cells = grey.shape[1] // CELL_PX, grey.shape[0] // CELL_PX
        detail, light = (
            cv2.resize(each.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
            for each in (cv2.absdiff(grey, cv2.blur(grey, (9, 9))), grey)
        )
        return float(np.percentile(detail / (light + 10), 90))


def apart_px(one: Array, other: Array) -> float:
    """The mean distance, at 640x480, between where two views put the things that the first one shows."""
    return float(length((moved(other @ np.linalg.inv(one), _PROBES) - _PROBES) * STATED_SIZE).mean())


def follow(earlier: Picture, later: Picture, guess: Array, levels: int = 0) -> Fit | None:
    """Track corners from a guess. None if too few are found, or all in one spot.

    With no coarser levels it reaches about 3 pixels, and broad shadows cannot lead it astray.
    """
    homography, starts, one = (
        _PIXELS_FROM_SHARES @ guess @ _SHARES_FROM_PIXELS,
        earlier.corners,
        earlier.detail,
    )
    if len(starts) < LEAST_TRACKS:
        return None
    other = warped(later.detail, homography, SIZE)
    ends = followed(one, other, starts, levels)
    found = likeness(one, other, starts, ends) > LEAST_LIKENESS
    starts, ends = starts[found].astype(float), ends[found].astype(float)
    agree = length(ends - starts) < NEAR_PX
    if agree.sum() < LEAST_NEAR_SHARE * len(agree) or not _is_enough(starts[agree]):
        if not _is_enough(starts):
            return None
        agree = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=1.5, maxIters=200)[1].ravel() > 0
    correction, agree = _fitted(starts, ends, agree)
    if not _is_enough(starts[agree]):
        return None
    whole = _SHARES_FROM_PIXELS @ homography @ correction @ _PIXELS_FROM_SHARES
    return Fit(whole / whole[2, 2], float(agree.sum() / len(found)))


def search(earlier: Picture, later: Picture) -> Fit | None:
    """With no guess, at some twenty times the cost."""
    if (rough := align(earlier.features, later.features)) is None:
        return None
    first, second = (np.diag([*each.features.size, 1.0]) for each in (earlier, later))
    fit = follow(earlier, later, np.linalg.inv(second) @ rough.second_from_first @ first)
    return fit and (follow(earlier, later, fit.homography) or fit)


def _is_enough(points: Array) -> bool:
    return len(points) >= LEAST_TRACKS and len(set((points / SIZE * 6).astype(int) @ [1, 6])) >= LEAST_CELLS


def _fitted(starts: Array, ends: Array, agree: Array) -> tuple[Array, Array]:
    """The homography, near the identity, of the tracks that agree; and all the tracks that it fits."""
    (x, y), (to_x, to_y) = (moved(np.linalg.inv(_PIXELS_FROM_CENTRED), each).T for each in (starts, ends))
    one, none = np.ones_like(x), np.zeros_like(x)
    terms = np.array(
        [[one, none, -y, x, x, y, x * to_x, y * to_x], [none, one, x, y, -y, x, x * to_y, y * to_y]]
    ).transpose(2, 0, 1)
    flow_px, weights = ends - starts, agree.astype(float)
    for _ in range(6):
        weighted = (terms * weights[:, None, None]).reshape(-1, 8).T
        amounts = np.linalg.solve(weighted @ terms.reshape(-1, 8) + _RIDGE, weighted @ flow_px.ravel())
        misfit_px = length(terms @ amounts - flow_px)
        weights = (misfit_px < NEAR_PX) / (1 + (2 * misfit_px / FIT_PX) ** 2)
    right, down, roll, zoom, stretch, shear, pan, tilt = amounts / _HALF
    centred = [
        [1 + zoom + stretch, shear - roll, right],
        [shear + roll, 1 + zoom - stretch, down],
        [-pan, -tilt, 1],
    ]
    return _PIXELS_FROM_CENTRED @ centred @ np.linalg.inv(_PIXELS_FROM_CENTRED), misfit_px < FIT_PX
