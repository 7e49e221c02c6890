"""Measure a fixed camera's picture against an earlier one: by corners if they last, which is quick."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array, Image, size_of
from vision.flow import length, moved, pixel_grid, warped
from vision.network import Network
from vision.registration.features import TAP
from vision.registration.photo import Photo
from vision.registration.tracking import tracked
from vision.registration.turn_fit import fitted

PIXELS = 320 * 240  # lengths in pixels are at this size
STATED_SIZE = 640, 480  # and at this one in `apart_px`
MARGIN = 0.1  # cameras print dates and logos along the top and the bottom, and those never move
# The strongest corners are tracked first. If that share of them lie still, the rest are not tracked.
FIRST_CORNERS, PLENTY_SHARE, STILL_PX = 80, 0.7, 0.4
MIN_TRACKS = 12
MIN_CELLS = 5  # of 6 x 6
NEAR_PX, ERROR_PX = 1.0, 0.12
MIN_NEAR_SHARE = 0.25  # of the tracks: so many that stayed outweigh any cloud or shadow that went on
CELL_PX = 20
PALE_LEVEL, PALE_OF_BRIGHTEST = 100, 0.65
LAYOUT_CELLS = 2.0

_PROBES = (pixel_grid((5, 5)).reshape(-1, 2) + 0.5) / 5


class Fit(NamedTuple):
    homography: Array
    share: float  # of the earlier picture's corners that bear it out
    starts: Array  # (n, 2): all the corners that were found
    ends: Array


class Picture(Photo):
    def __init__(self, image: Image, network: Callable[[], Network]) -> None:
        super().__init__(image, network, pixels=PIXELS, margin=MARGIN)

    @cached_property
    def clearness(self) -> float:
        """Local contrast where it is best. Fog takes it from all of a view; snow leaves trunks and walls."""
        cells = [side // CELL_PX for side in size_of(self.grey)]
        detail, light = (
            cv2.resize(each.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
            for each in (cv2.absdiff(self.grey, cv2.blur(self.grey, (9, 9))), self.grey)
        )
        contrasts = np.sort(detail / (light + 10), axis=None)
        return float(contrasts[len(contrasts) * 9 // 10])

    @cached_property
    def paleness(self) -> float:
        """The share of the lower half that is bright, and white or bluish, as snow and fog are."""
        small = cv2.resize(self.image, (80, 60), interpolation=cv2.INTER_NEAREST)
        brightest = np.sort(small[..., 1], axis=None, kind="stable")[small[..., 1].size * 19 // 20]
        red, green, blue = small[30:].transpose(2, 0, 1)
        is_white = (blue > 0.92 * np.maximum(red, green)) & (red > 0.65 * blue)
        return float((is_white & (green > max(PALE_LEVEL, PALE_OF_BRIGHTEST * brightest))).mean())

    @cached_property
    def layout(self) -> Array:
        """The broad parts of the picture, such as sky over trees. An even crop has next to none."""
        cells = self.canvas().maps[TAP][1:-1, 1:-1]
        cells = cells - cells.mean(axis=(0, 1))
        broad = cv2.GaussianBlur(cells, (0, 0), LAYOUT_CELLS, borderType=cv2.BORDER_REFLECT)
        layout: Array = cv2.resize(broad, (12, 8)) / np.sqrt(np.vecdot(cells, cells).mean() + 1e-6)
        return layout


def layouts_apart(one: Picture, other: Picture) -> float:
    """Two seasons of one view give under 0.2, and most pairs of places more."""
    return float(np.square(one.layout - other.layout).sum(axis=2).mean())


def apart_px(one: Array, other: Array) -> float:
    """The mean distance, at 640x480, between where two views put the things that the first one shows."""
    return float(length((moved(other @ np.linalg.inv(one), _PROBES) - _PROBES) * STATED_SIZE).mean())


def follow(earlier: Picture, later: Picture, guess: Array) -> Fit | None:
    """Track corners from a guess. None if too few are found, or all in one spot.

    It reaches about 3 pixels. With coarser levels, broad shadows would lead it astray.
    """
    if len(earlier.corners) < MIN_TRACKS:
        return None
    other = warped(later.detail, later.to_pixels @ guess @ earlier.from_pixels, size_of(earlier.detail))
    starts, ends = _tracks(earlier, other, slice(FIRST_CORNERS))
    sought = min(len(earlier.corners), FIRST_CORNERS)
    if sought < len(earlier.corners) and (length(ends - starts) < STILL_PX).sum() < PLENTY_SHARE * sought:
        more = _tracks(earlier, other, slice(FIRST_CORNERS, None))
        starts, ends, sought = np.vstack([starts, more[0]]), np.vstack([ends, more[1]]), len(earlier.corners)
    agree, spots = length(ends - starts) < NEAR_PX, moved(earlier.from_pixels, starts)
    if agree.sum() < MIN_NEAR_SHARE * len(agree) or not _is_enough(spots[agree]):
        if not _is_enough(spots):
            return None
        agree = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=1.5, maxIters=200)[1].ravel() > 0
    ends = moved(guess @ earlier.from_pixels, ends)
    whole, agree = _fitted(later, guess, spots, ends, agree)
    return Fit(whole, float(agree.sum() / sought), spots, ends) if _is_enough(spots[agree]) else None


def pooled(later: Picture, fits: Sequence[tuple[Fit, Array]], guess: Array) -> Array:
    """One homography from the tracks of several earlier pictures, each with what lays it on a common one."""
    starts = np.concatenate([moved(to_common, fit.starts) for fit, to_common in fits])
    ends = np.concatenate([fit.ends for fit, _ in fits])
    agree = length(moved(later.to_pixels @ guess, starts) - moved(later.to_pixels, ends)) < NEAR_PX
    return _fitted(later, guess, starts, ends, agree)[0]


def _fitted(later: Picture, guess: Array, starts: Array, ends: Array, agree: Array) -> tuple[Array, Array]:
    error = ERROR_PX / size_of(later.image)[0]
    return fitted(guess, starts, ends, agree, (later.aspect, later.aspect), error, is_fixed=True)


def _tracks(earlier: Picture, other: Array, which: slice) -> tuple[Array, Array]:
    starts, ends = tracked(earlier.detail, other, earlier.corners[which], earlier.patches[which], levels=0)
    return starts.astype(float), ends.astype(float)


def _is_enough(points: Array) -> bool:
    return len(points) >= MIN_TRACKS and len(set((points * 6).astype(int) @ [1, 6])) >= MIN_CELLS
