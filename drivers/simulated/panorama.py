"""A 360-degree photo as a scene: real texture and light, seen from one spot."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from drivers.simulated.canvas import Pixels
from drivers.simulated.stance import Stance
from drivers.simulated.world import HFOV_DEG, SIZE


@dataclass(frozen=True, eq=False)
class Cut:
    image: Pixels  # RGB, uint8


class Panorama:
    """An equirectangular RGB image with north in its middle. Steps change nothing in it."""

    def __init__(self, image: Pixels) -> None:
        height, width = image.shape[:2]
        if abs(width - 2 * height) > 1:
            raise ValueError(f"A full panorama is twice as wide as it is high, not {width}x{height}")
        self._image = image

    def render(self, stance: Stance, size: tuple[int, int] = SIZE, hfov_deg: float = HFOV_DEG) -> Cut:
        focal_px = size[0] / 2 / math.tan(math.radians(hfov_deg) / 2)
        x, y = np.meshgrid(
            *((np.arange(side, dtype=np.float32) - (side - 1) / 2) / focal_px for side in size)
        )
        east, north, up = (a * x + b * y + c for a, b, c in stance.world_from_camera.tolist())
        height, width = self._image.shape[:2]
        columns = (np.arctan2(east, north) / math.tau + 0.5) * width - 0.5
        rows = np.clip(np.arctan2(np.hypot(east, north), up) / math.pi * height - 0.5, 0, height - 1)
        return Cut(cv2.remap(self._image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))
