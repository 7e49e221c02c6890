"""Turn a photo upright by its measured roll, at the size that analysis works at."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.geometry import Pose, Size

WORKING_PIXELS = 320 * 240
CELL_PX = 16
STEEPEST_PITCH_DEG = 75.0  # nearer the vertical, roll says nothing about the picture
LEAST_ROLL_DEG = 3.0  # less is not worth the blur and the padding of a warp


@dataclass(frozen=True, eq=False)
class Levelled:
    """An upright canvas, a whole number of cells each way, and where the photo lies on it."""

    canvas: Image
    photo_from_canvas: Array  # 2x3, from canvas pixels to the photo's x and y as shares of its size
    photo_size: Size
    pose: Pose

    def in_photo(self, points: Array) -> Array:
        """Canvas points (..., 2) as x and y in the photo, from 0 to 1; padding falls outside that."""
        moved: Array = points @ self.photo_from_canvas[:, :2].T + self.photo_from_canvas[:, 2]
        return moved

    def inside(self, points: Array) -> Array:
        """Which canvas points (..., 2) show the photo and not padding."""
        return np.asarray((abs(self.in_photo(points) - 0.5) <= 0.5).all(axis=-1))

    def elevation_deg(self, points: Array) -> Array | None:
        return self.pose.elevation_deg(self.in_photo(points) * self.photo_size, self.photo_size)

    def cell_centres(self, cell_px: int = CELL_PX) -> Array:
        """The middle (rows, columns, 2) of each square of the canvas."""
        centres = np.empty((self.canvas.shape[0] // cell_px, self.canvas.shape[1] // cell_px, 2))
        centres[..., 0] = (np.arange(centres.shape[1]) + 0.5) * cell_px
        centres[..., 1] = (np.arange(centres.shape[0])[:, None] + 0.5) * cell_px
        return centres


def level(image: Image, pose: Pose, pixels: float = WORKING_PIXELS) -> Levelled:
    """The photo at about `pixels`, upright. The corners that a turn leaves bare are mirrored in."""
    height, width = image.shape[:2]
    scale = math.sqrt(pixels / (width * height))
    size = np.array([_whole_cells(width * scale), _whole_cells(height * scale)])
    small = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)

    turn = math.radians(turn_deg(pose))
    small_from_canvas = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    canvas_size = np.array([_whole_cells(side) for side in abs(small_from_canvas) @ size])
    shift = size / 2 - small_from_canvas @ canvas_size / 2
    if turn:
        # OpenCV puts pixel centres on whole numbers.
        between_centres = np.column_stack(
            [small_from_canvas, shift + small_from_canvas.sum(axis=1) / 2 - 0.5]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        small = cv2.warpAffine(
            small, between_centres, canvas_size.tolist(), flags=flags, borderMode=cv2.BORDER_REFLECT
        )
    photo_from_canvas = np.column_stack([small_from_canvas, shift]) / size[:, None]
    return Levelled(np.asarray(small, np.uint8), photo_from_canvas, (width, height), pose)


def _whole_cells(length_px: float) -> int:
    return CELL_PX * max(2, round(length_px / CELL_PX))


def turn_deg(pose: Pose) -> float:
    """The roll to undo."""
    pitch_deg, roll_deg, _ = pose.angles_deg()
    if pitch_deg is None or roll_deg is None or abs(pitch_deg) > STEEPEST_PITCH_DEG:
        return 0.0
    square_deg = 90.0 * round(roll_deg / 90)
    return square_deg if abs(roll_deg - square_deg) < LEAST_ROLL_DEG else roll_deg
