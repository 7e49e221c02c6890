"""Turn votes on a coarse grid into a map whose edges are the photo's."""

import cv2
import numpy as np

from vision.arrays import Array, Image, Mask
from vision.geometry import Size
from vision.labels import kernel
from vision.labels.context import links
from vision.labels.features import grid_points, grid_size, isotropic, lab

WORKING_CELLS = 80 * 60
MOST_MAP_PIXELS = 800 * 600  # a larger map is this one, enlarged
COLOUR_SCALES = np.array([8.5, 3.5, 3.5], np.float32)  # shade changes lightness more than hue
REACH = 0.06  # of the photo's side
SPEAKER_STEP = 3
AGREEMENT = 0.5
ROUNDS = 3
GUIDE_RADIUS = 1  # in working cells
GUIDE_NOISE = 3.0  # in CIELAB units


class Edges:
    def __init__(self, image: Image, size: Size) -> None:
        self._size = size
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
        for choice, plane in enumerate(self._agree(votes)):  # one at a time, to bound memory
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

    def _agree(self, votes: Array) -> Array:
        """Mean-field rounds in which nearby cells of one colour draw each other to one class."""
        own = np.stack([cv2.resize(plane, self._grid).ravel() for plane in votes])
        places = isotropic(grid_points(self._grid), self._size).reshape(*self._guide.shape[:2], 2)
        traits = np.dstack([self._guide / COLOUR_SCALES, places / REACH])
        heard = links(traits[::SPEAKER_STEP, ::SPEAKER_STEP].reshape(-1, 5), traits.reshape(-1, 5))
        audience = heard.sum(axis=1)
        agreed = own
        for _ in range(ROUNDS):
            agreed = (
                own + AGREEMENT * (kernel.softmax(kernel.SHARPNESS * agreed) @ heard.T / audience) @ heard
            )
        return agreed.reshape(-1, *self._guide.shape[:2])


def _blur(cells: Array) -> Array:
    flat = cells.reshape(*cells.shape[:2], -1)
    return cv2.blur(flat, (2 * GUIDE_RADIUS + 1,) * 2).reshape(cells.shape)
