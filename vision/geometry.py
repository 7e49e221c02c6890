"""The camera's pose, and what follows from it: rays, elevation and the horizon.

Camera axes are x right, y down, z forward; world axes are east, north, up. Points in a photo are
(x, y) in pixels from its top left corner, so the first pixel's centre is (0.5, 0.5).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vision.arrays import Array
from vision.quaternion import normalised

Size = tuple[int, int]  # width, height
USUAL_HFOV_DEG = 60.0


@dataclass(frozen=True, eq=False)
class Pose:
    """How a photo was taken. With no rotation it counts as upright, with the horizon unknown."""

    world_from_camera: Array | None = None
    hfov_deg: float = USUAL_HFOV_DEG
    has_heading: bool = False  # if not, the rotation's turn about the vertical is arbitrary

    @classmethod
    def from_angles(
        cls,
        pitch_deg: float,
        roll_deg: float,
        hfov_deg: float = USUAL_HFOV_DEG,
        heading_deg: float | None = None,
    ) -> "Pose":
        pitch, roll, heading = np.radians([pitch_deg, roll_deg, heading_deg or 0.0])
        forward = np.array([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
        level_right = np.array([np.cos(heading), -np.sin(heading), 0.0])
        right = np.cos(roll) * level_right + np.sin(roll) * np.cross(forward, level_right)
        return cls(
            np.column_stack([right, np.cross(forward, right), forward]), hfov_deg, heading_deg is not None
        )

    @property
    def up(self) -> Array | None:
        """The world's up, in camera axes."""
        return None if self.world_from_camera is None else self.world_from_camera[2]

    def angles_deg(self) -> tuple[float | None, float | None, float | None]:
        """Pitch, roll and heading for display and files; None where unknown."""
        if self.world_from_camera is None:
            return None, None, None
        east, north, up = self.world_from_camera
        pitch = math.atan2(up[2], math.hypot(up[0], up[1]))
        if math.hypot(up[0], up[1]) < 1e-9:  # straight up or down: roll and heading are the same turn
            roll, heading = 0.0, math.atan2(-north[0], east[0])
        else:
            roll, heading = math.atan2(-up[0], -up[1]), math.atan2(east[2], north[2])
        return (
            math.degrees(pitch),
            math.degrees(roll),
            math.degrees(heading) % 360 if self.has_heading else None,
        )

    def focal_px(self, size: Size) -> float:
        return size[0] / 2 / math.tan(math.radians(self.hfov_deg) / 2)

    def rays(self, points: Array, size: Size) -> Array:
        """Unit directions (..., 3) in camera axes through points (..., 2)."""
        flat = (np.asarray(points, float) - np.divide(size, 2)) / self.focal_px(size)
        return directions_of(np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1))

    def elevation_deg(self, points: Array, size: Size) -> Array | None:
        """Degrees above the horizon of points (..., 2), whether or not the horizon is in view."""
        if self.up is None:
            return None
        points = np.asarray(points, float)
        x, y, z = points[..., 0] - size[0] / 2, points[..., 1] - size[1] / 2, self.focal_px(size)
        sines = (x * self.up[0] + y * self.up[1] + z * self.up[2]) / np.sqrt(x * x + y * y + z * z)
        elevation: Array = np.degrees(np.arcsin(sines.clip(-1, 1)))
        return elevation

    def horizon(self, size: Size) -> Array | None:
        """The two points (2, 2) where the horizon meets the edge; None if unknown or out of view."""
        if self.up is None:
            return None
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], float) * size
        height = (corners - np.divide(size, 2)) @ self.up[:2] + self.focal_px(size) * self.up[2]
        ends = [
            corners[i] + (corners[i + 1] - corners[i]) * height[i] / (height[i] - height[i + 1])
            for i in range(4)
            if (height[i] > 0) != (height[i + 1] > 0)
        ]
        return np.array(ends) if ends else None


def directions_of(vectors: Array) -> Array:
    """Vectors (..., 3) at length 1."""
    unit: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


def matrix_from_quaternion(quaternion: Sequence[float]) -> Array:
    """The 3x3 rotation of a quaternion (w, x, y, z) of any length."""
    w, x, y, z = normalised(quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )
