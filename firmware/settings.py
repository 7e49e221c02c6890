"""What can be set. systemd/settings.toml explains each key, and settings_file.py reads it."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones


def within(low: float, high: float, default: Any = None, length: int | None = None) -> Any:
    """A number, or a list of `length` numbers, with its limits."""
    return field(default=default, metadata={"limits": (low, high), "length": length})


@dataclass(frozen=True)
class Capture:
    mode: Literal["auto", "handheld", "mounted", "headless"] = "auto"
    reserve_mb: int = within(0, 1_000_000, 300)


@dataclass(frozen=True)
class Mounted:
    interval_s: float = within(1, 86_400, 1800.0)
    hours: str = ""
    lowest_sun_deg: float = within(-90, 90, -6.0)
    halt: bool = False


@dataclass(frozen=True)
class Headless:
    trigger: Literal["time", "distance", "view"] = "time"
    interval_s: float = within(0.1, 86_400, 5.0)
    distance_m: float = within(1, 100_000, 10.0)
    led_pin: int | None = within(0, 27)


@dataclass(frozen=True)
class Camera:
    size: Literal["binned", "full"] = "binned"
    white_balance: tuple[float, ...] | None = within(0.1, 32, length=2)
    focus_dioptres: float | None = within(0, 35)
    hfov_deg: float | None = within(1, 170)


@dataclass(frozen=True)
class Imu:
    enabled: bool = True
    bus: int = within(0, 99, 1)
    address: int | None = within(0x08, 0x77)
    rate_hz: Literal[100, 200] = 100
    compass_axes: str = "x,y,z"

    def __post_init__(self) -> None:
        if self.compass_axes != Imu.compass_axes:
            from drivers.pi.imu.compass import axes_matrix  # loads numpy

            axes_matrix(self.compass_axes)


@dataclass(frozen=True)
class Screen:
    enabled: bool = True


@dataclass(frozen=True)
class Keys:
    enabled: bool = True
    pins: tuple[int, ...] = within(0, 27, (5, 6, 13, 19), length=4)


@dataclass(frozen=True)
class Gps:
    enabled: bool = True
    port: int = within(1, 65_535, 2947)


@dataclass(frozen=True)
class Site:
    name: str = "site"
    position: tuple[float, ...] | None = within(-180, 180, length=2)
    declination_deg: float | None = within(-180, 180)
    time_zone: str = ""

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.time_zone) if self.time_zone else None

    def __post_init__(self) -> None:
        if self.position and abs(self.position[0]) > 90:
            raise ValueError("position is latitude, from -90 to 90, and then longitude")
        try:
            _ = self.zone
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            close = get_close_matches(self.time_zone.title(), available_timezones(), 3) or ["Europe/Zurich"]
            raise ValueError(
                f'time_zone is "{self.time_zone}", and must be a name such as {", ".join(close)}'
            ) from error


@dataclass(frozen=True)
class Sync:
    inbox: str = ""
    outbox: str = ""
    copy_results: bool = False


@dataclass(frozen=True)
class Power:
    on_battery: bool = True


@dataclass(frozen=True)
class Settings:
    capture: Capture = field(default_factory=Capture)
    mounted: Mounted = field(default_factory=Mounted)
    headless: Headless = field(default_factory=Headless)
    camera: Camera = field(default_factory=Camera)
    imu: Imu = field(default_factory=Imu)
    screen: Screen = field(default_factory=Screen)
    keys: Keys = field(default_factory=Keys)
    gps: Gps = field(default_factory=Gps)
    site: Site = field(default_factory=Site)
    sync: Sync = field(default_factory=Sync)
    power: Power = field(default_factory=Power)
