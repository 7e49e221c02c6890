"""Painting textures from noise, and those of rocks and hills. Light comes from the top left."""

import cv2
import numpy as np
from numpy.random import Generator

from drivers.simulated.canvas import Colour, Pixels, Texture


def noise(
    rng: Generator, shape: tuple[int, int], coarsest_px: float, finest_px: float = 2, keep: float = 0.6
) -> Pixels:
    """Cloudy noise with a spread of 1. Each finer octave has `keep` of the last one's strength."""
    total: Pixels = np.zeros((2, 2), np.float32)
    cell_px, strength = coarsest_px, 1.0
    while cell_px >= finest_px:
        rows, columns = (int(side / cell_px) + 2 for side in shape)
        total = cv2.resize(total, (columns, rows), interpolation=cv2.INTER_CUBIC)
        total = cv2.scaleAdd(rng.standard_normal((rows, columns), np.float32), strength, total)
        cell_px, strength = cell_px / 2, strength * keep
    total = (total - total.mean()) / total.std()
    cloudy: Pixels = cv2.resize(total, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return cloudy


def grid(shape: tuple[int, int]) -> tuple[Pixels, Pixels]:
    """A row of x from -1 to 1, and a column of y from 1 at the top to 0 at the bottom."""
    x, y = np.linspace(-1, 1, shape[1], dtype=np.float32), np.linspace(1, 0, shape[0], dtype=np.float32)
    return x, y[:, None]


def shades(tone: Pixels, *colours: Colour) -> Pixels:
    """RGB that runs through the colours as the tone goes from 0 to 1."""
    stops = np.linspace(0, 255, len(colours))
    table = np.column_stack([np.interp(np.arange(256), stops, channel) for channel in np.transpose(colours)])
    return cv2.applyColorMap((np.clip(tone, 0, 1) * 255).astype(np.uint8), table.astype(np.uint8)[:, None])


def lit(tone: Pixels, colour: Colour) -> Pixels:
    """The colour at a tone of 0.5, going to cool shadow below and to warm sunlight above."""
    r, g, b = colour
    sunlit = (min(1.55 * r + 14, 255), min(1.45 * g + 12, 252), min(1.3 * b + 8, 244))
    return shades(tone, (0.16 * r, 0.2 * g, 0.24 * b + 6), colour, sunlit)


def rock(rng: Generator, stone: Colour) -> Texture:
    """A boulder: a dome, chipped by planes that each take their own light."""
    shape = (208, 288)
    x, y = grid(shape)
    rough = noise(rng, shape, 48, keep=0.72)
    x, y = x + 0.012 * rough, y + 0.012 * noise(rng, shape, 32)
    bulge: Pixels = np.full(shape, 9, np.float32)
    tone: Pixels = np.zeros(shape, np.float32)
    for angle in np.linspace(-0.6, np.pi + 0.6, 24).tolist():
        slope = float(rng.uniform(0.3, 3.2))
        right, up = slope * float(np.cos(angle)), slope * float(np.sin(angle))
        facet = float(np.hypot(1, slope) * rng.uniform(0.66, 0.8)) - right * x - up * 1.1 * (y - 0.25)
        tone[facet < bulge] = 0.4 + (0.24 * up - 0.2 * right) / np.hypot(1, slope)
        bulge = np.minimum(bulge, facet)
    cracks = np.exp(-((noise(rng, shape, 90, keep=0.5) / 0.04) ** 2))
    relief = cv2.Sobel(rough, -1, 0, 1)
    tone = (cv2.blur(tone, (3, 3)) + 0.03 * rough + 0.03 * relief - 0.12 * cracks) * np.minimum(
        0.5 + 2.4 * y, 1
    )
    moss = np.clip(noise(rng, shape, 40, keep=0.85) - 0.5 - y, 0, 0.8)
    rgb = cv2.blendLinear(lit(tone, (112, 124, 58)), lit(tone, stone), moss, 1 - moss)
    rim = np.minimum(np.minimum(bulge, 0.98 - np.abs(x)), np.minimum(0.98 - y, y - 0.02 - 0.13 * x**4))
    return Texture(rgb, rim * 70)


def hills(rng: Generator, pieces: int, colour: Colour, ruggedness: float) -> list[Texture]:
    """A range that runs right round the horizon, cut into pieces."""
    shape = (96, 160 * pieces + 1)
    x, y = grid(shape)
    waves = np.arange(2, 90)[:, None]
    ridge = (
        np.sin(np.pi * waves * x + rng.uniform(0, 7, waves.shape)) / (waves + 3) ** (2.2 - ruggedness)
    ).sum(0)
    ridge = 0.3 + 0.66 * (ridge - ridge.min()) / np.ptp(ridge)
    folds = noise(rng, shape, 48, keep=0.55)
    woods = np.clip(3 * noise(rng, shape, 20, keep=0.8), 0, 1)
    rgb = lit(0.5 + 0.16 * cv2.Sobel(folds, -1, 1, 0) - 0.16 * woods, colour)
    alpha = (ridge - y) * shape[0]
    return [
        Texture(rgb[:, left : left + 161], alpha[:, left : left + 161])
        for left in range(0, 160 * pieces, 160)
    ]
