"""What a live daemon tells other processes of itself, in a small file. Light to import, for `status`."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from firmware.daemon.space import spare_bytes
from store.disk import write_whole

if TYPE_CHECKING:
    from filelock import BaseFileLock

STATE, LOCK = "state.json", "daemon.lock"


@dataclass(frozen=True)
class Outlook:
    """What a schedule expects."""

    next_shot_utc_s: float | None = None
    bytes_per_day: float | None = None
    wake_utc_s: float | None = None  # by the system's clock, once the alarm is set

    def days_left(self, folder: Path, reserve_mb: int) -> int | None:
        if not self.bytes_per_day:
            return None
        return int(max(0, spare_bytes(folder, reserve_mb)) / self.bytes_per_day)


@dataclass(frozen=True)
class State:
    mode: str = ""
    reserve_mb: int = 0
    time_zone: str = ""
    faults: dict[str, str] = field(default_factory=dict)
    outlook: Outlook = Outlook()


def last_state(folder: Path) -> State | None:
    try:
        told = json.loads((folder / STATE).read_bytes())
        return State(**told | {"outlook": Outlook(**told["outlook"])})
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _lock(folder: Path) -> "BaseFileLock":
    from filelock import FileLock  # slow to import

    return FileLock(folder / LOCK, timeout=0, mode=0o660, thread_local=False)


def is_running(folder: Path) -> bool:
    """The system lets go of the lock however the daemon ends."""
    try:
        with _lock(folder):
            return False
    except TimeoutError:
        return True


class Publisher:
    def __init__(self, folder: Path) -> None:
        self._folder, self._writing = folder, Lock()
        self._running = _lock(folder)
        self._told: State | None = None

    def publish(self, state_now: Callable[[], State]) -> None:
        """Writes only a change. What a full card or another daemon prevents is left for the next call."""
        with self._writing, suppress(OSError):
            if not self._running.is_locked:
                self._running.acquire()
            if (state := state_now()) != self._told:  # asked under the lock, so no older one is written last
                write_whole(self._folder / STATE, json.dumps(asdict(state)).encode())
                self._told = state

    def close(self) -> None:
        self._running.release()
