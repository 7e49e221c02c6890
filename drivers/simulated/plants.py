"""The textures of trees, bushes and grass."""

import cv2
import numpy as np
from numpy.random import Generator

from drivers.simulated.canvas import Colour, Pixels, Texture
from drivers.simulated.paint import grid, lit, noise


def _foliage(rng: Generator, tone: Pixels, alpha: Pixels, clumps: Pixels, droop: float = 0.0) -> None:
    """Paint ragged clumps of leaves, given as rows of x, y, half width, half height (in pixels) and tone."""
    leaves = noise(rng, (256, 256), 10, 2.5, keep=1.15)
    for x, y, wide, tall, light in clumps.tolist():
        box = np.s_[
            max(int(y - 1.7 * tall), 0) : int(y + 2 * tall), max(int(x - 1.4 * wide), 0) : int(x + 1.4 * wide)
        ]
        rows, columns = tone[box].shape
        dx = (np.arange(columns, dtype=np.float32) + box[1].start - x) / wide
        dy = (np.arange(rows, dtype=np.float32)[:, None] + box[0].start - y) / tall - droop * np.abs(dx)
        top, left = rng.integers(0, [256 - rows, 256 - columns])
        ragged = leaves[top : top + rows, left : left + columns]
        cover = np.clip((0.8 - dx**2 - dy**2 + 0.36 * ragged) * 5, 0, 1)
        tone[box] += cover * (light - 0.07 * dx - 0.17 * dy + 0.11 * ragged - tone[box])
        alpha[box] = np.maximum(alpha[box], cover)


def _on_trunk(rng: Generator, leaves: Pixels, alpha: Pixels, wood: Pixels, bark: Colour) -> Texture:
    trunk = cv2.GaussianBlur(wood, (0, 0), 0.7).astype(np.float32) / 255
    rounded = cv2.Sobel(cv2.blur(trunk, (9, 1)), -1, 1, 0)
    grain = cv2.resize(noise(rng, (len(wood) // 4, wood.shape[1]), 4, keep=1), wood.shape[::-1])
    timber = lit(0.05 + 0.4 * grid(wood.shape)[1][::-1] + 0.2 * rounded + 0.08 * grain, bark)
    return Texture(cv2.blendLinear(leaves, timber, alpha, 1 - alpha), np.maximum(alpha, trunk))


def broadleaf(rng: Generator, leaf: Colour, bark: Colour = (104, 84, 64), side: int = 416) -> Texture:
    count = 95
    angle, reach = rng.uniform(0, 2 * np.pi, count), np.sqrt(np.linspace(1, 0.02, count))  # outermost first
    reach *= 0.86 + 0.14 * np.sin(3 * angle + rng.uniform(0, 6))
    dx, dy = reach * np.cos(angle), reach * np.sin(angle)
    radius = rng.uniform(0.045, 0.085, count)
    light = 0.46 - 0.12 * dx - 0.16 * dy + rng.normal(0, 0.06, count)
    clumps = np.column_stack(
        [np.array([0.5 + 0.39 * dx, 0.4 + 0.31 * dy, radius, 0.72 * radius]).T * side, light]
    )
    tone, alpha = np.zeros((2, side, side), np.float32)
    _foliage(rng, tone, alpha, clumps)
    wood = np.zeros((side, side), np.uint8)
    stem = [(0.462, 1), (0.478, 0.95), (0.486, 0.76), (0.495, 0.4), (0.52, 0.76), (0.524, 0.95), (0.542, 1)]
    cv2.fillPoly(wood, [np.multiply(stem, side).astype(np.int32)], 255)
    for x, y in clumps[:18, :2].astype(int).tolist():
        fork = int(min(y + 0.2 * side, 0.82 * side))
        limb = np.array([(side // 2, fork), ((x + side // 2) // 2, (2 * y + fork) // 3), (x, y)], np.int32)
        cv2.polylines(wood, [limb], False, 255, side // 100)
    return _on_trunk(rng, lit(tone, leaf), alpha, wood, bark)


def conifer(rng: Generator, leaf: Colour, height: int = 448) -> Texture:
    width, count = height // 2, 130
    down = np.linspace(1, 0.002, count) ** 0.7  # lowest boughs first
    dx = rng.uniform(-1, 1, count)
    wide = (0.025 + 0.13 * down) * width
    light = 0.48 - 0.14 * dx - 0.12 * down + rng.normal(0, 0.06, count)
    x, y = (0.5 + 0.3 * dx * down) * width, (0.02 + 0.82 * down) * height
    tone, alpha = np.zeros((2, height, width), np.float32)
    _foliage(rng, tone, alpha, np.column_stack([x, y, wide, 6 + 0.14 * wide, light]), droop=0.9)
    wood = np.zeros((height, width), np.uint8)
    cv2.fillPoly(
        wood, [np.array([(0.465 * width, height), (width / 2, 4), (0.535 * width, height)], np.int32)], 255
    )
    return _on_trunk(rng, lit(tone, leaf), alpha, wood, (104, 76, 58))


def bush(rng: Generator, leaf: Colour, blossom: Colour | None = None) -> Texture:
    shape, count = (176, 288), 46
    angle, reach = rng.uniform(0, np.pi, count), np.sqrt(np.linspace(1, 0, count))
    dx, up = reach * np.cos(angle), reach * np.sin(angle)
    radius = rng.uniform(20, 32, count)
    clumps = np.column_stack(
        [144 + 104 * dx, 152 - 116 * up, radius, 0.8 * radius, 0.3 - 0.1 * dx + 0.3 * up]
    )
    tone, alpha = np.zeros((2, *shape), np.float32)
    _foliage(rng, tone, alpha, clumps)
    rgb = lit(tone, leaf)
    if blossom:
        petals = noise(rng, shape, 5, 4) + 3 * tone > 2.3
        rgb[petals] = lit(tone - 0.1, blossom)[petals]
    return Texture(rgb, alpha)


def tuft(rng: Generator, flower: Colour | None = None) -> Texture:
    """Long grass, perhaps with flowers in it."""
    tone, heads = np.zeros((2, 80, 128), np.uint8)
    for blade in range(70):
        root = rng.uniform(-1, 1)
        lean, tall = 18 * root + rng.normal(0, 6), rng.uniform(25, 72) * (1 - 0.5 * root**2)
        line = [(64 + 28 * root + lean * part**2, 79 - tall * part) for part in (0, 0.4, 0.75, 1)]
        points = np.array(line, np.int32)
        cv2.polylines(tone, [points], False, int(rng.integers(110, 190)))
        if blade % 6 == 0:
            cv2.circle(heads, points[-1].tolist(), 3, 255, -1)
    rgb = lit(tone / 255 * (0.7 + 0.6 * grid((80, 128))[1]), (104, 134, 52))
    if flower:
        rgb[heads > 0], tone[heads > 0] = flower, 255
    return Texture(rgb, tone > 0)
