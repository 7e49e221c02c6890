"""A fixed camera at work: when its next shot is due, and taking it."""

import math
from collections.abc import Sequence
from concurrent.futures import wait
from datetime import UTC
from functools import partial

from firmware.daemon.capturing import LONGEST_COMMIT_S
from firmware.daemon.running import Daemon
from firmware.daemon.space import frame_bytes
from firmware.daemon.state import Outlook
from firmware.frames.timekeeping import mended
from firmware.mounted.balance import Balance
from firmware.mounted.schedule import Schedule, standard_offset_h
from firmware.season import shifts
from firmware.season.stations import known_station, note_station
from firmware.settings import DAY_S, Site
from store.records import FRAME, Moment, Station

LATEST_S = 300.0  # a shot that is later than this, or than half the interval, is left out
CLOSEST_S = 60.0  # to the last shot, so that a clock set back a little repeats none
RETRIES_S = (0.0, 2.0, 10.0, 30.0)
SETTLING_S, SETTLING_STEP_S = 15.0, 0.25
MOVED_DEG = 0.005  # of latitude or longitude; far more than a GPS wanders


def station_of(site: Site, position: Sequence[float] | None, utc_s: float) -> Station:
    station = Station(name=site.name)
    if position:
        station["position"] = list(position)
    if site.zone:
        station["utc_offset_h"] = standard_offset_h(site.zone, utc_s)
    return station


class Watch:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._clock, self._device = daemon, daemon.rig.clock, daemon.device
        self._balance, self._name = Balance(daemon), daemon.settings.site.name
        self._position: Sequence[float] | None = known_station(daemon.store, self._name).get("position")
        self._frame_bytes = frame_bytes(daemon.store)
        self._start_s = self._clock.monotonic_s()
        self.last_s = self._last_stored_s()  # monotonic, like all times here without "utc"
        self._planned: tuple[Schedule, float, float | None] | None = None  # after what, and the answer

    def plan(self) -> float:
        """When the next shot is due. It rests on the clock as it reads now, so a jump needs no mending."""
        daemon, now = self._daemon, self._device.moment()
        settings, offset_s = daemon.settings, now["utc_s"] - now["monotonic_s"]
        interval_s = settings.mounted.interval_s
        if now["trusted"]:
            position = self._locate()
            schedule = Schedule(
                settings.mounted, settings.site.zone or UTC, tuple(position) if position else None
            )
            after_s = max(
                now["monotonic_s"] - min(interval_s / 2, LATEST_S),
                self.last_s + min(interval_s / 4, CLOSEST_S),
            )
            utc_s = self._next_utc_s(schedule, after_s + offset_s)
            due_s = math.inf if utc_s is None else utc_s - offset_s
            shots = 0.0 if utc_s is None else schedule.shots_on_day_of(utc_s)
            self._device.faults.end("clock")
        else:
            due_s, shots = max(self.last_s + interval_s, self._start_s), DAY_S / interval_s
            utc_s = round(due_s + offset_s)
            self._device.faults.begin("clock", "the time is doubtful, so photos are taken round the clock")
        if utc_s is None:
            self._device.faults.begin("schedule", "in these hours, the sun never reaches lowest_sun_deg")
        else:
            self._device.faults.end("schedule")
        daemon.outlook = Outlook(utc_s, self._frame_bytes and self._frame_bytes * shots)
        return due_s

    def shoot(self) -> bool:
        """Whether a frame was stored. Either way this shot is over."""
        daemon, frame = self._daemon, None
        if daemon.capture.has_room():
            self._settle()
            self._prepare(self._device.moment())
            for pause_s in RETRIES_S:
                self._clock.wait_until(self._clock.monotonic_s() + pause_s, daemon.mode_ended)
                if daemon.mode_ended.is_set():
                    break
                self.last_s = self._clock.monotonic_s()
                if frame := daemon.capture.take():
                    break
        if frame is None:
            self.last_s = self._clock.monotonic_s()
            return False
        if not wait([frame], LONGEST_COMMIT_S).done or frame.exception():
            return False
        self._frame_bytes = frame_bytes(daemon.store)
        daemon.after_analysis("season", partial(shifts.track, daemon.analyst, self._name))
        return True

    def _next_utc_s(self, schedule: Schedule, after_utc_s: float) -> float | None:
        """Remembered, as the search through a polar night is long."""
        if self._planned:
            planned, since_utc_s, utc_s = self._planned
            if planned == schedule and since_utc_s - 1 <= after_utc_s < (utc_s or since_utc_s + DAY_S):
                return utc_s
        self._planned = schedule, after_utc_s, schedule.after(after_utc_s)
        return self._planned[2]

    def _prepare(self, now: Moment) -> None:
        daemon, site, position = self._daemon, self._daemon.settings.site, self._locate()
        with daemon.guarded("station"):
            note_station(daemon.store, station_of(site, position, now["utc_s"]) | {"name": self._name})
        self._balance.fix_in_daylight(position, now["utc_s"] if now["trusted"] else None)
        extra: dict[str, object] = {"station": self._name}
        if position and not self._device.fix():
            extra["position"] = list(position)
        daemon.capture.extra = extra | ({"auto_balance": True} if self._balance.is_automatic else {})

    def _locate(self) -> Sequence[float] | None:
        if given := self._daemon.settings.site.position:
            return given
        if (fix := self._device.fix()) and (
            not self._position or math.dist(self._position, (fix.latitude, fix.longitude)) > MOVED_DEG
        ):
            self._position = fix.latitude, fix.longitude
        return self._position

    def _settle(self) -> None:
        """Just after a start, the attitude filter needs a moment."""
        daemon = self._daemon
        while daemon.rig.imu and (now_s := self._clock.monotonic_s()) < self._start_s + SETTLING_S:
            attitude = self._device.tracker.attitude_at(now_s, SETTLING_STEP_S)
            if (attitude and attitude["settled"]) or "IMU" in self._device.faults.now():
                return
            if daemon.mode_ended.is_set():
                return
            self._clock.wait_until(now_s + SETTLING_STEP_S, daemon.mode_ended)

    def _last_stored_s(self) -> float:
        """So that a restart does not take the same shot again."""
        facts, now = self._daemon.store.facts, self._device.moment()
        frame = next(facts.index.newest(FRAME), None)
        if frame is None or frame.value.get("station") != self._name or "moment" not in frame.value:
            return -math.inf
        then = mended(facts, frame.value["moment"])
        if then["boot"] == now["boot"]:
            return then["monotonic_s"]
        ago_s = now["utc_s"] - then["utc_s"]
        return now["monotonic_s"] - ago_s if then["trusted"] and now["trusted"] and ago_s >= 0 else -math.inf
