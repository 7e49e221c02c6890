"""The sky and the ground, which fill a frame before anything is stood in it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from drivers.devices import Floats
from drivers.simulated.canvas import CLASSES, Pixels, Strip
from drivers.simulated.paint import grid, lit, noise, shades

SKY_PX = 640
SKY_CURVE = 0.35  # 0 would be a flat ceiling, whose clouds shrink to nothing at the horizon
MAP_PX = 1024
MAP_PX_PER_M = 9.0
TILE_PX = 512
TILE_TEXELS_M = (0.008, 0.037, 0.13)  # one tile of detail, laid at three sizes
PATH_WIDTH_M = 1.4
PATH_BELOW = 72  # on the scale of growth, from gravel at 0 to lush grass at 255


class Sky:
    def __init__(self, rng: Generator) -> None:
        x, _ = grid((SKY_PX, SKY_PX))
        out = np.hypot(x, x[:, None])  # 0 overhead, 1 at the horizon
        blue = shades(out, (52, 108, 196), (62, 122, 204), (88, 146, 216), (136, 180, 228), (208, 224, 238))
        vapour = noise(rng, out.shape, 50, 1.5, keep=0.58)
        cover = np.clip((vapour - 0.35) * 1.5, 0, 1) * np.clip((1 - out) * 5, 0, 1)
        bulk = cv2.blur(vapour, (5, 5))
        outward = cv2.Sobel(bulk, -1, 1, 0) * x + cv2.Sobel(bulk, -1, 0, 1) * x[:, None]  # sunlit tops
        cloud = shades(0.98 + 0.36 * outward - 0.22 * bulk, (164, 178, 202), (218, 224, 236), (255, 253, 248))
        self._rgba = cv2.cvtColor(cv2.blendLinear(cloud, blue, cover, 1 - cover), cv2.COLOR_RGB2RGBA)

    def draw(self, strip: Strip) -> None:
        if strip.up.max() < 0:
            return
        east, north, up = strip.east, strip.north, np.abs(strip.up)
        scale = (SKY_CURVE * SKY_PX / 2) / (up + SKY_CURVE * np.sqrt(east**2 + north**2 + up**2))
        x, y = east * scale + SKY_PX / 2, north * scale + SKY_PX / 2
        strip.rgba[:] = cv2.remap(self._rgba, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


class Ground:
    """Level ground. A map and a tile of detail give each spot a tone and a growth; those give its colour."""

    def __init__(self, rng: Generator, paths: Sequence[Floats], shadows: Sequence[Floats]) -> None:
        shape = (MAP_PX, MAP_PX)
        trodden, shade = np.zeros((2, *shape), np.uint8)
        cv2.polylines(trodden, [_on_map(p) for p in paths], False, 255, round(PATH_WIDTH_M * MAP_PX_PER_M))
        for outline in shadows:
            cv2.fillConvexPoly(shade, cv2.convexHull(_on_map(outline)), 255)
        tone, lush = (
            cv2.resize(
                cv2.convertScaleAbs(noise(rng, (256, 256), 24, 1.5, 0.8), alpha=spread, beta=mean), shape
            )
            for spread, mean in ((7, 136), (24, 180))
        )
        tone = cv2.addWeighted(tone, 1, cv2.blur(shade, (4, 4)), -0.19, 0)
        growth = cv2.multiply(lush, 255 - cv2.blur(trodden, (5, 5)), scale=1 / 255)
        self._map = cv2.merge([tone, growth, growth, growth])  # OpenCV samples four channels fastest
        self._tile = _detail(rng)
        ramp = np.linspace(0, 1, 256)[None]
        covers = {0: (180, 162, 132), 52: (164, 142, 108), 68: (124, 108, 72), 84: (122, 130, 58)}
        covers |= {140: (134, 146, 60), 190: (96, 132, 50), 255: (66, 112, 46)}
        colours = np.column_stack(
            [np.interp(range(256), list(covers), c) for c in zip(*covers.values(), strict=True)]
        )
        self._palette = cv2.cvtColor(np.vstack([lit(ramp, tuple(c)) for c in colours]), cv2.COLOR_RGB2RGBA)

    def draw(self, strip: Strip, eye_m: Floats, focal_px: float) -> None:
        if strip.up.min() >= 0:
            return
        eye_east, eye_north, height_m = eye_m.tolist()
        nearness = np.maximum(strip.up / -height_m, 0)
        depth_m = 1 / np.maximum(nearness, 1e-3)
        east_m, north_m = strip.east * depth_m + eye_east, strip.north * depth_m + eye_north
        x, y = east_m * MAP_PX_PER_M + MAP_PX / 2, north_m * MAP_PX_PER_M + MAP_PX / 2
        mapped = cv2.remap(self._map, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        tone, growth = (cv2.extractChannel(mapped, i).astype(np.float32) for i in (0, 1))
        grassy = np.clip((growth - 40) / 60, 0, 1)

        # Detail fades as one pixel comes to span several of its texels, where it would shimmer.
        px_per_m = focal_px * nearness * np.minimum(nearness * height_m, 1)
        for texel_m, strength in zip(TILE_TEXELS_M, (1.0, 0.55, 0.3), strict=True):
            fade = np.clip(px_per_m * (3.5 * texel_m) - 0.45, 0, 1) * strength
            if not fade.any():
                continue
            x, y = (_wrapped(metres / (texel_m * TILE_PX)) for metres in (east_m, north_m))
            tile = cv2.remap(self._tile, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
            blades, gravel, patches = (cv2.extractChannel(tile, i).astype(np.float32) - 128 for i in range(3))
            tone += fade * (gravel * strength + grassy * (blades - gravel * strength))
            growth += fade * patches

        below = (nearness > 0).view(np.uint8)
        colour = cv2.remap(self._palette, tone, growth, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        cv2.copyTo(colour, below, strip.rgba)
        kind = np.where(
            growth < PATH_BELOW, np.uint8(CLASSES.index("path")), np.uint8(CLASSES.index("grass"))
        )
        cv2.copyTo(kind, below, strip.labels)
        strip.nearness[:] = nearness


def _detail(rng: Generator) -> Pixels:
    """Departures from 128 in the tone of grass, the tone of gravel, and growth."""
    shape = (TILE_PX, TILE_PX)
    blades, gravel, patches = (
        cv2.convertScaleAbs(_seamless(noise(rng, shape, 24, keep=0.95)), alpha=spread, beta=mean)
        for spread, mean in ((15, 120), (9, 128), (17, 128))
    )
    for tone in (76, 100, 146, 176):
        roots = rng.integers(0, TILE_PX, (1500, 2))
        strokes = np.stack([roots, roots + rng.integers(-8, 9, roots.shape)], axis=1).astype(np.int32)
        cv2.polylines(blades, list(strokes), False, tone)
    for x, y, radius, tone in rng.integers([0, 0, 1, 105], [TILE_PX, TILE_PX, 5, 185], (1100, 4)).tolist():
        cv2.circle(gravel, (x + 1, y - 1), radius, 84, -1)
        cv2.circle(gravel, (x, y), radius, tone, -1)
    return cv2.GaussianBlur(cv2.merge([blades, gravel, patches, patches]), (0, 0), 0.7)


def _seamless(tile: Pixels) -> Pixels:
    """Fade a tile's edges into its middle, keeping its spread."""
    angle = np.linspace(0, np.pi, TILE_PX, dtype=np.float32)
    for _ in range(2):
        tile = (tile * np.sin(angle) + np.roll(tile, TILE_PX // 2, axis=1) * np.abs(np.cos(angle))).T
    return tile


def _on_map(points_m: Floats) -> Pixels:
    texels: Pixels = np.rint(points_m * MAP_PX_PER_M + MAP_PX / 2).astype(np.int32)
    return texels


def _wrapped(tiles: Pixels) -> Pixels:
    texels: Pixels = (tiles - np.floor(tiles)) * TILE_PX
    return texels
