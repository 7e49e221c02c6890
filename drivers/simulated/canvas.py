"""Draws flat, textured panels in perspective, with a class and a depth for every pixel."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from drivers.devices import Floats
from drivers.simulated.stance import Stance

Pixels = NDArray[Any]  # OpenCV does not say which type it returns
Colour = tuple[float, float, float]

CLASSES = ("sky", "grass", "path", "tree", "building", "rock", "fence", "hill")
HAZE = (188, 208, 226)
HAZE_M = 520.0  # where 63% of a thing's colour is lost in the air
NEAREST_M = 0.05
STRIP_ROWS = 48


class Texture:
    """An RGBA picture, with its halvings for when it is far away. Colours are multiplied by alpha."""

    def __init__(self, rgb: Pixels, alpha: Pixels | None = None) -> None:
        rgba = cv2.cvtColor(np.clip(rgb, 0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)
        if alpha is not None:
            rgba[..., 3] = np.clip(alpha, 0, 1) * 255
        self.levels = [cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA)]
        while min(self.levels[-1].shape[:2]) >= 8:
            self.levels.append(
                cv2.resize(self.levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )


@dataclass(frozen=True, eq=False)
class Panel:
    """A parallelogram in the world."""

    texture: Texture
    kind: str  # one of CLASSES
    top_left_m: Floats
    across_m: Floats
    down_m: Floats
    tint: Colour = (1.0, 1.0, 1.0)
    # Round things are cut-outs that swivel toward the eye. That depends on the eye's position alone,
    # so a turn on the spot still gives no parallax.
    swivels: bool = False


@dataclass(frozen=True, eq=False)
class Strip:
    """Some rows of a canvas, and the step in the world that takes each pixel's ray 1 m deeper."""

    rgba: Pixels
    labels: Pixels
    nearness: Pixels
    east: Pixels
    north: Pixels
    up: Pixels


class Canvas:
    """One frame in the making. Pixel centres are at whole numbers, as OpenCV has them."""

    def __init__(self, stance: Stance, size: tuple[int, int], hfov_deg: float) -> None:
        width, height = self.size = size
        self.focal_px = width / 2 / math.tan(math.radians(hfov_deg) / 2)
        lens = np.array(
            [[self.focal_px, 0, (width - 1) / 2], [0, self.focal_px, (height - 1) / 2], [0, 0, 1]]
        )
        self.eye_m = stance.position_m
        self.pixel_from_ray = lens @ stance.world_from_camera.T
        self.rgba: Pixels = np.zeros((height, width, 4), np.uint8)
        self.labels: Pixels = np.zeros((height, width), np.uint8)
        self.nearness: Pixels = np.zeros((height, width), np.float32)  # 1 / depth: linear across a panel

    def strips(self) -> Iterator[Strip]:
        """The frame a few rows at a time, which keeps the memory for working on them small."""
        for top in range(0, self.size[1], STRIP_ROWS):
            rows = slice(top, top + STRIP_ROWS)
            ray_from_pixel = np.linalg.inv(self.pixel_from_ray) @ [[1, 0, 0], [0, 1, top], [0, 0, 1]]
            rays = (_ramp(axis, self.size[0], len(self.labels[rows])) for axis in ray_from_pixel)
            yield Strip(self.rgba[rows], self.labels[rows], self.nearness[rows], *rays)

    def draw(self, panels: Sequence[Panel]) -> None:
        edges = np.array([(p.across_m, p.down_m, p.top_left_m - self.eye_m) for p in panels])
        across, down, top_left = edges.swapaxes(0, 1)
        middle = top_left + (across + down) / 2
        swivels = np.array([p.swivels for p in panels])
        bearing = np.arctan2(middle[:, 0], middle[:, 1])
        square_on = np.column_stack([np.cos(bearing), -np.sin(bearing), np.zeros_like(bearing)])
        across[swivels] = (square_on * np.linalg.norm(across, axis=1, keepdims=True))[swivels]
        top_left[:] = middle - (across + down) / 2

        pixel_from_panel = self.pixel_from_ray @ edges.mT
        corners = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]) @ pixel_from_panel.mT
        x, y, depth = np.moveaxis(corners, -1, 0)
        outside = [
            depth < NEAREST_M,
            x < -depth,
            y < -depth,
            x > self.size[0] * depth,
            y > self.size[1] * depth,
        ]
        in_view = ~np.all(outside, axis=2).any(axis=0)
        distance_m = np.linalg.norm(middle, axis=1)
        for i in np.argsort(-distance_m):  # far to near, so that soft edges blend with what is behind them
            if in_view[i] and abs(np.linalg.det(edges[i])) > 1e-9:
                self._draw(panels[i], pixel_from_panel[i], corners[i], distance_m[i])

    def _draw(self, panel: Panel, pixel_from_panel: Floats, corners: Floats, distance_m: float) -> None:
        outline = _in_front(corners)
        left, top = np.clip(outline.min(axis=0) - 1, 0, self.size).astype(int)
        right, bottom = np.clip(outline.max(axis=0) + 3, 0, self.size).astype(int)
        if left == right or top == bottom:
            return
        box, size = np.s_[top:bottom, left:right], (int(right - left), int(bottom - top))
        panel_from_box = np.linalg.inv(pixel_from_panel) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]

        # About one texel a pixel: more would shimmer. The determinant gives the area on screen.
        levels = panel.texture.levels
        area_px = abs(np.linalg.det(pixel_from_panel)) / max(corners[:, 2].mean(), NEAREST_M) ** 3
        halvings = math.log(levels[0].size / 4 / area_px, 4)
        texels = levels[min(max(round(halvings), 0), len(levels) - 1)]
        # Edges run through the outer texels' centres, so that no light shows between panels that meet.
        texel_from_box = np.diag([texels.shape[1] - 1, texels.shape[0] - 1, 1]) @ panel_from_box
        paint = cv2.warpPerspective(
            texels, texel_from_box, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        paint = cv2.transform(paint, _lighting(panel.tint, distance_m))

        nearness = _ramp(panel_from_box[2], *size)
        shows = cv2.compare(nearness, self.nearness[box], cv2.CMP_GT)
        alpha = cv2.extractChannel(paint, 3)
        behind = cv2.multiply(self.rgba[box], cv2.merge([255 - alpha] * 4), scale=1 / 255)
        cv2.add(paint, behind, dst=self.rgba[box], mask=shows)
        solid = cv2.bitwise_and(shows, cv2.threshold(alpha, 127, 255, cv2.THRESH_BINARY)[1])
        cv2.copyTo(nearness, solid, self.nearness[box])
        cv2.copyTo(np.full_like(solid, CLASSES.index(panel.kind)), solid, self.labels[box])


def _ramp(weights: Floats, width: int, height: int) -> Pixels:
    """`weights @ (x, y, 1)` at every pixel."""
    along = (weights[0] * np.arange(width) + weights[2]).astype(np.float32)
    ramp: Pixels = along + (weights[1] * np.arange(height)).astype(np.float32)[:, None]
    return ramp


def _in_front(corners: Floats) -> Floats:
    """The corners in pixels (n, 2) of the part of a panel that lies before the lens."""
    points = [corner for corner in corners if corner[2] >= NEAREST_M]
    if len(points) < len(corners):
        for a, b in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if (a[2] < NEAREST_M) != (b[2] < NEAREST_M):
                points.append(a + (b - a) * (NEAREST_M - a[2]) / (b[2] - a[2]))
    kept: Floats = np.array(points)
    return kept[:, :2] / kept[:, 2:]


def _lighting(tint: Colour, distance_m: float) -> Floats:
    """The 4x4 matrix that tints a texture and veils it in haze."""
    clear = math.exp(-distance_m / HAZE_M)
    matrix = np.diag([*np.multiply(tint, clear), 1.0])
    matrix[:3, 3] = np.multiply(HAZE, (1 - clear) / 255)
    return matrix
