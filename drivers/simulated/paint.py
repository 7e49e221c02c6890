"""The textures of everything that stands on the ground, painted from noise. Light comes from the top left."""

import cv2
import numpy as np
from numpy.random import Generator

from drivers.simulated.canvas import Colour, Pixels, Texture

WALL_PX_PER_M = 44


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
    return np.linspace(-1, 1, shape[1], dtype=np.float32), np.linspace(1, 0, shape[0], dtype=np.float32)[
        :, None
    ]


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
