"""Describe points of a photo. A point is x and y as shares of the photo's size, whatever its roll."""

import math
from functools import lru_cache

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.geometry import Size
from vision.level import Levelled
from vision.network import TAPS
from vision.sight import Sight

TAP_WEIGHTS = {"blocks.2.2": 0.8, "blocks.4.1": 1.0, "blocks.5.2": 1.4}
COLOUR_PX = 4
COLOUR_WEIGHT = 0.1
FINE_CELLS = 40 * 30
LAB_FROM_BYTES = np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]], np.float32)


def grid_size(size: Size, cells: int) -> Size:
    """Columns and rows of about so many square cells on a photo of this size."""
    columns = min(max(1, round(math.sqrt(cells * size[0] / size[1]))), cells)
    return columns, max(1, round(cells / columns))


@lru_cache(4)
def grid_points(grid: Size) -> Array:
    """The middle of each cell (cells, 2), row by row."""
    rows, columns = np.indices(grid[::-1]).reshape(2, -1)
    points = np.asarray((np.column_stack([columns, rows]) + 0.5) / grid, np.float32)
    points.flags.writeable = False  # callers share it
    return points


def lab(image: Image) -> Array:
    """CIELAB, which measures colour differences roughly as eyes do. Lightness runs from 0 to 100."""
    return cv2.transform(cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32), LAB_FROM_BYTES)


def lab_planes(image: Array) -> Array:
    """As `lab`, with channels first: arithmetic along a last axis of three is several times as slow."""
    return np.ascontiguousarray(np.moveaxis(lab(image), 2, 0))


def colours(levelled: Levelled, points: Array) -> Array:
    """The mean colour (points, 3) around each point."""
    small: Array = levelled.canvas
    while len(small) * COLOUR_PX > len(levelled.canvas):  # OpenCV has vector instructions for halving only
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return _interpolate(lab(small), on_canvas(levelled, points) / COLOUR_PX)


def describe(sight: Sight, points: Array, colour: Array) -> Array:
    """A feature (points, channels) for each point, given its colour."""
    at = on_canvas(sight.levelled, points)
    parts = []
    for tap, weight in TAP_WEIGHTS.items():
        cells = sight.maps[tap]
        # Scaled before they are mixed, or a cell that responds strongly would spill over its neighbours.
        cells = cells * (weight / (np.sqrt(np.vecdot(cells, cells))[..., None] + 1e-6))
        parts.append(_interpolate(cells, at / TAPS[tap]))
    return np.hstack([*parts, colour_code(colour)])


def colour_code(colour: Array) -> Array:
    """A feature's last three channels. Faint tints tell as much as strong ones, so hue is squeezed."""
    return np.hstack(
        [COLOUR_WEIGHT * (colour[:, :1] - 50) / 20, COLOUR_WEIGHT * np.arcsinh(colour[:, 1:] / 6)]
    )


def elevations_deg(levelled: Levelled, points: Array) -> Array:
    """Degrees above the horizon; NaN where the horizon is unknown."""
    found = levelled.pose.elevation_deg(points * levelled.photo_size, levelled.photo_size)
    return np.full(len(points), np.nan, np.float32) if found is None else found.astype(np.float32)


def on_canvas(levelled: Levelled, points: Array) -> Array:
    warp = cv2.invertAffineTransform(levelled.photo_from_canvas)
    return np.asarray(points @ warp[:, :2].T + warp[:, 2], np.float32)


def _interpolate(cells: Array, at: Array) -> Array:
    """Read a map (rows, columns, channels) at x and y counted in cells from its corner.

    A network's cell is taken to describe the square that it stands for. Its receptive field is
    centred on that square's corner, but reading it there labels measurably worse.
    """
    rows, columns, channels = cells.shape
    corners, weights = _corners(at.tobytes(), rows, columns)
    mixed: Array = weights @ cells.reshape(-1, channels).take(corners, axis=0)
    return mixed[:, 0]


@lru_cache(8)  # a level or a fixed camera reads each map at the same points in every frame
def _corners(points: bytes, rows: int, columns: int) -> tuple[Array, Array]:
    """The four cells (points, 4) around each point, and their weights (points, 1, 4)."""
    last = np.array([columns - 1, rows - 1], np.float32)
    at = np.clip(np.frombuffer(points, np.float32).reshape(-1, 2) - 0.5, 0, last)
    before = np.floor(at)
    x, y = np.array([before, np.minimum(before + 1, last)], np.intp).T
    along_x, along_y = np.array([1 - (at - before), at - before]).T
    corners = (y[:, :, None] * columns + x[:, None]).reshape(-1, 4)
    return corners, (along_y[:, :, None] * along_x[:, None]).reshape(-1, 1, 4)
