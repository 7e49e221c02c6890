"""Let each small cell of a photo side with the nearby cells of its own colour."""

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.geometry import Size
from vision.labels import kernel
from vision.labels.features import grid_size, lab_planes

CELLS = 160 * 120
MOST_VOTES = 12 * CELLS  # with more classes than that in one photo, cells grow, to bound memory
REACHES = (2, 5, 10)  # in cells, in each of eight directions
CONTRAST_SHARE = 0.3  # of a cell's mean difference from its neighbours, at which it heeds one less
LEAST_CONTRAST = 0.3  # in CIELAB units
PULL = 0.7
ROUNDS = 4
SHARPENING = 0.5


def settle(image: Image, votes: Array) -> Array:
    """Coarse votes (choices, rows, columns) on a finer grid, after some mean-field rounds."""
    grid = grid_size(votes.shape[:0:-1], min(CELLS, MOST_VOTES // len(votes)))
    colours = lab_planes(cv2.resize(image, grid, interpolation=cv2.INTER_AREA))
    contrast = np.stack([np.sqrt(np.square(each - colours).sum(axis=0)) for each in _around(colours)])
    contrast /= -(CONTRAST_SHARE * contrast.mean(axis=0) + LEAST_CONTRAST)
    heed = PULL * kernel.softmax(contrast)
    votes = np.maximum(votes - votes.max(axis=0), -1)  # a deeper drop would ring when sharpened
    settled = own = np.stack([_enlarged(plane, grid) for plane in votes])
    for _ in range(ROUNDS):
        heard = _around(kernel.softmax(kernel.SHARPNESS * settled))
        settled = own.copy()
        for weight, shares in zip(heed, heard, strict=True):
            settled += weight * shares
    return settled


def _enlarged(plane: Array, grid: Size) -> Array:
    """Sharpened first: the network's cells are wider than a vote's, which flattens thin things."""
    detail = plane - cv2.GaussianBlur(plane, (0, 0), 1)
    enlarged: Array = cv2.resize(plane + SHARPENING * detail, grid, interpolation=cv2.INTER_CUBIC)
    return enlarged


def _around(planes: Array) -> list[Array]:
    """The planes as each neighbour has them."""
    edge, (_, rows, columns) = max(REACHES), planes.shape
    padded = np.pad(planes, ((0, 0), (edge, edge), (edge, edge)), "edge")
    steps = [(y * reach, x * reach) for reach in REACHES for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    return [padded[:, edge + y : edge + y + rows, edge + x : edge + x + columns] for y, x in steps]
