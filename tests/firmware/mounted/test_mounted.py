"""The real daemon on a clock that is live, but leaps over each wait once the work under way is done."""

import errno
import os
import time
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from drivers.clock import SteppedClock, SystemClock
from drivers.fakes.system import FakeSystem
from drivers.simulated import simulated_rig, tour
from firmware import mounted
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon import analysing, space
from firmware.daemon.running import Daemon
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.timekeeping import set_clock
from firmware.handheld.status import summary
from firmware.handheld.ui import Ui
from firmware.season import shifts
from firmware.season.stations import stations
from firmware.settings import Mounted, Settings, Site
from firmware.settings_file import load
from store.records import FRAME
from store.store import Store
from tests.waiting import until

MIDNIGHT_S, HOUR_S = datetime(2026, 3, 20, tzinfo=UTC).timestamp(), 3600
SITE = Site("Oak", (47.37, 8.54), time_zone="Europe/Zurich")


class LeapingClock(SteppedClock):
    live = True

    def __init__(self, utc_s, trusted, events):
        super().__init__(utc_s, str(utc_s), trusted=trusted)
        self.events = sorted(events.items())

    def is_synchronised(self):
        return self._trusted

    def jump(self, by_s):
        self._start_utc_s, self._trusted = self._start_utc_s + by_s, True

    def wait_until(self, monotonic_s, stop):
        until(lambda: not self.daemon.at_work() or self.daemon.stop.is_set())
        super().wait_until(monotonic_s, stop)
        while self.events and self.events[0][0] * HOUR_S <= monotonic_s:
            self.events.pop(0)[1](self.daemon)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def tracked(monkeypatch):
    calls = []
    monkeypatch.setattr(
        shifts, "track", lambda analyst, name: calls.append(analyst.engine.store.facts.count(FRAME))
    )
    return calls


@pytest.fixture
def watch(store, field, tracked):
    """Runs for some hours. `events` are called with the daemon, each at its hour of the run."""

    def run(
        span_h, events=(), from_h=0.0, trusted=True, site=SITE, system=None, mode=mounted.run, **schedule
    ):
        events = {**dict(events), span_h: lambda daemon: daemon.mode_ended.set()}
        clock = LeapingClock(MIDNIGHT_S + from_h * HOUR_S, trusted, events)
        rig = replace(simulated_rig(field.world, tour(), clock, size=(64, 48)), imu=None, system=system)
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))
        clock.daemon = Daemon(
            analyst, rig, Settings(mounted=Mounted(**{"interval_s": HOUR_S} | schedule), site=site)
        )
        clock.daemon.run(mode)
        return clock.daemon

    return run


@pytest.fixture
def card(monkeypatch):
    card = SimpleNamespace(free=10**9)
    monkeypatch.setattr(space.shutil, "disk_usage", lambda _: card)
    return card


def shots(store):
    return sorted(
        (frame.value for frame in store.facts.all(FRAME)), key=lambda it: it["moment"]["monotonic_s"]
    )


def hours(store):
    return [round((shot["moment"]["utc_s"] - MIDNIGHT_S) / HOUR_S, 2) for shot in shots(store)]


def test_a_day_by_the_sun(watch, store, tracked):
    daemon = watch(24)
    assert hours(store) == list(range(5, 19))  # civil twilight is from 4:59 to 18:08 UTC
    assert {(it["station"], *it["position"], it["auto_balance"]) for it in shots(store)} == {
        ("Oak", 47.37, 8.54, True)
    }
    assert stations(store) == [{"name": "Oak", "position": [47.37, 8.54], "utc_offset_h": 1}]
    assert (daemon.capture.extra, tracked) == ({}, list(range(1, 15)))


def test_the_camera_is_off_between_shots(watch):
    calls = []

    def spy(daemon):
        camera, capture = daemon.rig.camera, daemon.rig.camera.capture
        camera.rest, camera.capture = lambda: calls.append("r"), lambda _: calls.append("c") or capture()

    watch(2.5, {0.5: spy}, from_h=10)
    assert "".join(calls).count("rcr") == 2


def test_round_the_clock_until_the_time_is_known(watch, store):
    watch(8, {2.5: lambda daemon: daemon.rig.clock.jump(-HOUR_S)}, trusted=False)
    assert [shot["moment"]["monotonic_s"] / HOUR_S for shot in shots(store)] == [0, 1, 2, 6, 7]


@pytest.mark.parametrize(
    ("at_h", "by_s", "expected"),
    [
        (1.005, -45, [8, 9, 10, 11]),
        (1.005, -3 * HOUR_S, [8, 9, 7, 8]),
        (1.005, 24 * HOUR_S, [8, 9, 34, 35]),
        (1.5, 1980, [8, 9, 10.05, 11, 12]),
    ],
)
def test_a_jump_brings_no_burst_and_no_long_wait(watch, store, at_h, by_s, expected):
    watch(3.5, {at_h: lambda daemon: daemon.rig.clock.jump(by_s)}, from_h=8)
    assert hours(store) == pytest.approx(expected, abs=0.011)


def test_a_restart_repeats_no_shot(watch, store):
    watch(0.01, from_h=8), watch(0.5, from_h=8.02)
    assert hours(store) == [8]


def test_it_halts_once_the_owner_has_had_time_and_at_once_after_its_alarm(watch, store, tracked):
    first, second = FakeSystem(), FakeSystem()
    assert watch(5, from_h=17, system=first, halt=True).rig.clock.monotonic_s() == 600
    assert (first.halted, first.wake_utc_s) == (True, MIDNIGHT_S + 18 * HOUR_S)
    assert watch(5, from_h=18.01, system=second, halt=True).rig.clock.monotonic_s() == 0
    assert (second.halted, second.wake_utc_s) == (True, pytest.approx(MIDNIGHT_S + 29 * HOUR_S, abs=0.01))
    assert tracked == [1, 2]


def test_without_an_alarm_it_stays_on_and_goes_on(watch, store):
    daemon = watch(2.5, from_h=8, system=FakeSystem(has_alarm=False), halt=True)
    assert (daemon.rig.system.halted, hours(store)) == (False, [8, 9, 10])
    assert "no RTC" in daemon.device.faults.now()["halt"]


def test_once_halts_until_the_next_shot(watch, store):
    system = watch(5, from_h=2, system=FakeSystem(), halt=True, mode=mounted.once).rig.system
    assert (hours(store), system.halted, system.wake_utc_s) == ([2], True, MIDNIGHT_S + 5 * HOUR_S)


def test_the_reserve_pauses_and_says_so(watch, store, card):
    seen = []

    def look(daemon):
        seen.append(summary(Ui(daemon)))

    def press(daemon):
        with pytest.raises(space.NoRoomError, match="card is full"):
            Ui(daemon).photo()

    events = {0.4: look, 0.5: lambda _: setattr(card, "free", 299e6), 1.4: look, 1.5: press}
    daemon = watch(3.5, events | {2.5: lambda _: setattr(card, "free", 1e9)}, from_h=8)
    days = int(700e6 / (14 * (space.BESIDE_A_PHOTO_BYTES + len(store.photos.get(shots(store)[0]["photo"])))))
    assert seen == [
        ["1 photo", f"1.0 GB: {days} days", "Next 20 Mar 10:00 CET"],
        ["1 photo", "0.3 GB: 0 days", "Card full: paused"],
    ]
    assert (hours(store), daemon.device.faults.now()) == ([8, 11], {})


def test_a_really_full_card_only_pauses(watch, store, monkeypatch):
    put, seen = store.photos.put, []

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    events = {
        0.5: lambda _: monkeypatch.setattr(store.photos, "put", full),
        1.5: lambda daemon: seen.append(daemon.device.faults.now()),
        2.5: lambda _: monkeypatch.setattr(store.photos, "put", put),
    }
    daemon = watch(3.5, events, from_h=8)
    assert (seen, hours(store), daemon.device.faults.now()) == ([{"space": space.FULL}], [8, 11], {})


def test_any_worker_outlives_a_full_card(watch, store, monkeypatch):
    errors = [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))]
    monkeypatch.setattr(space, "RETRY_S", 0)

    def mode(daemon):
        if errors:
            raise errors.pop()
        mounted.run(daemon)

    watch(0.5, from_h=8, mode=mode)
    assert hours(store) == [8]


@pytest.mark.parametrize(
    ("state", "part"), [({"temperature_c": 79}, "heat"), ({"under_voltage": True}, "supply")]
)
def test_strain_slows_analysis_and_costs_no_photo(watch, store, monkeypatch, state, part):
    rests = []
    monkeypatch.setattr(analysing, "rest_s", lambda worked_s: rests.append(worked_s) or 0)
    daemon = watch(2.5, from_h=8, system=FakeSystem(**state))
    assert (hours(store), list(daemon.device.faults.now())) == ([8, 9, 10], [part])
    assert len(rests) >= 3


def test_status_tells_of_a_running_daemon(watch, lookback):
    said = []

    def ask(daemon):
        daemon.device.faults.begin("IMU", "no answer")
        daemon.publish()
        said.append(lookback("status", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}))

    watch(0.6, {0.5: ask}, from_h=8)
    for words in ("daemon   running", "2026-03-20 10:00:00 CET", " days", "fault    IMU: no answer"):
        assert words in said[0].stdout
    assert "numpy" not in said[0].stderr
    assert "not running" in lookback("status").stdout


def test_the_command_shoots_once_and_fixes_the_white_balance(lookback, command, lossless_imu):
    # A place where it is now about noon.
    longitude = 180 - time.time() % 86_400 / 240
    (settings := lookback.folder / "settings.toml").write_text(
        f"[site]\nposition = [0, {longitude}]\n[gps]\nenabled = false\n[screen]\nenabled = false\n"
    )

    with Store(lookback.store) as store:
        set_clock(store.facts, SystemClock(), None, time.time())
    done = command("--settings", settings, "run", "--once")
    assert (done.exit_code, done.stdout) == (0, "Stored 1 new frame.\n")
    assert load(settings).camera.white_balance == (1.9, 1.6)
    with Store(lookback.store) as store:
        (shot,) = shots(store)
    assert shot["attitude"]["settled"]
    assert "auto_balance" not in shot
