"""A device fresh from the workbench, with every flaw that calibration must find, and hands to move it."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from drivers.devices import Camera, Clock, Exposure, Floats, Glimpse, Imu, ImuBatch, Rig
from drivers.simulated.devices import Scene, simulated_rig
from drivers.simulated.stance import Stance, rotations
from drivers.simulated.walk import Walk
from drivers.simulated.world import HFOV_DEG, SIZE


@dataclass(frozen=True, eq=False)
class Flaws:
    camera_from_imu: Floats
    offsets: Floats  # (3, 3): of gyro, accelerometer and compass
    gains: Floats  # (3, 3, 3): reading = gains @ truth + offset
    time_offset_s: float
    supposed_hfov_deg: float
    barrel: float  # the share by which the frame's sides are drawn in
    readout_s: float  # of the rolling shutter, from top to bottom

    @classmethod
    def random(cls, seed: int) -> "Flaws":
        rng = np.random.default_rng(seed)
        axis = rng.normal(size=4)  # a quaternion, so that every mounting is as likely
        turn = axis[1:] / np.linalg.norm(axis[1:]) * 2 * math.acos(axis[0] / np.linalg.norm(axis))
        skews = rng.uniform(-1, 1, (3, 3, 3)) * np.reshape([0.005, 0.005, 0.1], (3, 1, 1))
        return cls(
            np.asarray(cv2.Rodrigues(turn)[0], float),
            rng.uniform(-1, 1, (3, 3)) * [[0.2], [0.8], [150]],
            np.eye(3) * rng.uniform(0.97, 1.03, (3, 3, 1)) + (skews + skews.mT) / 2,
            rng.uniform(-0.1, 0.1),
            rng.uniform(45, 85),
            rng.uniform(-0.02, 0.02),
            rng.uniform(0.01, 0.03),
        )


@dataclass(frozen=True)
class FlawedImu:
    imu: Imu
    flaws: Flaws

    def read(self) -> ImuBatch:
        batch, flaws = self.imu.read(), self.flaws
        readings = np.einsum("sij,nsj->nsi", flaws.gains, batch.samples[:, 1:].reshape(-1, 3, 3))
        times_s = batch.samples[:, 0] + flaws.time_offset_s
        samples = np.column_stack([times_s, (readings + flaws.offsets).reshape(-1, 9)])
        return ImuBatch(samples, batch.until_s)


class FlawedCamera:
    """Only glimpses are flawed."""

    def __init__(self, camera: Camera, walk: Walk, start_s: float, flaws: Flaws) -> None:
        self._camera, self._walk, self._start_s, self._flaws = camera, walk, start_s, flaws

    def capture(self, moving: bool = False) -> Exposure:
        return self._camera.capture(moving)

    def glimpse(self) -> Glimpse:
        at_s, image = self._camera.glimpse()
        height, width = image.shape[:2]
        times_s = at_s - self._start_s + np.array([-0.5, 0.5]) * self._flaws.readout_s
        top, bottom = rotations(self._walk.track(times_s)[:, 3:])
        tip, pan, roll = cv2.Rodrigues(top.T @ bottom)[0].ravel().tolist()
        x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in (width, height)))
        late, swell = y / height, 1 + self._flaws.barrel * (x * x + y * y) / (width / 2) ** 2
        x, y, z = x * swell, y * swell, width / 2 / math.tan(math.radians(HFOV_DEG) / 2)
        scale = z / (z + late * (tip * y - pan * x))
        columns = (x + late * (pan * z - roll * y)) * scale + (width - 1) / 2
        rows = (y + late * (roll * x - tip * z)) * scale + (height - 1) / 2
        seen = cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return Glimpse(at_s, np.asarray(seen, np.uint8))

    def rest(self) -> None:
        pass


def flawed_rig(scene: Scene, walk: Walk, clock: Clock, flaws: Flaws, size: tuple[int, int] = SIZE) -> Rig:
    rig = simulated_rig(scene, walk, clock, camera_from_imu=flaws.camera_from_imu, size=size)
    imu = rig.imu and FlawedImu(rig.imu, flaws)
    camera = FlawedCamera(rig.camera, walk, clock.monotonic_s(), flaws)
    return Rig(clock, camera, imu, flaws.supposed_hfov_deg, None, "simulated")


def tumbling(stance: Stance, seed: int, rest_s: float) -> Walk:
    """Lies for 4 s, then turns to one random pose after another and rests in each."""
    rng = np.random.default_rng(seed)
    keyframes = [(0.0, stance), (4.0, stance)]
    for heading, sine, roll in rng.uniform([0, -1, 0], [360, 1, 360], (120, 3)):
        pose = replace(stance, heading_deg=heading, pitch_deg=math.degrees(math.asin(sine)), roll_deg=roll)
        keyframes += [(keyframes[-1][0] + 2, pose), (keyframes[-1][0] + 2 + rest_s, pose)]
    return Walk(keyframes)


def waving(stance: Stance, seed: int, swing_deg: tuple[float, float, float] = (20, 15, 25)) -> Walk:
    """Lies for 4 s, then swings in heading, pitch and roll about an elbow that wanders."""
    rng = np.random.default_rng(seed)
    lens_from_elbow_m = np.array([0.0, -0.15, 0.25])
    elbow_m = stance.position_m - stance.world_from_camera @ lens_from_elbow_m
    keyframes = [(0.0, stance), (4.0, stance)]
    for _ in range(150):
        angles = rng.uniform(-1, 1, 3) * swing_deg + [stance.heading_deg, stance.pitch_deg, stance.roll_deg]
        position_m = elbow_m + rng.normal(0, 0.02, 3) + rotations(angles) @ lens_from_elbow_m
        keyframes.append((keyframes[-1][0] + rng.uniform(0.7, 1.2), Stance(*position_m, *angles)))
    return Walk(keyframes)
