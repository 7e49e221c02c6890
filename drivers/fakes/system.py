"""A system that only notes what it is asked to do."""

from dataclasses import dataclass, field

from drivers.devices import Health
from drivers.errors import DeviceError


@dataclass
class FakeSystem:
    temperature_c: float | None = 45.0
    under_voltage: bool = False
    has_alarm: bool = True
    allowed: bool = True  # False where polkit refuses
    times_set: list[float] = field(default_factory=list)
    wake_utc_s: float | None = None
    halted: bool = False

    def health(self) -> Health:
        return Health(self.temperature_c, self.under_voltage)

    def set_time(self, utc_s: float) -> None:
        self._ask()
        self.times_set.append(utc_s)

    def wake_at(self, utc_s: float) -> None:
        self._ask()
        if not self.has_alarm:
            raise DeviceError("no RTC with an alarm can wake this board")
        self.wake_utc_s = utc_s

    def halt(self) -> None:
        self._ask()
        self.halted = True

    def describe(self) -> str:
        return f"a fake system, supply {'too low' if self.under_voltage else 'good'}"

    def close(self) -> None:
        """Nothing is held open."""

    def _ask(self) -> None:
        if not self.allowed:
            raise DeviceError("access denied: run the installer again, which allows it")
