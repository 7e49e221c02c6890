"""Depth order from a turn-back-and-look pair: two photos of one view, a sideways step apart."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.flow import follow, pixel_grid
from vision.geometry import Pose

VERSION = 1
WORKING_PIXELS = 400 * 300


@dataclass(frozen=True, eq=False)
class Depth:
    """How far things are in the first photo, or the reason why the pair cannot tell."""

    distance: Array | None = None  # (height, width), along the lens's axis, in steps; NaN where unknown
    reason: str = ""

    def at(self, points: Array) -> Array:
        """At points (n, 2), x and y from 0 to 1: larger when farther, NaN where it cannot be trusted."""
        points = np.asarray(points, float).reshape(-1, 2)
        found = np.full(len(points), np.nan, np.float32)
        if self.distance is not None:
            inside = (abs(points - 0.5) <= 0.5).all(axis=1)
            size = np.array(self.distance.shape[::-1])
            columns, rows = np.minimum(points[inside] * size, size - 1).astype(int).T
            found[inside] = self.distance[rows, columns]
        return found


def measure(first: Image, second: Image, first_pose: Pose, second_pose: Pose) -> Depth:
    here, there = _grey(first), _grey(second)
    flow = follow(here, there)
    if flow is None:
        return Depth(reason="the two photos do not show the same view")
    if first_pose.world_from_camera is None or second_pose.world_from_camera is None:
        return Depth(reason="the turn between the photos is unknown")
    size = here.shape[1], here.shape[0]
    rays = (
        second_pose.rays(flow.landing + 0.5, size)
        @ second_pose.world_from_camera.T
        @ first_pose.world_from_camera
    )
    shift = (
        rays[..., :2] / rays[..., 2:] * first_pose.focal_px(size)
        + np.divide(size, 2)
        - pixel_grid(here.shape)
    )
    parallax = np.maximum(np.linalg.norm(shift, axis=-1), 0.1)
    if np.percentile(parallax, 75) < 3:
        return Depth(reason="move further sideways")
    return Depth(np.where(flow.sound, first_pose.focal_px(size) / parallax, np.nan))


def _grey(image: Image) -> Array:
    scale = math.sqrt(WORKING_PIXELS / (image.shape[0] * image.shape[1]))
    size = [max(32, round(side * scale)) for side in image.shape[1::-1]]
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
