"""When to shoot: by time, by distance or at a change of view, and then at a steady moment."""

import math
from contextlib import suppress
from threading import Event

from drivers.devices import Fix
from drivers.errors import DeviceError
from firmware.daemon.capturing import FIRST_RETRY_S, LAST_RETRY_S
from firmware.daemon.running import WORTH_RESTING_S, Daemon, every
from firmware.frames.north import way
from vision.arrays import Array
from vision.novelty import gist, is_new

LOOK_S = 0.5  # at the GPS or the view
STANDSTILL_S = 60.0  # by distance, the camera rests after this long with no photo
WINDOW_S, WINDOW_SHARE = 1.0, 0.4  # the longest wait for a steady moment; of the time since the last photo
WATCH_SHARE = 0.4  # of the window, spent learning how steady it gets
FEEL_S, FEEL_SPAN_S = 0.025, 0.06  # well within a stride
STILL_DEG_PER_S = 3.0


class ByTime:
    def __init__(self, daemon: Daemon, ended: Event) -> None:
        self._daemon, self._ended, self._clock = daemon, ended, daemon.rig.clock
        self._settings = daemon.settings.headless
        self._times_s = every(self._settings.interval_s, self._clock)
        self.shot_s = -math.inf

    def wait(self) -> None:
        """Until a photo is due, or the mode ends."""
        due_s = next(self._times_s)
        if due_s - self._clock.monotonic_s() > WORTH_RESTING_S:
            self._daemon.device.rest_camera()
        self._clock.wait_until(due_s, self._ended)

    def note_shot(self) -> None:
        self.shot_s = self._clock.monotonic_s()


class _ByChange(ByTime):
    """By time for as long as the change cannot be told."""

    def wait(self) -> None:
        while not self._ended.is_set() and self.shot_s > -math.inf:
            self._clock.wait_until(self._clock.monotonic_s() + LOOK_S, self._ended)
            since_s = self._clock.monotonic_s() - self.shot_s
            changed = self._has_changed(since_s)
            if changed or (changed is None and since_s >= self._settings.interval_s):
                return

    def _has_changed(self, since_s: float) -> bool | None:
        raise NotImplementedError


class ByDistance(_ByChange):
    _shot_at: Fix | None = None

    def note_shot(self) -> None:
        super().note_shot()
        self._shot_at = self._daemon.device.fix() or self._shot_at

    def _has_changed(self, since_s: float) -> bool | None:
        if since_s > STANDSTILL_S:
            self._daemon.device.rest_camera()
        if (fix := self._daemon.device.fix()) is None:
            return None
        return not self._shot_at or way(self._shot_at[1:3], fix[1:3])[0] >= self._settings.distance_m


class ByView(_ByChange):
    _shot_of: Array | None = None

    def note_shot(self) -> None:
        super().note_shot()
        self._shot_of = self._look()

    def _has_changed(self, since_s: float) -> bool | None:
        seen = self._look()
        return None if seen is None or self._shot_of is None else is_new(self._shot_of, seen)

    def _look(self) -> Array | None:
        with suppress(DeviceError):  # the next photo tells of the fault
            return gist(self._daemon.device.glimpse()[0])
        return None


TRIGGERS = {"time": ByTime, "distance": ByDistance, "view": ByView}


def run(daemon: Daemon, ended: Event) -> None:
    clock, trigger = daemon.rig.clock, TRIGGERS[daemon.settings.headless.trigger](daemon, ended)
    while not (ended.is_set() or daemon.stop.is_set()):
        trigger.wait()
        steady(daemon, min(WINDOW_S, WINDOW_SHARE * (clock.monotonic_s() - trigger.shot_s)), ended)
        pause_s = FIRST_RETRY_S
        while not ended.is_set() and not daemon.capture.take(moving=True) and not daemon.stop.is_set():
            clock.wait_until(clock.monotonic_s() + pause_s, ended)
            pause_s = min(2 * pause_s, LAST_RETRY_S)
        if not ended.is_set():
            trigger.note_shot()


def steady(daemon: Daemon, window_s: float, ended: Event) -> None:
    """Return at one of the window's steadiest moments.

    A moment cannot be had back. So it watches first, then takes one as good as the best that it has seen,
    and asks for less as time runs out.
    """
    clock, felt = daemon.rig.clock, list[float]()
    start_s = clock.monotonic_s()
    while (waited_s := clock.monotonic_s() - start_s) < window_s and not ended.is_set():
        rate = daemon.device.tracker.turning_deg_per_s(FEEL_SPAN_S)
        spent = (waited_s / window_s - WATCH_SHARE) / (1 - WATCH_SHARE)
        if rate <= STILL_DEG_PER_S or (
            felt and spent > 0 and rate <= sorted(felt)[int(len(felt) * spent**2 / 2)]
        ):
            return
        felt.append(rate)
        clock.wait_until(clock.monotonic_s() + FEEL_S, ended)
