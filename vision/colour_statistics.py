"""The colour statistics of a region, exactly, from histograms of its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array, Image

_LEVELS = np.arange(256)
_ONE_AND_LEVEL = np.column_stack([np.ones(256), _LEVELS])
_EXACT_COUNT = 1 << 24  # OpenCV returns counts as float32


@dataclass(frozen=True, eq=False)
class ColourStatistics:
    """Each by red, green and blue."""

    means: Array
    deviations: Array  # of the population
    quantiles: Array  # (3, shares), interpolated linearly
    correlations: Array  # of each with the next, and blue with red; NaN if either is constant


def colour_statistics(image: Image, inside: Array, shares: Array) -> ColourStatistics | None:
    """`inside` is boolean, of the image's size. None if it is empty."""
    mask = np.ascontiguousarray(inside).view(np.uint8)
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return None
    counts, products = np.zeros((3, 256)), np.zeros(3)
    for row in range(top, top + height, rows := _EXACT_COUNT // width):
        box = np.s_[row : min(row + rows, top + height), left : left + width]
        part, within = image[box], mask[box]
        for band in range(3):
            joint = cv2.calcHist([part], [band, (band + 1) % 3], within, [256] * 2, [0, 256] * 2).astype(
                float
            )
            sums = joint @ _ONE_AND_LEVEL
            counts[band] += sums[:, 0]
            products[band] += _LEVELS @ sums[:, 1]
    total = counts[0].sum()
    means = counts @ _LEVELS / total
    centred = _LEVELS - means[:, None]
    deviations = np.sqrt((counts * centred**2).sum(axis=1) / total)
    covariances = products / total - means * np.roll(means, -1)
    spread = deviations * np.roll(deviations, -1)
    correlations = np.divide(covariances, spread, out=np.full(3, np.nan), where=spread > 0)
    return ColourStatistics(
        means, deviations, np.array([_quantiles(it, shares) for it in counts]), correlations
    )


def brightness(image: Image, border_px: int) -> float:
    """The mean of R + G + B within a border, where the picture is large enough to have one."""
    inner = image[border_px:-border_px, border_px:-border_px]
    inner = inner if inner.size else image
    return float(sum(cv2.sumElems(inner)) / (inner.shape[0] * inner.shape[1]))


def _quantiles(counts: Array, shares: Array) -> Array:
    up_to = counts.cumsum()
    ranks = (up_to[-1] - 1) * shares
    low, high = (np.searchsorted(up_to, rank, "right") for rank in (np.floor(ranks), np.ceil(ranks)))
    between: Array = low + (high - low) * (ranks % 1)
    return between
