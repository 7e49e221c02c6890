"""Switching off between shots, for solar power."""

import logging
from dataclasses import replace

from firmware.daemon.running import Daemon
from firmware.daemon.state import last_state
from firmware.settings import DAY_S
from firmware.stick.pairing import sticks

WAY_IN_S = 600.0  # how long a board stays on for a person
STICK_S = 15.0  # for a stick to be mounted and noticed
SHORTEST_OFF_S = 120.0  # any less saves nothing, and the alarm could ring before the board is off
EARLIEST_BOOT_S, LATEST_BOOT_S = -30.0, 300.0  # from the alarm, of a start that it caused

log = logging.getLogger(__name__)


class Halter:
    def __init__(self, daemon: Daemon, since_s: float) -> None:
        """A person's time runs from `since_s`, unless the alarm started the board."""
        self._daemon, clock = daemon, daemon.rig.clock
        self._start_s = clock.monotonic_s()
        wake_utc_s = state.outlook.wake_utc_s if (state := last_state(daemon.store.folder)) else None
        late_s = clock.wall_time(self._start_s)[0] - (wake_utc_s or 0)
        self._way_in_s = self._start_s if EARLIEST_BOOT_S <= late_s <= LATEST_BOOT_S else since_s + WAY_IN_S
        if daemon.settings.mounted.halt and self._way_in_s > self._start_s:
            log.info("not started by the alarm, so staying on for %.0f s", self._way_in_s - self._start_s)

    def not_before_s(self) -> float:
        stick_s = self._start_s + STICK_S if sticks() else self._start_s
        return max(self._way_in_s, self._daemon.attended_s + WAY_IN_S, stick_s)

    def halt_until(self, due_s: float, surely: bool = False) -> None:
        """Stops the daemon, unless the board has to stay on. It wakes each day, even in the polar night.

        `surely` is for a caller that will not be there for a shot that is near, which is then late.
        """
        daemon, clock, system = self._daemon, self._daemon.rig.clock, self._daemon.rig.system
        off_s = min(max(due_s - clock.monotonic_s(), SHORTEST_OFF_S * surely), DAY_S)
        if system is None or off_s < SHORTEST_OFF_S:
            return
        wake_utc_s = clock.wall_time(clock.monotonic_s() + off_s)[0]
        with daemon.device.faults.of("halt"):
            system.wake_at(wake_utc_s)
            daemon.device.faults.end("halt")
            before, daemon.outlook = daemon.outlook, replace(daemon.outlook, wake_utc_s=wake_utc_s)
            daemon.publish()
            try:
                system.halt()
            except Exception:
                daemon.outlook = before
                raise
            log.info("switching off for %.0f minutes", off_s / 60)
            daemon.stop.set()
