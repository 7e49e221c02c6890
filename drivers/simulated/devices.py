"""The camera and the IMU of a walk through the simulated world."""

import math
from typing import Protocol

import cv2
import numpy as np

from drivers.devices import Clock, Exposure, Floats, Glimpse, ImuBatch, Rig
from drivers.simulated.canvas import Pixels
from drivers.simulated.stance import Stance, rotations
from drivers.simulated.walk import Walk
from drivers.simulated.world import HFOV_DEG, SIZE

# A board on the camera's back, a quarter turn round. Not its own inverse, so a transposed use shows.
MOUNTING = np.array([[0.0, 0.0, -1.0], [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
RATE_HZ = 100
MOST_SAMPLES = 4 * RATE_HZ  # in one read
WAIT_S = 0.02
GRAVITY = np.array([0.0, 0.0, 9.81])  # as an accelerometer at rest feels it
FIELD_UT = np.array([0.0, 20.0, -44.0])  # middle latitudes: 48 µT, dipping 66 degrees
NOISE = np.repeat([0.002, 0.03, 0.5], 3)  # of one sample from a cheap chip: rad/s, m/s², µT
GYRO_BIAS_RAD_PER_S = 0.005
PIXEL_NOISE = 3  # grey levels either way
JPEG_QUALITY = 90


class Seen(Protocol):
    @property
    def image(self) -> Pixels: ...


class Scene(Protocol):
    """What a camera can be pointed at: a `World` or a `Panorama`."""

    def render(self, stance: Stance, size: tuple[int, int] = ..., hfov_deg: float = ...) -> Seen: ...


class SimulatedCamera:
    def __init__(
        self, world: Scene, walk: Walk, clock: Clock, start_s: float, seed: int, size: tuple[int, int]
    ) -> None:
        self._world, self._walk, self._clock = world, walk, clock
        self._start_s, self._seed, self._size = start_s, seed, size

    def capture(self, moving: bool = False) -> Exposure:
        now_s, image = self.glimpse()
        bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        return Exposure(
            now_s, cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        )

    def glimpse(self) -> Glimpse:
        now_s = self._clock.monotonic_s()
        t_s = now_s - self._start_s
        image = self._world.render(self._walk.at(t_s), self._size).image
        rng = np.random.default_rng([self._seed, round(t_s * 1e6)])
        grain = rng.integers(0, 2 * PIXEL_NOISE + 1, image.shape, np.uint8)
        return Glimpse(now_s, np.asarray(cv2.addWeighted(image, 1, grain, 1, -PIXEL_NOISE), np.uint8))

    def rest(self) -> None:
        pass


class SimulatedImu:
    def __init__(self, walk: Walk, clock: Clock, start_s: float, seed: int, camera_from_imu: Floats) -> None:
        self._walk, self._clock, self._start_s = walk, clock, start_s
        self._seed, self._camera_from_imu = seed, camera_from_imu
        self._gyro_bias = np.random.default_rng(seed).uniform(-1, 1, 3) * GYRO_BIAS_RAD_PER_S
        self._sent = 0

    def read(self) -> ImuBatch:
        now_s = self._clock.monotonic_s()
        if self._due(now_s) <= self._sent:
            self._clock.wait_for_change(now_s, WAIT_S)
            now_s = self._clock.monotonic_s()
        first, self._sent = self._sent, min(self._due(now_s), self._sent + MOST_SAMPLES)
        t_s = np.arange(first, self._sent) / RATE_HZ
        readings = self._ideal(t_s) + self._noise(first, self._sent)
        readings[:, :3] += self._gyro_bias
        samples = np.column_stack([self._start_s + t_s, readings])
        return ImuBatch(samples, until_s=self._start_s + (self._sent - 1) / RATE_HZ)

    def _due(self, now_s: float) -> int:
        """How many samples exist. One lies past now, so a photo's pose is known without the clock moving."""
        return math.floor((now_s - self._start_s) * RATE_HZ) + 2

    def _ideal(self, t_s: Floats) -> Floats:
        """Gyro, accelerometer and compass (n, 9) without errors, by central differences of the walk."""
        step_s = 0.5 / RATE_HZ
        track = np.stack([self._walk.track(t_s + shift_s) for shift_s in (-step_s, 0, step_s)])
        before, world_from_imu, after = rotations(track[..., 3:]) @ self._camera_from_imu
        turn = before.mT @ after
        gyro = (turn - turn.mT)[:, [2, 0, 1], [1, 2, 0]] / (4 * step_s)
        force = np.diff(track[..., :3], n=2, axis=0)[0] / step_s**2 + GRAVITY
        return np.hstack([gyro, np.einsum("ni,nij->nj", force, world_from_imu), FIELD_UT @ world_from_imu])

    def _noise(self, first: int, end: int) -> Floats:
        """Seeded second by second, so a sample is the same however the reads fall."""
        seconds = range(first // RATE_HZ, end // RATE_HZ + 1)
        blocks = [np.random.default_rng([self._seed, s, 1]).normal(0, NOISE, (RATE_HZ, 9)) for s in seconds]
        return np.concatenate(blocks)[first % RATE_HZ :][: end - first]


def simulated_rig(
    world: Scene,
    walk: Walk,
    clock: Clock,
    seed: int = 0,
    camera_from_imu: Floats = MOUNTING,
    size: tuple[int, int] = SIZE,
) -> Rig:
    """A device that sets out on the walk now."""
    start_s = clock.monotonic_s()
    camera = SimulatedCamera(world, walk, clock, start_s, seed, size)
    imu = SimulatedImu(walk, clock, start_s, seed, camera_from_imu)
    return Rig(clock, camera, imu, HFOV_DEG, camera_from_imu)
