"""What stands where: three sites round a meadow, joined by a path, with woods and hills beyond."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from drivers.devices import Floats
from drivers.simulated import buildings, paint, plants
from drivers.simulated.canvas import Colour, Panel, Texture
from drivers.simulated.stance import Stance

SITES = {
    "Old barn": Stance(0.0, 10.0, heading_deg=10.0),
    "Rock garden": Stance(10.0, -6.0, heading_deg=125.0),
    "White cottage": Stance(-10.0, -6.0, heading_deg=245.0),
}
UP = np.array([0.0, 0.0, 1.0])
SHADOW_PER_M = np.array([0.35, 0.2])  # east and north, for each metre of height
SHADOWS_WITHIN_M = 42.0  # farther out they are thinner than a pixel, and would flicker
RING = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 2)


@dataclass(frozen=True)
class Species:
    texture: Texture
    kind: str


@dataclass(frozen=True)
class Style:
    wall: Colour
    roof: Colour
    boards: bool
    gable_openings: str  # as `buildings.wall` reads them
    side_openings: str


BARN = Style((158, 58, 44), (112, 116, 122), True, "g", "www")
COTTAGE = Style((244, 236, 218), (172, 88, 56), False, "ww", "wdww")
CABIN = Style((122, 88, 56), (84, 100, 78), True, "d", "ww")


def seen_from(site: Stance, right_m: float, ahead_m: float) -> Floats:
    """A spot on the ground."""
    spot: Floats = (site.position_m + site.world_from_camera @ [right_m, 0, ahead_m]) * [1, 1, 0]
    return spot


class Scenery:
    """The landmarks are the same for every seed; their textures, the woods and the hills are not."""

    def __init__(self, rng: Generator) -> None:
        self.panels: list[Panel] = []
        self.paths: list[Floats] = []  # lines and outlines (n, 2), in metres east and north
        self.shadows: list[Floats] = []
        self._rng = rng
        self._oak = Species(plants.broadleaf(rng, (70, 112, 44)), "tree")
        self._lime = Species(plants.broadleaf(rng, (104, 136, 48)), "tree")
        self._maple = Species(plants.broadleaf(rng, (172, 96, 38)), "tree")
        self._birch = Species(plants.broadleaf(rng, (156, 150, 58), bark=(214, 210, 198)), "tree")
        self._spruce = Species(plants.conifer(rng, (44, 90, 60)), "tree")
        self._fir = Species(plants.conifer(rng, (60, 100, 50)), "tree")
        self._shrub = Species(plants.bush(rng, (64, 108, 48)), "tree")
        self._rose = Species(plants.bush(rng, (58, 100, 52), blossom=(226, 112, 150)), "tree")
        flowers = (None, (246, 244, 232), (244, 204, 60), (150, 120, 214))
        self._tufts = [Species(plants.tuft(rng, flower), "grass") for flower in flowers]
        stones = ((140, 138, 134), (156, 144, 126), (122, 124, 128), (148, 142, 136))
        self._rocks = [Species(paint.rock(rng, stone), "rock") for stone in stones]
        self._rails = buildings.fence(rng, (150, 124, 94), pickets=False)
        self._pickets = buildings.fence(rng, (226, 224, 214), pickets=True)

        barn, garden, cottage = SITES.values()
        self._farmyard(barn)
        self._rock_garden(garden)
        self._cottage_garden(cottage)
        for here, there in pairwise([barn, garden, cottage, barn]):
            self._path(here.position_m, there.position_m)
        for site, flower in zip(SITES.values(), self._tufts[1:], strict=True):
            self._meadow(site, [self._tufts[0], flower])
        self._woods()
        self._range(radius_m=330, height_m=36, colour=(84, 122, 58), ruggedness=0.3)
        self._range(radius_m=620, height_m=135, colour=(84, 104, 128), ruggedness=0.75)

    def _farmyard(self, site: Stance) -> None:
        self._building(seen_from(site, 3.6, 21), site.heading_deg + 32, (7, 10, 3.8), BARN)
        self._path(site.position_m, seen_from(site, 1.0, 16.5))
        self._fence(self._rails, 1.1, seen_from(site, -3.2, 3.2), seen_from(site, -1.1, 5.4))
        self._fence(self._rails, 1.1, seen_from(site, -1.1, 5.4), seen_from(site, -6.5, 13))
        self._plant(site, self._oak, (-7.2, 16, 8), (13, 27, 10))
        self._plant(site, self._lime, (-5, 31, 7.5))
        self._plant(site, self._shrub, (4.4, 8.5, 1.2), (6.4, 14, 1.4), (-2.2, 19, 1.3))
        self._boulders(site, (2.3, 4.7, 0.65), (2.3, 6.8, 0.35), (3, 12, 0.5))

    def _rock_garden(self, site: Stance) -> None:
        self._building(seen_from(site, -6, 27), site.heading_deg - 40, (4.2, 5.5, 2.5), CABIN)
        self._path(
            site.position_m, seen_from(site, 2.2, 5.5), seen_from(site, -1.2, 11), seen_from(site, -4.2, 24.5)
        )
        self._boulders(
            site, (-1.5, 4.2, 0.95), (0.1, 5.6, 0.5), (4.2, 8.6, 1.8), (-4.2, 9, 1.3), (1.6, 13, 2.3)
        )
        self._boulders(site, (5.2, 16, 2.8), (-1.4, 7.6, 0.55), (-5.6, 17, 0.9), (-0.6, 20, 1.2))
        self._plant(site, self._spruce, (8.2, 17, 10), (3.4, 25, 9), (-12, 24, 11))
        self._plant(site, self._fir, (7.5, 27, 12), (-11, 33, 9), (-7.4, 12.5, 6))
        self._fence(self._rails, 1.1, seen_from(site, -2.5, 27), seen_from(site, 6, 30))

    def _cottage_garden(self, site: Stance) -> None:
        self._building(seen_from(site, -3, 18), site.heading_deg + 68, (5.5, 9, 2.9), COTTAGE)
        self._path(
            site.position_m, seen_from(site, -1.3, 4), seen_from(site, 0.3, 7.5), seen_from(site, -2.6, 15)
        )
        self._fence(self._pickets, 0.95, seen_from(site, -7, 7), seen_from(site, -1, 8))
        self._fence(self._pickets, 0.95, seen_from(site, 1.4, 8), seen_from(site, 7, 6))
        self._plant(site, self._maple, (5.4, 13, 6.2), (-13, 25, 8))
        self._plant(site, self._birch, (5.5, 27, 8), (13, 24, 8.5))
        self._plant(site, self._rose, (1.5, 4.6, 0.85), (2.6, 10, 1.4), (-5.6, 13, 1.4))
        self._boulders(site, (-2.7, 5.4, 0.5), (3.0, 6, 0.55))

    def _meadow(self, site: Stance, tufts: list[Species]) -> None:
        trodden = np.vstack(self.paths)
        for i in range(70):
            spot = site.position_m - UP * site.height_m
            spot += _toward(np.radians(site.heading_deg + self._rng.normal(0, 45))) * self._rng.uniform(2, 13)
            if np.linalg.norm(trodden - spot[:2], axis=1).min() > 1.1:
                self._stand(tufts[i % len(tufts)], spot, self._rng.uniform(0.18, 0.34))

    def _woods(self) -> None:
        rng = self._rng
        trees = [self._oak, self._lime, self._oak, self._birch, self._lime, self._spruce, self._fir]
        for bearing in np.linspace(0, 2 * np.pi, 130, endpoint=False):
            # Kinds grow in stands, so that no two directions look alike.
            species = trees[int(bearing * 1.9 + rng.normal(0, 0.9)) % len(trees)]
            self._stand(species, _toward(bearing) * rng.uniform(50, 110), rng.uniform(5.5, 11))
        for site in SITES.values():  # the gaps between the three views
            for species in [*trees, self._shrub, self._shrub, *self._rocks]:
                spot = _toward(np.radians(site.heading_deg + rng.uniform(38, 78))) * rng.uniform(15, 40)
                self._stand(species, spot, rng.uniform(5, 9) if species in trees else rng.uniform(0.7, 1.6))
        self._stand(self._lime, np.array([0.5, -0.5, 0]), 6)
        self._stand(self._rocks[0], np.array([-1.5, -2, 0]), 0.8)

    def _plant(
        self, site: Stance, species: Species, *right_ahead_height_m: tuple[float, float, float]
    ) -> None:
        for right_m, ahead_m, height_m in right_ahead_height_m:
            self._stand(species, seen_from(site, right_m, ahead_m), height_m)

    def _boulders(self, site: Stance, *right_ahead_height_m: tuple[float, float, float]) -> None:
        for boulder in right_ahead_height_m:
            self._plant(site, self._rocks[len(self.panels) % len(self._rocks)], boulder)

    def _stand(self, species: Species, foot_m: Floats, height_m: float) -> None:
        rows, columns = species.texture.levels[0].shape[:2]
        width_m = height_m * columns / rows * self._rng.uniform(0.9, 1.1)
        across = np.array([width_m, 0, 0])
        tint = tuple(self._rng.uniform(0.92, 1.08) + self._rng.uniform(-0.04, 0.04, 3))
        top_left = foot_m - across / 2 + UP * height_m
        self.panels.append(
            Panel(species.texture, species.kind, top_left, across, -UP * height_m, tint, swivels=True)
        )
        if species.kind != "grass" and np.linalg.norm(foot_m) < SHADOWS_WITHIN_M:
            self.shadows.append(foot_m[:2] + SHADOW_PER_M * height_m / 3 + RING * width_m * 0.42)

    def _path(self, *stops_m: Floats) -> None:
        along = np.linspace(0, 1, 24)[:, None]
        for start, end in pairwise(stop[:2] for stop in stops_m):
            bends = 0.025 * np.sin(2 * np.pi * along) * (end - start)[::-1] * [1, -1]
            self.paths.append(start + along * (end - start) + bends)

    def _fence(self, texture: Texture, height_m: float, start_m: Floats, end_m: Floats) -> None:
        lengths = round(float(np.linalg.norm(end_m - start_m)) / (2 * height_m))
        for a, b in pairwise(np.linspace(start_m, end_m, lengths + 1)):
            self.panels.append(Panel(texture, "fence", a + UP * height_m, b - a, -UP * height_m))
        self._shadow(np.array([start_m, end_m]), height_m / 2)

    def _building(
        self, middle_m: Floats, ridge_deg: float, size_m: tuple[float, float, float], style: Style
    ) -> None:
        width_m, length_m, eaves_m = size_m
        rise_m, overhang = 0.4 * width_m, 1.1
        along, across = (
            _toward(np.radians(ridge_deg)) * length_m,
            _toward(np.radians(ridge_deg + 90)) * width_m,
        )
        rng = self._rng
        gable = buildings.wall(
            rng, (width_m, eaves_m), rise_m, style.wall, style.boards, style.gable_openings
        )
        side = buildings.wall(rng, (length_m, eaves_m), 0, style.wall, style.boards, style.side_openings)
        roof = buildings.roof(rng, length_m, float(np.hypot(width_m / 2, rise_m)), style.roof)
        corners = middle_m + np.array([-along - across, -along + across, along + across, along - across]) / 2
        for i, (a, b) in enumerate(pairwise([*corners, corners[0]])):
            texture, height_m = (side, eaves_m) if i % 2 else (gable, eaves_m + rise_m)
            sunward = np.cross(UP, b - a)[:2] @ SHADOW_PER_M / np.linalg.norm(b - a)
            light = float(0.92 + 0.3 * sunward)
            tint = (light, light, light)
            self.panels.append(Panel(texture, "building", a + UP * height_m, b - a, -UP * height_m, tint))
        ridge_end = middle_m + UP * (eaves_m + rise_m + 0.05) - along * overhang / 2
        for slope in (across / 2 - UP * rise_m, -across / 2 - UP * rise_m):
            self.panels.append(Panel(roof, "building", ridge_end, along * overhang, slope * overhang))
        self._shadow(middle_m + (corners - middle_m) * overhang, eaves_m)

    def _shadow(self, footprint_m: Floats, height_m: float) -> None:
        self.shadows.append(np.vstack([footprint_m[:, :2], footprint_m[:, :2] + SHADOW_PER_M * height_m]))

    def _range(self, radius_m: float, height_m: float, colour: Colour, ruggedness: float) -> None:
        pieces = paint.hills(self._rng, 18, colour, ruggedness)
        feet = [_toward(bearing) * radius_m for bearing in np.linspace(0, 2 * np.pi, len(pieces) + 1)]
        for texture, (a, b) in zip(pieces, pairwise(feet), strict=True):
            self.panels.append(Panel(texture, "hill", a + UP * height_m, b - a, -UP * height_m))


def _toward(bearing_rad: float) -> Floats:
    return np.array([np.sin(bearing_rad), np.cos(bearing_rad), 0.0])
