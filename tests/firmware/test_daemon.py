"""The workers of a live daemon, each with one of the others held up."""

from dataclasses import replace
from itertools import islice
from threading import Event

import pytest

from drivers.clock import SystemClock
from drivers.errors import DeviceError
from drivers.simulated import simulated_rig, tour
from firmware.analysis import Analyst
from firmware.daemon import Daemon, every, on_schedule
from firmware.engine import Engine
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from store.records import FRAME
from store.store import Store


@pytest.fixture
def analyst(tmp_path):
    with Store(tmp_path) as store:
        yield Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))


@pytest.fixture
def rig(field):
    return simulated_rig(field.world, tour(), SystemClock(), size=(160, 120))


def test_capture_does_not_wait_for_analysis(analyst, rig, monkeypatch):
    all_shot, analyse = Event(), analyst.analyse
    monkeypatch.setattr(analyst, "analyse", lambda frame: all_shot.wait(30) and analyse(frame))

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
    def full(jpeg):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(analyst.engine.store.photos, "put", full)
    with pytest.raises(OSError, match="No space"):
        Daemon(analyst, rig).run(on_schedule(every(0.001, rig.clock)))
