"""The textures of roofs, walls and fences."""

import cv2
import numpy as np
from numpy.random import Generator

from drivers.simulated.canvas import Colour, Pixels, Texture
from drivers.simulated.paint import grid, lit, noise

WALL_PX_PER_M = 44


def _courses(rng: Generator, shape: tuple[int, int], tall: int, wide: int) -> Pixels:
    """The tone of staggered blocks with dark joints: stones, tiles or boards."""
    y, x = np.indices(shape)
    row = y // tall
    x = x + rng.integers(0, wide, row.max() + 1)[row]
    blocks = rng.normal(0.5, 0.04, (row.max() + 1, x.max() // wide + 1)).astype(np.float32)[row, x // wide]
    blocks[(y % tall == 0) | (x % wide == 0)] -= 0.16
    weathered: Pixels = blocks + 0.03 * noise(rng, shape, 40, keep=0.85)
    return cv2.GaussianBlur(weathered, (0, 0), 0.6)


def roof(rng: Generator, length_m: float, slope_m: float, colour: Colour) -> Texture:
    return Texture(
        lit(_courses(rng, (int(slope_m * WALL_PX_PER_M), int(length_m * WALL_PX_PER_M)), 14, 12), colour)
    )


def wall(
    rng: Generator, size_m: tuple[float, float], gable_m: float, colour: Colour, boards: bool, openings: str
) -> Texture:
    """A wall under a gable, if that has any height. Openings, left to right, are w(indow), d(oor), g(ate)."""
    width, eaves, gable = (int(metres * WALL_PX_PER_M) for metres in (*size_m, gable_m))
    height = eaves + gable
    tone = _courses(rng, (width, height), 10, 150).T if boards else _courses(rng, (height, width), 11, 22)
    x, y = grid((height, width))
    under_roof = eaves + gable * (1 - np.abs(x)) - y * height
    rgb = lit(tone * np.clip(0.5 + under_roof / 50, 0, 1) * np.minimum(0.7 + y * height / 70, 1), colour)

    def frame(middle: float, wide_m: float, sill_m: float, top_m: float, fill: Colour, braced: bool) -> None:
        left, right = (int(middle + side * wide_m * WALL_PX_PER_M / 2) for side in (-1, 1))
        top, bottom = (height - 1 - int(metres * WALL_PX_PER_M) for metres in (top_m, sill_m))
        inside = np.s_[top:bottom, left:right]
        rgb[inside] = lit(tone[inside] * np.linspace(0.6, 1.1, bottom - top)[:, None], fill)
        centre, waist = (left + right) // 2, (top + bottom) // 2
        bars = [[(centre, top), (centre, bottom)], [(left, waist), (right, waist)]]
        if braced:
            bars[1:] = [[(left, top), (right, bottom)], [(left, bottom), (right, top)]]
        cv2.polylines(rgb, list(np.array(bars, np.int32)), False, (226, 220, 204), 1 + braced, cv2.LINE_AA)
        cv2.rectangle(rgb, (left, top), (right, bottom), (232, 227, 212), 3)

    for i, opening in enumerate(openings):
        middle = width * (i + 0.5) / len(openings)
        if opening == "w":
            frame(middle, 0.8, 1.1, 2.1, (58, 80, 104), braced=False)
        elif opening == "d":
            frame(middle, 0.95, 0, 2.05, (40, 96, 104), braced=False)
        else:
            frame(middle, 2.7, 0, 2.8, (112, 44, 36), braced=True)
    if gable:
        frame(width / 2, 0.7, size_m[1] + 0.1, size_m[1] + 0.8, (44, 54, 68), braced=False)
    return Texture(rgb, under_roof + 2)


def fence(rng: Generator, colour: Colour, pickets: bool) -> Texture:
    """One length of fence, about twice as long as it is high."""
    shape = (160, 320)
    flat = np.zeros(shape, np.uint8)  # the tone of each piece of wood, or 0
    for top in (44, 118) if pickets else (26, 68, 110):
        cv2.line(flat, (0, top), (320, top + int(rng.integers(-3, 4))), 76, 13)
        cv2.line(flat, (0, top - 3), (320, top - 3), 128, 7)
    for left in range(4, 320, 32 if pickets else 320):
        top, wide = int(rng.integers(2, 9)), 18 if pickets else 26
        post = [(left, 160), (left, top + 8), (left + 9, top), (left + wide, top + 8), (left + wide, 160)]
        cv2.fillPoly(flat, [np.array(post, np.int32)], int(rng.integers(115, 140)))
        cv2.line(flat, post[3], post[4], 70, 3)
    grain = cv2.resize(noise(rng, (160, 80), 8, 1, keep=0.9), shape[::-1])
    tone = np.where(flat > 0, flat / 255, 0.3) + (0.025 if pickets else 0.06) * grain
    return Texture(lit(tone, colour), cv2.blur((flat > 0).astype(np.float32), (2, 2)))
