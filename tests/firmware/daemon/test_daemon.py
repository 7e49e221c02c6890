"""The workers of a live daemon, each with one of the others held up."""

import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from threading import Event
from types import SimpleNamespace

import pytest

from drivers.clock import SystemClock
from drivers.errors import DeviceError
from drivers.simulated import simulated_rig, tour
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon import device as device_module
from firmware.daemon import workers
from firmware.daemon.running import Daemon, every, on_schedule
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.timekeeping import mended, set_clock
from store.records import FRAME
from store.store import Store
from tests.waiting import until

GRACES = {name: getattr(workers, name) for name in ("GRACE_S", "BUSY_GRACE_S")}  # before `patience`


@pytest.fixture
def analyst(tmp_path):
    with Store(tmp_path) as store:
        yield Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))


@pytest.fixture
def rig(field):
    return simulated_rig(field.world, tour(), SystemClock(), size=(160, 120))


def test_capture_does_not_wait_for_analysis(analyst, rig, monkeypatch):
    all_shot, analyse = Event(), analyst.analyse
    monkeypatch.setattr(analyst, "analyse", lambda frame: until(all_shot.is_set) and analyse(frame))

    def schedule():
        yield from islice(every(0.01, rig.clock), 20)
        all_shot.set()

    Daemon(analyst, rig).run(on_schedule(schedule()))
    assert analyst.engine.store.facts.count(FRAME) == 20
    assert not list(analyst.engine.results.pending())


def test_frames_are_stored_when_the_imu_fails(analyst, rig):
    class LooseWire:
        def read(self):
            raise DeviceError("no answer")

    Daemon(analyst, replace(rig, imu=LooseWire())).run(on_schedule(islice(every(0.01, rig.clock), 3)))
    assert ["attitude" in frame.value for frame in analyst.engine.store.facts.all(FRAME)] == [False] * 3


def test_a_failing_card_ends_the_daemon_with_the_cause(analyst, rig, monkeypatch):
    def broken(jpeg):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(analyst.engine.store.photos, "put", broken)
    with pytest.raises(OSError, match="Input/output"):
        Daemon(analyst, rig).run(on_schedule(every(0.001, rig.clock)))


def test_a_failed_photo_is_tried_again_and_a_failed_analysis_costs_none(analyst, rig, monkeypatch):
    capture, errors = rig.camera.capture, [DeviceError("timed out")]

    def flaky(moving):
        if errors:
            raise errors.pop()
        return capture()

    monkeypatch.setattr(rig.camera, "capture", flaky)
    monkeypatch.setattr(analyst, "analyse", lambda frame: 1 / 0)
    Daemon(analyst, rig).run(on_schedule(islice(every(0.01, rig.clock), 3)))
    assert analyst.engine.store.facts.count(FRAME) == 3


def test_a_frame_does_not_wait_long_for_a_silent_imu(analyst, rig, monkeypatch):
    def silent():
        until(lambda: daemon.capture.stored)
        raise DeviceError("no answer")

    monkeypatch.setattr(device_module, "POSE_WAIT_S", 0.01)
    daemon = Daemon(analyst, replace(rig, imu=SimpleNamespace(read=silent)))
    daemon.run(on_schedule([0]))
    assert ["attitude" in frame.value for frame in analyst.engine.store.facts.all(FRAME)] == [False]


@pytest.fixture
def timer(monkeypatch):
    """The workers' time. It stands still until `spend` moves it, which returns once they have seen that."""
    timer = SimpleNamespace(now_s=0.0, cpu_s=0.0, cpu_a_look_s=0.0, looks=0, monotonic=lambda: timer.now_s)

    def process_time():
        timer.cpu_s, timer.looks = timer.cpu_s + timer.cpu_a_look_s, timer.looks + 1
        return timer.cpu_s

    def spend(by_s, ended=bool):
        timer.now_s += by_s
        looks = timer.looks
        until(lambda: timer.looks > looks + 4 or ended())

    timer.process_time, timer.spend = process_time, spend
    monkeypatch.setattr(workers, "time", timer)
    for name, value in (GRACES | {"LOOK_S": 0.005}).items():
        monkeypatch.setattr(workers, name, value)
    return timer


@pytest.mark.parametrize(
    ("takes_s", "cpu_a_look_s", "is_left"), [(3, 0, False), (4.5, 0, True), (7, 1, False), (9, 1, True)]
)
def test_a_stop_waits_longer_for_a_worker_that_is_computing(timer, takes_s, cpu_a_look_s, is_left):
    stop, ended, timer.cpu_a_look_s = Event(), Event(), cpu_a_look_s

    def work():
        stop.set()
        timer.spend(0)
        timer.spend(takes_s, ended.is_set)

    (crew := workers.Workers(stop)).start("slow", work)
    with pytest.raises(workers.StuckError, match="slow worker") if is_left else nullcontext():
        crew.join()
    ended.set()


def test_a_stop_waits_for_a_slow_card(analyst, rig, timer, monkeypatch):
    put = analyst.engine.store.photos.put
    monkeypatch.setattr(analyst.engine.store.photos, "put", lambda jpeg: timer.spend(3) or put(jpeg))

    def burst(daemon):
        for _ in range(5):
            daemon.capture.take()
        daemon.stop.set()

    Daemon(analyst, rig).run(burst)
    assert analyst.engine.store.facts.count(FRAME) == 5


def test_network_time_overrules_a_mistyped_clock(analyst, rig, monkeypatch):
    facts, device = analyst.engine.store.facts, Daemon(analyst, rig).device
    set_clock(facts, rig.clock, None, time.time() + 3600)
    earlier = device.moment()
    monkeypatch.setattr(rig.clock, "is_synchronised", lambda: True)
    monkeypatch.setattr(rig.clock, "wall_time", lambda at_s: (at_s - earlier["monotonic_s"] + 1e9, True))
    assert device.moment(earlier["monotonic_s"] + 5)["utc_s"] == pytest.approx(1e9 + 5, abs=0.01)
    assert mended(facts, earlier)["utc_s"] == pytest.approx(1e9, abs=0.01)
