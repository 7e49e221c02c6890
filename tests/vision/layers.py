"""A scene of textured boards at several distances, which can be photographed from anywhere."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.flow import pixel_grid
from vision.geometry import Pose

SIZE = (400, 300)


@dataclass(frozen=True)
class Board:
    """Upright, facing south, `north_m` from the first camera."""

    north_m: float
    east_m: float = 0.0
    up_m: float = 0.0
    half_side_m: float = np.inf
    seed: int = 0
    contrast: float = 22.0

    def moved(self, east_m=0.0, up_m=0.0):
        return replace(self, east_m=self.east_m + east_m, up_m=self.up_m + up_m)

    def paint(self, east_m, up_m):
        """Detail of several sizes, about as fine in the photo whatever the distance."""
        rng = np.random.default_rng(self.seed)
        spots = (np.dstack([east_m, up_m]) * (130 / self.north_m)).astype(np.float32)
        return 128 + self.contrast * sum(
            cv2.remap(rng.normal(size=(256, 256)).astype("f4"), spots / scale, None, 1, None, cv2.BORDER_WRAP)
            for scale in (1, 3, 9)
        )


def scene(seed=0, scale=1.0):
    """Four boards before a wall, farthest first."""
    rng = np.random.default_rng(seed)
    corners = rng.permutation([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * rng.uniform(0.15, 0.24, (4, 2))
    return [Board(14 * scale, seed=5 * seed)] + [
        Board(north, *(corner * north), 0.16 * north, 5 * seed + i + 1)
        for i, (north, corner) in enumerate(zip(np.multiply([8, 5.5, 4, 3], scale), corners, strict=True))
    ]


def photograph(boards, pose, position_m=(0, 0, 0), size=SIZE):
    """The photo, each pixel's distance along the lens's axis, and the index of the board that it shows."""
    rays = pose.rays(pixel_grid(size[::-1]) + 0.5, size)
    rays = (rays / rays[..., 2:]) @ pose.world_from_camera.T
    grey, distance, index = np.zeros((3, *size[::-1]))
    for i, board in enumerate(boards):
        reach = (board.north_m - position_m[1]) / rays[..., 1]
        east = position_m[0] + reach * rays[..., 0] - board.east_m
        up = position_m[2] + reach * rays[..., 2] - board.up_m
        hit = np.maximum(abs(east), abs(up)) < board.half_side_m
        grey[hit], distance[hit], index[hit] = board.paint(east, up)[hit], reach[hit], i
    grey += np.random.default_rng(int(grey.sum())).normal(0, 1.5, grey.shape)
    return np.dstack([np.clip(grey, 0, 255).astype(np.uint8)] * 3), distance, index


def sensed(pose, knows, heading_error_deg=0.0):
    """A pose as a device reports it that knows "all", only its "tilt", or "nothing"."""
    if knows == "nothing":
        return Pose(hfov_deg=pose.hfov_deg)
    pitch, roll, heading = pose.angles_deg()
    return Pose.from_angles(
        pitch, roll, pose.hfov_deg, heading + heading_error_deg if knows == "all" else None
    )
