"""The machine's clock, and one that moves only when it is waited on."""

import secrets
import time
from pathlib import Path
from threading import Condition, Event

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SYNCHRONISED = Path("/run/systemd/timesync/synchronized")


class SystemClock:
    live = True

    def __init__(self) -> None:
        self.boot_id = BOOT_ID.read_text().strip() if BOOT_ID.exists() else secrets.token_hex(16)

    def monotonic_s(self) -> float:
        return time.monotonic()

    def wall_time(self, monotonic_s: float) -> tuple[float, bool]:
        # A Pi boots with the time of its last shutdown, so only a synchronised clock is believed.
        return time.time() - (time.monotonic() - monotonic_s), SYNCHRONISED.exists()

    def wait_until(self, monotonic_s: float, stop: Event) -> None:
        stop.wait(monotonic_s - time.monotonic())

    def wait_for_change(self, after_s: float, timeout_s: float) -> None:
        time.sleep(timeout_s)


class SteppedClock:
    """Recorded or scripted time. It jumps to whatever moment is waited for."""

    live = False

    def __init__(self, start_utc_s: float, boot_id: str, now_s: float = 0.0) -> None:
        self.boot_id = boot_id
        self._start_utc_s = start_utc_s
        self._now_s = now_s
        self._moved = Condition()

    def monotonic_s(self) -> float:
        return self._now_s

    def wall_time(self, monotonic_s: float) -> tuple[float, bool]:
        return self._start_utc_s + monotonic_s, True

    def wait_until(self, monotonic_s: float, stop: Event) -> None:
        with self._moved:
            self._now_s = max(self._now_s, monotonic_s)
            self._moved.notify_all()

    def wait_for_change(self, after_s: float, timeout_s: float) -> None:
        with self._moved:
            self._moved.wait_for(lambda: self._now_s > after_s, timeout_s)
