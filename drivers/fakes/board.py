"""A whole Pi of fakes, standing still in the simulated world."""

from functools import cache, lru_cache

import cv2
import numpy as np

from drivers.board import Board
from drivers.clock import SystemClock
from drivers.devices import Floats, Pixels
from drivers.fakes.camera import FakePicamera2
from drivers.fakes.gpio import FakeButtons, FakeGpio
from drivers.fakes.gpsd import FakeGpsd
from drivers.fakes.i2c import FakeBus
from drivers.fakes.panel import FakePanel
from drivers.fakes.system import FakeSystem
from drivers.simulated import SITES, World
from drivers.simulated.devices import FIELD_UT, GRAVITY, MOUNTING, NOISE

STANCE = next(iter(SITES.values()))
POSITION = (47.0, 8.0)


class Fakes:
    """Each part, to look at or to break, and the board that they make."""

    def __init__(self) -> None:
        clock, self._noise = SystemClock(), np.random.default_rng(0)
        self.camera = FakePicamera2(scene=_scene)
        self.bus = FakeBus(clock, motion=self._motion)
        self.gpio, self.system = FakeGpio(), FakeSystem()
        self.buttons, self.panel = FakeButtons(self.gpio), FakePanel(self.gpio)
        self.gpsd = FakeGpsd(lambda: POSITION)
        self.board = Board(
            clock,
            self.system,
            picamera2=lambda: self.camera,
            gpio=lambda: self.gpio,
            i2c=lambda _: self.bus.open(),
            spi=self.panel.spi,
            gpsd=self.gpsd.connect,
            serial=lambda: "fake",
        )

    def _motion(self, times_s: Floats) -> Floats:
        return _still() + self._noise.normal(0, NOISE, (len(times_s), 9))


@cache
def _still() -> Floats:
    world_from_imu = STANCE.world_from_camera @ MOUNTING
    return np.hstack([np.zeros(3), GRAVITY @ world_from_imu, FIELD_UT @ world_from_imu])


@lru_cache(2)
def _scene(size: tuple[int, int], hfov_deg: float) -> Pixels:
    """Drawn small and enlarged, so that the fake takes little of the memory that is being measured."""
    small = World().render(STANCE, (640, round(640 * size[1] / size[0])), hfov_deg).image
    return np.asarray(cv2.resize(small, size), np.uint8)
