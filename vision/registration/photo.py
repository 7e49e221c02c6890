"""One photo, with what registration computes from it and can use again."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Array, Image, size_of, unit
from vision.flow import moved, pixel_grid, warped
from vision.geometry import Pose, Size
from vision.level import turn_deg
from vision.network import Network
from vision.registration.features import FINE_TAP, STRIDE_PX, TAP, whitened
from vision.registration.tracking import corners_of, evened, patches_at

CANVAS_PIXELS = 130_000
TRACKING_PIXELS = 640 * 480
MIN_SIDE_PX = 4 * STRIDE_PX
MIN_CONTRAST = 4  # in grey levels
MAX_ASPECT = 12  # a thinner photo is stretched, so that no canvas is huge


@dataclass(frozen=True, eq=False)
class Canvas:
    """A photo as the network saw it: turned, scaled or warped."""

    to_photo: Array  # (3, 3), from the canvas's pixels, whose centres are on whole numbers
    maps: dict[str, Array]
    shown: Array  # (rows, columns) of the fine map: where the photo has detail, less the canvas's edge

    @property
    def size(self) -> Size:
        rows, columns = self.maps[TAP].shape[:2]
        return columns * STRIDE_PX, rows * STRIDE_PX

    @cached_property
    def _coarse(self) -> Array:
        return whitened(self.maps[TAP], self.shown[::2, ::2])

    @property
    def cells(self) -> Array:
        """The network sees where its input ends, so the outermost cells are left out."""
        return self._coarse[1:-1, 1:-1]

    @cached_property
    def mean_feature(self) -> Array:
        """It stands for the light and the materials."""
        return unit(self.maps[TAP].mean(axis=(0, 1)))

    @property
    def photo_from_cells(self) -> Array:
        """From positions in `cells`, counted from their middle."""
        x, y = np.subtract(self.size, STRIDE_PX) / 2
        matrix: Array = self.to_photo @ np.array([[STRIDE_PX, 0, x], [0, STRIDE_PX, y], [0, 0, 1]])
        return matrix

    @cached_property
    def fine_cells(self) -> Array:
        """At half the stride, with the coarse features beside the fine."""
        doubled = cv2.warpAffine(self._coarse, np.array([[2.0, 0, 0], [0, 2, 0]]), size_of(self.shown))
        return np.dstack([whitened(self.maps[FINE_TAP], self.shown), doubled])


class Photo:
    """Keep it, to register many photos with this one. The network is loaded only if it is needed.

    `margin` is the share of the height, at the top and at the bottom, that takes no part.
    """

    def __init__(
        self,
        image: Image,
        network: Callable[[], Network],
        pose: Pose | None = None,
        pixels: int = TRACKING_PIXELS,
        margin: float = 0.0,
    ) -> None:
        self.size, self._network = size_of(image), network
        self._roll_deg = turn_deg(pose) if pose else 0.0
        self.aspect = min(max(self.size[0] / self.size[1], 1 / MAX_ASPECT), MAX_ASPECT)
        width = math.sqrt(min(pixels, image.size / 3) * self.aspect)
        size = [max(MIN_SIDE_PX, round(side)) for side in (width, width / self.aspect)]
        top = round(size[1] * margin)
        self.image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)[top : size[1] - top]
        self.to_pixels = np.array([[size[0], 0, -0.5], [0, size[1], -0.5 - top], [0, 0, 1]])
        self.from_pixels = np.linalg.inv(self.to_pixels)
        self._canvases: dict[tuple[float, float], Canvas] = {}

    def shows(self, points: Array) -> Array:
        size = np.array(size_of(self.image))
        inside: Array = (abs(moved(self.to_pixels, points) + 0.5 - size / 2) < size / 2).all(axis=-1)
        return inside

    def canvas(self, scale: float = 1.0, roll_deg: float = 0.0) -> Canvas:
        """Upright as far as the pose tells, and then rolled."""
        if (scale, roll_deg) not in self._canvases:
            size = np.array(size_of(self.image))
            zoom, turn = scale * math.sqrt(CANVAS_PIXELS / size.prod()), self._roll_deg + roll_deg
            onto = np.vstack([cv2.getRotationMatrix2D((size - 1) / 2, -turn, zoom), [0, 0, 1]])
            sides = np.maximum(np.rint(abs(onto[:2, :2]) @ size / STRIDE_PX) * STRIDE_PX, MIN_SIDE_PX)
            onto[:2, 2] += (sides - size) / 2
            to_photo = self.from_pixels @ np.linalg.inv(onto)
            self._canvases[scale, roll_deg] = self.drawn(to_photo, (int(sides[0]), int(sides[1])))
        return self._canvases[scale, roll_deg]

    def drawn(self, to_photo: Array, size: Size) -> Canvas:
        """What the photo does not reach is mirrored in, as a bare edge would be the strongest feature."""
        middle = moved(self.to_pixels @ to_photo, np.divide(size, 2) + np.array([[0, 0], [1, 0], [0, 1]]))
        step = math.sqrt(abs(np.linalg.det(middle[1:] - middle[0])))
        image = cv2.GaussianBlur(self.image, (0, 0), 0.35 * min(step, 8)) if step > 1.2 else self.image
        canvas = np.asarray(warped(image, self.to_pixels @ to_photo, size, cv2.BORDER_REFLECT), np.uint8)
        maps = self._network()(canvas)
        shown = self.shows(moved(to_photo, pixel_grid(maps[FINE_TAP].shape) * (STRIDE_PX / 2)))
        # On a blank stretch the network's features tell only how far away the canvas's edge is.
        grey = cv2.resize(
            cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), size_of(shown), interpolation=cv2.INTER_AREA
        )
        shown &= cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) >= MIN_CONTRAST
        shown[:2] = shown[-2:] = shown[:, :2] = shown[:, -2:] = False
        return Canvas(to_photo, {tap: maps[tap] for tap in (TAP, FINE_TAP)}, shown)

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY)

    @cached_property
    def detail(self) -> Array:
        return evened(self.grey)

    @cached_property
    def corners(self) -> Array:
        """In pixels, the strongest first."""
        return corners_of(self.detail)

    @cached_property
    def patches(self) -> Array:
        return patches_at(self.detail, self.corners)
