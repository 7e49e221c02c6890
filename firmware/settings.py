"""What can be set. systemd/settings.toml explains each key, and settings_file.py reads it."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

DAY_S = 86_400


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

    @property
    def span_s(self) -> tuple[int, int]:
        """The first and last second of `hours`, from midnight. The last may lie in the next day."""
        if not self.hours.strip():
            return 0, DAY_S - 1
        times = [_seconds_of(each) for each in re.split("[-\u2013\u2014]|to", self.hours.lower())]
        first_s, last_s = times[0], times[-1]
        if first_s is None or last_s is None or len(times) > 2 or (len(times) == 2 and first_s == last_s):
            raise ValueError(
                f'hours is "{self.hours}", and must be two times of the 24-hour clock, such as "6:00-20:00", '
                'or one, such as "12:00"'
            )
        return first_s, last_s + DAY_S * (last_s < first_s)

    def __post_init__(self) -> None:
        _ = self.span_s


def _seconds_of(time: str) -> int | None:
    found = re.fullmatch(r"(\d\d?)(?:[:.h]?([0-5]\d))?", time.strip())
    seconds = 3600 * int(found[1]) + 60 * int(found[2] or 0) if found else None
    return seconds if seconds is not None and seconds <= DAY_S else None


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
        if not self.name.strip():
            raise ValueError("name is empty")
        if self.position and abs(self.position[0]) > 90:
            raise ValueError("position is latitude, from -90 to 90, and then longitude")
        if self.time_zone:
            names = (each for each in available_timezones() if each.lower() == self.time_zone.lower())
            object.__setattr__(self, "time_zone", next(names, self.time_zone))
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
