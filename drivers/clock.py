"""The machine's clock, and one that moves only when it is waited on."""

import math
import secrets
import time
from pathlib import Path
from threading import Condition, Event

from drivers.rtc import vouches

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SYNCHRONISED = "run/systemd/timesync/synchronized"
RECHECK_S = 60.0  # reading an RTC takes the I2C bus from the IMU
STEP_S = 1.0


class SystemClock:
    live = True

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root
        self._checked = (-math.inf, 0.0, False)  # when, at what offset from UTC, and the RTC's verdict
        self.boot_id = BOOT_ID.read_text().strip() if BOOT_ID.exists() else secrets.token_hex(16)

    def monotonic_s(self) -> float:
        return time.monotonic()

    def is_synchronised(self) -> bool:
        return (self._root / SYNCHRONISED).exists()

    def wall_time(self, monotonic_s: float) -> tuple[float, bool]:
        # A Pi boots with the time of its last shutdown, so the network or an RTC must vouch for it.
        offset_s = time.time() - time.monotonic()
        return monotonic_s + offset_s, self.is_synchronised() or self._rtc_agrees(offset_s)

    def wait_until(self, monotonic_s: float, stop: Event) -> None:
        stop.wait(monotonic_s - time.monotonic())

    def wait_for_change(self, after_s: float, timeout_s: float) -> None:
        time.sleep(timeout_s)

    def _rtc_agrees(self, offset_s: float) -> bool:
        checked_s, checked_offset_s, agrees = self._checked
        now_s = time.monotonic()
        if now_s - checked_s > RECHECK_S or abs(offset_s - checked_offset_s) > STEP_S:
            agrees = vouches(self._root, now_s + offset_s)
            self._checked = (now_s, offset_s, agrees)
        return agrees


class SteppedClock:
    """Recorded or scripted time. It jumps to whatever moment is waited for."""

    live = False

    def __init__(self, start_utc_s: float, boot_id: str, now_s: float = 0.0, trusted: bool = True) -> None:
        self._trusted = trusted
        self.boot_id = boot_id
        self._start_utc_s = start_utc_s
        self._now_s = now_s
        self._moved = Condition()

    def monotonic_s(self) -> float:
        return self._now_s

    def is_synchronised(self) -> bool:
        return False

    def wall_time(self, monotonic_s: float) -> tuple[float, bool]:
        return self._start_utc_s + monotonic_s, self._trusted

    def wait_until(self, monotonic_s: float, stop: Event) -> None:
        with self._moved:
            self._now_s = max(self._now_s, monotonic_s)
            self._moved.notify_all()

    def wait_for_change(self, after_s: float, timeout_s: float) -> None:
        with self._moved:
            self._moved.wait_for(lambda: self._now_s > after_s, timeout_s)
