"""A photo's 32x32 patches, row by row: their colours, their side of the horizon, their annotation."""

from itertools import pairwise

import numpy as np

from vision.arrays import UNKNOWN, Array, Mask
from vision.paper.glance import Glance

PATCH_PX = 32
BINS_PER_CHANNEL = 20
COLOUR_BINS = 3 * BINS_PER_CHANNEL
ZONES = 4
ABOVE, ON, BELOW, NO_POSE = range(ZONES)


def grid_of(working: Array) -> tuple[int, int]:
    """Rows and columns."""
    return working.shape[0] // PATCH_PX, working.shape[1] // PATCH_PX


def count_rows(values: Array, bins: int) -> Array:
    """How often each value occurs in each row."""
    cells = values + bins * np.arange(len(values))[:, None]
    return np.bincount(cells.ravel(), minlength=len(values) * bins).reshape(-1, bins).astype(np.uint16)


def colour_counts(glance: Glance) -> Array:
    """(patches, 60): a histogram of red, then of green, then of blue."""
    rows, columns = grid_of(glance.working)
    bins = glance.working.astype(np.uint16) * BINS_PER_CHANNEL // 256
    channels = bins.reshape(rows, PATCH_PX, columns, PATCH_PX, 3).transpose(0, 2, 4, 1, 3)
    return count_rows(channels.reshape(-1, PATCH_PX**2), BINS_PER_CHANNEL).reshape(-1, COLOUR_BINS)


def zones_of(glance: Glance) -> Array:
    """ABOVE or BELOW where all four corners are, else ON."""
    (rows, columns), (width, height) = grid_of(glance.working), glance.size
    points = np.stack(np.meshgrid(np.linspace(0, width, columns + 1), np.linspace(0, height, rows + 1)), -1)
    if (elevation := glance.pose.elevation_deg(points, glance.size)) is None:
        return np.full(rows * columns, NO_POSE, np.uint8)
    corners = np.lib.stride_tricks.sliding_window_view(elevation, (2, 2)).reshape(-1, 4)
    return np.select([corners.min(axis=1) > 0, corners.max(axis=1) < 0], [ABOVE, BELOW], ON).astype(np.uint8)


def class_counts(glance: Glance, mask: Mask) -> Array:
    """(patches, classes): annotated pixels, counted at the mask's own size so that no dab is lost."""
    rows, columns = map(_spans, mask.shape, grid_of(glance.working))
    counts = np.array(
        [
            np.bincount(mask[down, across].ravel(), minlength=UNKNOWN + 1)
            for down in rows
            for across in columns
        ]
    )[:, :UNKNOWN]
    return counts[:, : np.flatnonzero(counts.any(axis=0)).max(initial=0) + 1].astype(np.uint32)


def _spans(length: int, parts: int) -> list[slice]:
    edges = (length * np.arange(parts + 1) // parts).tolist()
    return [slice(start, max(end, start + 1)) for start, end in pairwise(edges)]
