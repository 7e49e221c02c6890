"""Measure a fixed camera's picture against an earlier one, in a few milliseconds.

Homographies are in shares of width and height, and take the earlier picture to the later.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from vision.alignment import Features, align
from vision.arrays import Array, Image
from vision.flow import grey_at, length, moved, pixel_grid, warped
from vision.tracking import evened, patches_at, tracked
from vision.turn_fit import fitted

SIZE = 320, 240  # lengths in pixels are at this size
STATED_SIZE = 640, 480  # and at this one in `apart_px`
CORNERS = 300
# The strongest corners are tracked first. If that share of them lie still, the rest are not tracked.
FIRST_CORNERS, PLENTY_SHARE, STILL_PX = 80, 0.7, 0.4
BANNER_PX = 20  # cameras print the date along the top or the bottom, and that never moves
EDGE_PX = 8
LEAST_TRACKS = 12
LEAST_CELLS = 5  # of 6 x 6
NEAR_PX = 1.0
LEAST_NEAR_SHARE = 0.25  # of the tracks: so many that stayed outweigh any cloud or shadow that went on
CELL_PX = 20
PALE_LEVEL, PALE_OF_BRIGHTEST = 100, 0.65

_PIXELS_FROM_SHARES = np.array([[SIZE[0], 0, -0.5], [0, SIZE[1], -0.5], [0, 0, 1]])
_SHARES_FROM_PIXELS = np.linalg.inv(_PIXELS_FROM_SHARES)
_PROBES = (pixel_grid((5, 5)).reshape(-1, 2) + 0.5) / 5


class Fit(NamedTuple):
    homography: Array
    share: float  # of the earlier picture's corners that bear it out
    starts: Array  # (n, 2), in shares: all the corners that were found
    ends: Array


class Picture:
    def __init__(self, image: Image) -> None:
        self._image = image
        self.grey = grey_at(image, SIZE)

    @cached_property
    def detail(self) -> Array:
        return evened(self.grey)

    @cached_property
    def corners(self) -> Array:
        allowed = np.zeros_like(self.grey)
        allowed[BANNER_PX:-BANNER_PX, EDGE_PX:-EDGE_PX] = 1
        found = cv2.goodFeaturesToTrack(self.detail, CORNERS, 0.03, 8, mask=allowed, blockSize=7)
        return np.empty((0, 2), np.float32) if found is None else found[:, 0]

    @cached_property
    def patches(self) -> Array:
        return patches_at(self.detail, self.corners)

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
        contrasts = np.sort(detail / (light + 10), axis=None)
        return float(contrasts[len(contrasts) * 9 // 10])

    @cached_property
    def paleness(self) -> float:
        """The share of the lower half that is bright, and white or bluish, as snow and fog are."""
        small = cv2.resize(self._image, (80, 60), interpolation=cv2.INTER_NEAREST)
        brightest = np.sort(small[..., 1], axis=None, kind="stable")[small[..., 1].size * 19 // 20]
        red, green, blue = small[30:].transpose(2, 0, 1)
        is_white = (blue > 0.92 * np.maximum(red, green)) & (red > 0.65 * blue)
        return float((is_white & (green > max(PALE_LEVEL, PALE_OF_BRIGHTEST * brightest))).mean())


def apart_px(one: Array, other: Array) -> float:
    """The mean distance, at 640x480, between where two views put the things that the first one shows."""
    return float(length((moved(other @ np.linalg.inv(one), _PROBES) - _PROBES) * STATED_SIZE).mean())


def follow(earlier: Picture, later: Picture, guess: Array) -> Fit | None:
    """Track corners from a guess. None if too few are found, or all in one spot.

    It reaches about 3 pixels. With coarser levels, broad shadows would lead it astray.
    """
    if len(earlier.corners) < LEAST_TRACKS:
        return None
    homography = _PIXELS_FROM_SHARES @ guess @ _SHARES_FROM_PIXELS
    other = warped(later.detail, homography, SIZE)
    starts, ends = _tracks(earlier, other, slice(FIRST_CORNERS))
    sought = min(len(earlier.corners), FIRST_CORNERS)
    if sought < len(earlier.corners) and (length(ends - starts) < STILL_PX).sum() < PLENTY_SHARE * sought:
        more = _tracks(earlier, other, slice(FIRST_CORNERS, None))
        starts, ends, sought = np.vstack([starts, more[0]]), np.vstack([ends, more[1]]), len(earlier.corners)
    agree = length(ends - starts) < NEAR_PX
    if agree.sum() < LEAST_NEAR_SHARE * len(agree) or not _is_enough(starts[agree] / SIZE):
        if not _is_enough(starts / SIZE):
            return None
        agree = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=1.5, maxIters=200)[1].ravel() > 0
    starts, ends = moved(_SHARES_FROM_PIXELS, starts), moved(_SHARES_FROM_PIXELS @ homography, ends)
    whole, agree = fitted(guess, starts, ends, agree)
    return Fit(whole, float(agree.sum() / sought), starts, ends) if _is_enough(starts[agree]) else None


def pooled(fits: Sequence[tuple[Fit, Array]], guess: Array) -> Array:
    """One homography from the tracks of several earlier pictures, each with what lays it on a common one."""
    starts = np.concatenate([moved(to_common, fit.starts) for fit, to_common in fits])
    ends = np.concatenate([fit.ends for fit, _ in fits])
    return fitted(guess, starts, ends, length((moved(guess, starts) - ends) * SIZE) < NEAR_PX)[0]


def search(earlier: Picture, later: Picture) -> Fit | None:
    """With no guess, at some twenty times the cost."""
    if (rough := align(earlier.features, later.features)) is None:
        return None
    first, second = (np.diag([*each.features.size, 1.0]) for each in (earlier, later))
    fit = follow(earlier, later, np.linalg.inv(second) @ rough.second_from_first @ first)
    return fit and (follow(earlier, later, fit.homography) or fit)


def _tracks(earlier: Picture, other: Array, which: slice) -> tuple[Array, Array]:
    starts, ends = tracked(earlier.detail, other, earlier.corners[which], earlier.patches[which], levels=0)
    return starts.astype(float), ends.astype(float)


def _is_enough(points: Array) -> bool:
    return len(points) >= LEAST_TRACKS and len(set((points * 6).astype(int) @ [1, 6])) >= LEAST_CELLS
