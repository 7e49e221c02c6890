"""What the daemon needs of each part. Real parts and their twins all fit these.

Every wait is bounded. A part that fails raises DeviceError, and tries to open itself again at the next call.
"""

from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

Floats = NDArray[np.float64]
Pixels = NDArray[np.uint8]  # (height, width, 3), RGB
KEYS = 4
SCREEN_SIZE = (264, 176)


class Clock(Protocol):
    @property
    def boot_id(self) -> str:
        """Monotonic times compare only within one boot."""

    @property
    def live(self) -> bool:
        """False where time stands still until asked to move, so that waiting loses nothing."""

    def monotonic_s(self) -> float: ...

    def is_synchronised(self) -> bool:
        """By the network, which is better than a person's word or an RTC."""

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
    position: tuple[float, float] | None = None  # of a recorded frame
    # The same view at about 640x480, if the camera has that for free.
    small: Pixels | None = field(default=None, compare=False)


class Glimpse(NamedTuple):
    monotonic_s: float
    image: Pixels  # the photo's view at about 640x480


class Camera(Protocol):
    def capture(self, moving: bool = False) -> Exposure:
        """A photo that began after this call. `moving` asks for a short exposure."""

    def glimpse(self) -> Glimpse:
        """A small frame for aiming, at much less cost than a photo."""

    def rest(self) -> None:
        """Save power until the next photo or glimpse."""


class Fix(NamedTuple):
    monotonic_s: float  # when it arrived
    latitude: float
    longitude: float
    accuracy_m: float | None = None
    utc_s: float | None = None  # only once the receiver's time can be trusted


class Gps(Protocol):
    def read(self) -> Fix | None:
        """The next fix. Waits for one, never over half a second."""


class KeyEvent(NamedTuple):
    key: int  # from 0, at the top
    kind: Literal["press", "hold", "repeat"]  # a press is told when the key comes up, unless it was held
    monotonic_s: float  # when the key went down


class Keys(Protocol):
    def read(self, timeout_s: float) -> list[KeyEvent]:
        """Polls until something happens, or for that long. Keys are seen only during this call."""


class Screen(Protocol):
    def show(self, picture: "Picture", quick: bool = False) -> None:
        """Returns once a 1-bit picture of SCREEN_SIZE can be seen. `quick` allows a partial refresh."""

    def sleep(self) -> None:
        """The picture stays."""

    def close(self) -> None:
        """Cuts short another thread's refresh."""


class Led(Protocol):
    def light(self, on: bool) -> None: ...


class Health(NamedTuple):
    temperature_c: float | None = None
    under_voltage: bool = False


class System(Protocol):
    def health(self) -> Health: ...

    def set_time(self, utc_s: float) -> None:
        """Set the system's clock, and the RTC if one is fitted."""

    def wake_at(self, utc_s: float) -> None:
        """Have the RTC start the board at that time by the system's clock. If this fails, do not halt."""

    def halt(self) -> None:
        """Begin a clean shutdown, and return."""


@dataclass(frozen=True, eq=False)
class Rig:
    """One device: its parts, and how they are put together. Only the camera is required."""

    clock: Clock
    camera: Camera
    imu: Imu | None
    hfov_deg: float
    camera_from_imu: Floats | None  # 3x3; None on real hardware, where `lookback calibrate` finds it
    device_id: str = ""  # of real hardware, under which its calibration is kept
    gps: Gps | None = None
    keys: Keys | None = None
    screen: Screen | None = None
    system: System | None = None
    led: Led | None = None
