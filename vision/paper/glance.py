"""A photo as the paper engine sees it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Array, Image, size_of
from vision.geometry import Pose, Size
from vision.labels.decision import is_dark, is_plain_grey

LONG_PX, SHORT_PX = 640, 480


@dataclass(frozen=True, eq=False)
class Glance:
    """Nothing is worked out until it is asked for, and then only once."""

    image: Image
    pose: Pose

    @property
    def size(self) -> Size:
        return size_of(self.image)

    @cached_property
    def working(self) -> Image:
        """The whole photo at 640x480, or at 480x640 if it is taller than wide."""
        width, height = self.size
        size = (LONG_PX, SHORT_PX) if width >= height else (SHORT_PX, LONG_PX)
        how = cv2.INTER_AREA if width > size[0] else cv2.INTER_LINEAR
        return np.asarray(cv2.resize(self.image, size, interpolation=how), np.uint8)

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.working, cv2.COLOR_RGB2GRAY)

    @cached_property
    def is_blank(self) -> bool:
        """A covered lens or a failed exposure. Shrinking averages the sensor's noise away."""
        small = cv2.resize(self.working, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
        colours = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).reshape(-1, 3)
        return is_dark(colours) or is_plain_grey(colours)
