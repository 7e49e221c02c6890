"""What the daemon needs of a clock, an IMU and a camera. Real parts and their twins all fit these."""

from dataclasses import dataclass
from threading import Event
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class DeviceError(Exception):
    """This call failed; a later one may work."""


class Clock(Protocol):
    @property
    def boot_id(self) -> str:
        """Monotonic times compare only within one boot."""

    @property
    def live(self) -> bool:
        """False where time stands still until asked to move, so that waiting loses nothing."""

    def monotonic_s(self) -> float: ...

    def wall_time(self, monotonic_s: float) -> tuple[float, bool]:
        """That moment in seconds since 1970 UTC, and whether to trust it."""

    def wait_until(self, monotonic_s: float, stop: Event) -> None:
        """Return at that moment, or as soon as `stop` is set."""

    def wait_for_change(self, after_s: float, timeout_s: float) -> None:
        """Pause a device that has nothing new, until time has moved past `after_s` or for `timeout_s`."""


@dataclass(frozen=True, eq=False)
class ImuBatch:
    samples: Floats  # (n, 10): t in s, gyro in rad/s, acceleration in m/s², compass in µT or NaN
    until_s: float  # no sample needed to find the pose at this time or earlier is still to come


class Imu(Protocol):
    def read(self) -> ImuBatch:
        """The samples since the last call, perhaps none. Waits a moment for some, never over 0.1 s."""


@dataclass(frozen=True)
class Exposure:
    monotonic_s: float  # the middle of the exposure
    jpeg: bytes
    source: str = ""  # the file of a recorded frame


class Camera(Protocol):
    def capture(self) -> Exposure: ...


@dataclass(frozen=True, eq=False)
class Rig:
    """One device: its parts, and how they are put together."""

    clock: Clock
    camera: Camera
    imu: Imu | None
    hfov_deg: float
    camera_from_imu: Floats  # 3x3
