"""Turn votes on a coarse grid into a map whose edges are the photo's."""

import cv2
import numpy as np

from vision.arrays import Array, Image, Mask
from vision.geometry import Size
from vision.labels.features import grid_size, lab_planes

WORKING_CELLS = 160 * 120
MOST_MAP_PIXELS = 800 * 600  # a larger map is this one, enlarged
GUIDE_RADIUS = 1  # in working cells
GUIDE_NOISE = 4.0  # in CIELAB units


class Edges:
    def __init__(self, image: Image, size: Size) -> None:
        self._grid = grid_size(size, WORKING_CELLS)
        fine = size if size[0] * size[1] <= MOST_MAP_PIXELS else grid_size(size, MOST_MAP_PIXELS)
        self.image = np.asarray(cv2.resize(image, fine, interpolation=cv2.INTER_AREA), np.uint8)
        self._fine_guide = lab_planes(self.image)
        self._guide = np.stack(
            [cv2.resize(it, self._grid, interpolation=cv2.INTER_AREA) for it in self._fine_guide]
        )
        self._mean = _blur(self._guide)
        spread = _blur(self._guide[:, None] * self._guide) - self._mean[:, None] * self._mean
        self._inverse = _inverted(spread + GUIDE_NOISE**2 * np.eye(3, dtype=np.float32)[..., None, None])

    def winners(self, votes: Array) -> Mask:
        """Which of the votes (choices, rows, columns) is highest at each pixel."""
        best = np.full(self.image.shape[:2], -np.inf, np.float32)
        winners = np.zeros(best.shape, np.uint8)
        for choice, plane in enumerate(votes):  # one at a time, to bound memory
            snapped = self.snap(plane)
            np.maximum(winners, (snapped > best) * np.uint8(choice), out=winners)
            np.maximum(best, snapped, out=best)
        return winners

    def snap(self, plane: Array) -> Array:
        """The fast guided filter: fit the plane to the colours nearby, then apply that fit to each pixel."""
        plane = cv2.resize(plane, self._grid)
        mean = _blur(plane)
        slope = (self._inverse * (_blur(self._guide * plane) - self._mean * mean)).sum(axis=1)
        fine = self.image.shape[1::-1]
        snapped: Array = cv2.resize(_blur(mean - (slope * self._mean).sum(axis=0)), fine)
        for channel, guide in zip(_blur(slope), self._fine_guide, strict=True):
            cv2.accumulateProduct(cv2.resize(channel, fine), guide, snapped)
        return snapped


def _inverted(matrices: Array) -> Array:
    """Of symmetric matrices (3, 3, rows, columns), by cofactors."""
    first, second, third = matrices.astype(np.float64)
    cofactors = np.stack(
        [np.cross(*pair, axis=0) for pair in ((second, third), (third, first), (first, second))]
    )
    inverse: Array = (cofactors / (first * cofactors[0]).sum(axis=0)).astype(np.float32)
    return inverse


def _blur(planes: Array) -> Array:
    window = (2 * GUIDE_RADIUS + 1,) * 2
    return np.reshape([cv2.blur(it, window) for it in planes.reshape(-1, *planes.shape[-2:])], planes.shape)
