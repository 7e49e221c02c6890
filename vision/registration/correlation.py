"""Cross-correlate two maps of cells over shift and scale."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vision.arrays import Array

STEP_CELLS = 0.5  # between the shifts that are tried
SPREAD_CELLS = 0.5  # how far a cell may lie from where a shift puts it
# Far shifts and scales are many and rare, so each must clear a higher bar. In deviations:
COST_OF_SCALE = 2.0  # for each e-fold
COST_OF_SHIFT = 1.0, 2.0  # for a whole width, and a whole height


class Peak(NamedTuple):
    """It puts the first map's cell p at `scale * p + shift` in the second, each counted from its middle."""

    strength: float  # its height over the median, in robust deviations, less its costs
    scale: float
    shift: tuple[float, float]

    @property
    def matrix(self) -> Array:
        return np.array([[self.scale, 0, self.shift[0]], [0, self.scale, self.shift[1]], [0, 0, 1]])


def correlate(first: Array, second: Array, scales: Sequence[float]) -> Peak:
    """Of two maps (rows, columns, channels).

    The products of all pairs of cells are summed along each shift. That is separable, so a scale costs two
    small matrix products where an FFT would need one transform for each channel.
    """
    (rows, columns, channels), (other_rows, other_columns, _) = first.shape, second.shape
    pairs = first.reshape(-1, channels) @ second.reshape(-1, channels).T
    products = (
        pairs.reshape(rows, columns, other_rows, other_columns)
        .transpose(0, 2, 1, 3)
        .reshape(rows * other_rows, -1)
    )
    # What two whole rows share is sky, horizon and ground, and any two views have those.
    products -= products.mean(axis=1, keepdims=True)
    axes = [(_sums(columns, other_columns, scale, 0), _sums(rows, other_rows, scale, 1)) for scale in scales]
    # One large product is twice as quick as one for each scale.
    summed = np.concatenate([down.weights for _, down in axes]) @ products
    parts = np.split(summed, np.cumsum([len(down.shifts) for _, down in axes])[:-1])
    surfaces = [part @ across.weights.T for part, (across, _) in zip(parts, axes, strict=True)]
    sample = np.concatenate([each.ravel()[::3] for each in surfaces])
    middle = _median(sample)
    deviation = 1.4826 * _median(abs(sample - middle)) + 1e-6
    tops = []
    for number, (scale, (across, down)) in enumerate(zip(scales, axes, strict=True)):
        heights = (surfaces[number] - middle) / deviation - down.costs[:, None] - across.costs
        at = int(heights.argmax())
        tops.append((float(heights.flat[at]) - COST_OF_SCALE * abs(math.log(scale)), number, at))
    strength, number, at = max(tops)
    surface, (across, down) = surfaces[number], axes[number]
    row, column = divmod(at, surface.shape[1])
    shift = _top(across.shifts, surface[row], column), _top(down.shifts, surface[:, column], row)
    return Peak(strength, scales[number], shift)


def _top(shifts: Array, heights: Array, at: int) -> float:
    """Between the steps, by a parabola."""
    if not 0 < at < len(shifts) - 1:
        return float(shifts[at])
    before, top, after = heights[at - 1 : at + 2].tolist()
    offset = (after - before) / (2 * max(2 * top - before - after, 1e-9))
    return float(shifts[at] + STEP_CELLS * min(max(offset, -0.5), 0.5))


class _Sums(NamedTuple):
    shifts: Array  # (n,): all that keep half of the shorter map on the other
    costs: Array  # (n,)
    weights: Array  # (n, pairs of cells), over the root of the overlap, so that chance is the same for all


@lru_cache(64)
def _sums(count: int, other_count: int, scale: float, axis: int) -> _Sums:
    """Along one axis."""
    here, there = (np.arange(each) - (each - 1) / 2 for each in (count, other_count))
    longest = max(count * scale, other_count)
    shifts = np.arange(-(steps := int(longest / 2 / STEP_CELLS)), steps + 1) * STEP_CELLS
    misses = (there - scale * here[:, None]).ravel() - shifts[:, None]
    weights = np.exp(-0.5 * (misses / SPREAD_CELLS) ** 2) * (abs(misses) < 4 * SPREAD_CELLS)
    weights /= np.sqrt(weights.sum(axis=1, keepdims=True))
    costs = COST_OF_SHIFT[axis] * abs(shifts) / longest
    return _Sums(shifts, costs.astype(np.float32), weights.astype(np.float32))


def _median(values: Array) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
