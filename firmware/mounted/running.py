"""The mounted modes: a season on a schedule, or one shot."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from firmware.daemon.running import WORTH_RESTING_S, Daemon
from firmware.daemon.state import Outlook
from firmware.mounted.halting import Halter
from firmware.mounted.watch import Watch

LOOK_S = 30.0  # how soon a jump of the clock is seen
BUSY_LOOK_S = 0.1
LONGEST_ANALYSIS_S = 120.0  # before switching off. What is left is done at a later start


def run(daemon: Daemon) -> None:
    """Until `daemon.mode_ended` is set, or the board halts."""
    clock, ended = daemon.rig.clock, daemon.mode_ended
    halter, offered_s = Halter(daemon, clock.monotonic_s()), math.nan
    with _watching(daemon) as watch:
        while not (ended.is_set() or daemon.stop.is_set()):
            due_s, now_s = watch.plan(), clock.monotonic_s()
            if due_s <= now_s:
                watch.shoot()
                continue
            if due_s - now_s > WORTH_RESTING_S:
                daemon.device.rest_camera()
            if daemon.settings.mounted.halt and offered_s != watch.last_s and now_s >= halter.not_before_s():
                if _is_busy(daemon, watch):
                    ended.wait(BUSY_LOOK_S)
                else:
                    offered_s = watch.last_s  # if it fails, it is tried again after the next shot
                    halter.halt_until(due_s)
            else:
                clock.wait_until(min(due_s, now_s + LOOK_S), ended)


def once(daemon: Daemon) -> None:
    """One shot now, whatever the schedule says."""
    clock, stop = daemon.rig.clock, daemon.stop
    daemon.mode, daemon.mode_ended = "mounted", stop
    halter, halts = Halter(daemon, since_s=0.0), daemon.settings.mounted.halt
    with _watching(daemon) as watch:
        watch.shoot()
        daemon.device.rest_camera()
        if halts:
            clock.wait_until(halter.not_before_s(), stop)
        while _is_busy(daemon, watch) and not stop.wait(BUSY_LOOK_S):
            pass
        if halts and not stop.is_set():
            watch.last_s = clock.monotonic_s()  # a shot that fell due meanwhile must not keep the board on
            halter.halt_until(watch.plan(), surely=True)
    stop.set()


@contextmanager
def _watching(daemon: Daemon) -> Iterator[Watch]:
    try:
        yield Watch(daemon)
    finally:
        daemon.capture.extra = {}
        for part in ("clock", "schedule"):
            daemon.device.faults.end(part)
        if daemon.outlook.wake_utc_s is None:
            daemon.outlook = Outlook()


def _is_busy(daemon: Daemon, watch: Watch) -> bool:
    """A copy is always waited for."""
    at_work = daemon.at_work()
    recent = daemon.rig.clock.monotonic_s() < watch.last_s + LONGEST_ANALYSIS_S
    return bool(at_work & {"stick", "copy"}) or (recent and "season" in at_work)
