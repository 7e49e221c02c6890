"""Turn votes on a coarse grid into a map whose edges are the photo's."""

import cv2
import numpy as np

from vision.arrays import Array, Image, Mask
from vision.geometry import Size
from vision.labels.features import grid_size, lab

WORKING_CELLS = 160 * 120
MOST_MAP_PIXELS = 800 * 600  # a larger map is this one, enlarged
GUIDE_RADIUS = 1  # in working cells
GUIDE_NOISE = 4.0  # in CIELAB units


class Edges:
    def __init__(self, image: Image, size: Size) -> None:
        self._grid = grid_size(size, WORKING_CELLS)
        fine = size if size[0] * size[1] <= MOST_MAP_PIXELS else grid_size(size, MOST_MAP_PIXELS)
        self._fine_guide = lab(np.asarray(cv2.resize(image, fine, interpolation=cv2.INTER_AREA), np.uint8))
        self._guide = cv2.resize(self._fine_guide, self._grid, interpolation=cv2.INTER_AREA)
        self._mean = _blur(self._guide)
        products = self._guide[..., None] * self._guide[..., None, :]
        spread = _blur(products) - self._mean[..., None] * self._mean[..., None, :]
        self._inverse = np.linalg.inv(spread + GUIDE_NOISE**2 * np.eye(3, dtype=np.float32))

    def winners(self, votes: Array) -> Mask:
        """Which of the votes (choices, rows, columns) is highest at each pixel."""
        best = np.full(self._fine_guide.shape[:2], -np.inf, np.float32)
        winners = np.zeros(best.shape, np.uint8)
        for choice, plane in enumerate(votes):  # one at a time, to bound memory
            snapped = self.snap(plane)
            winners[snapped > best] = choice
            np.maximum(best, snapped, out=best)
        return winners

    def snap(self, plane: Array) -> Array:
        """The fast guided filter: fit the plane to the colours nearby, then apply that fit to each pixel."""
        plane = cv2.resize(plane, self._grid)
        mean = _blur(plane)
        shared = _blur(self._guide * plane[..., None]) - self._mean * mean[..., None]
        slope = (self._inverse @ shared[..., None])[..., 0]
        fine = self._fine_guide.shape[1::-1]
        snapped: Array = cv2.resize(_blur(mean - np.vecdot(slope, self._mean)), fine)
        snapped += np.einsum("yxc,yxc->yx", cv2.resize(_blur(slope), fine), self._fine_guide)
        return snapped


def _blur(cells: Array) -> Array:
    flat = cells.reshape(*cells.shape[:2], -1)
    return cv2.blur(flat, (2 * GUIDE_RADIUS + 1,) * 2).reshape(cells.shape)
