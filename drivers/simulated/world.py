"""The simulated world as a camera sees it, with the truth about every pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from drivers.simulated.canvas import Canvas, Pixels
from drivers.simulated.scenery import Scenery
from drivers.simulated.stance import Stance
from drivers.simulated.terrain import Ground, Sky

SIZE = (640, 480)
HFOV_DEG = 62.0


@dataclass(frozen=True, eq=False)
class Rendering:
    image: Pixels  # RGB, uint8
    labels: Pixels  # uint8, an index into CLASSES
    depth_m: Pixels  # float32, along the lens's axis; infinite for sky


class World:
    """Never changes once built, so threads may share it."""

    def __init__(self, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self._sky = Sky(rng)
        scenery = Scenery(rng)
        self._ground = Ground(rng, scenery.paths, scenery.shadows)
        self._panels = scenery.panels

    def render(self, stance: Stance, size: tuple[int, int] = SIZE, hfov_deg: float = HFOV_DEG) -> Rendering:
        if stance.height_m <= 0:
            raise ValueError(f"The camera must be above the ground, not at {stance.height_m} m")
        canvas = Canvas(stance, size, hfov_deg)
        for strip in canvas.strips():
            self._sky.draw(strip)
            self._ground.draw(strip, canvas.eye_m, canvas.focal_px)
        canvas.draw(self._panels)
        with np.errstate(divide="ignore"):
            depth_m = 1 / np.abs(canvas.nearness)
        return Rendering(cv2.cvtColor(canvas.rgba, cv2.COLOR_RGBA2RGB), canvas.labels, depth_m)
