import logging
import math
import time
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from drivers.clock import SteppedClock
from drivers.devices import Fix, KeyEvent
from drivers.errors import DeviceError
from drivers.fakes.board import Fakes
from drivers.fakes.gpio import FakeLed
from drivers.simulated import SITES, Walk, simulated_rig
from drivers.simulated.handheld import Handheld
from firmware import headless
from firmware.analysis import last_steps
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon.rigging import led_of
from firmware.daemon.running import Daemon
from firmware.demo import stepped
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.headless import blinking, shooting
from firmware.settings import Headless, Settings
from store.records import FRAME, VIEW, VISIT
from store.store import Store
from tests.ranger import switched_on

BARN = next(iter(SITES.values()))


@pytest.fixture
def daemon_on(tmp_path, network):
    with Store(tmp_path / "store") as store:
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))
        yield lambda rig, **headless: Daemon(analyst, rig, Settings(headless=Headless(**headless)))


class Outing(SteppedClock):
    """Scripted time that lets the sensors keep up, and ends the mode. It is its own GPS."""

    def __init__(self, end_s, metres):
        super().__init__(1.8e9, "outing")
        self.end_s, self.metres, self.daemon = end_s, metres, None

    def wait_until(self, monotonic_s, stop):
        super().wait_until(monotonic_s, stop)
        self.daemon.device.pose_at(monotonic_s)
        while self.metres(monotonic_s) is not None and self.daemon.device.fix() != self.fix():
            time.sleep(0.001)
        if monotonic_s >= self.end_s:
            stop.set()

    def fix(self):
        metres = self.metres(now_s := self.monotonic_s())
        return None if metres is None else Fix(now_s, 47 + metres / 111_195, 8.0)

    def read(self):
        time.sleep(0.002)
        return self.fix()


def shots_s(daemon_on, field, walk, end_s, metres=lambda _: None, **settings):
    clock = Outing(end_s, metres)
    rig = replace(simulated_rig(field.world, walk, clock, size=(160, 120)), gps=clock)
    clock.daemon = daemon = daemon_on(rig, **settings)
    daemon.run(headless.run)
    return sorted(frame.value["moment"]["monotonic_s"] for frame in daemon.store.facts.all(FRAME))


def test_by_time(daemon_on, field):
    assert shots_s(daemon_on, field, Walk([(0, BARN)]), 18) == pytest.approx([0, 5, 10, 15], abs=0.1)


def test_by_distance_it_waits_at_a_standstill_and_goes_by_time_with_no_fix(daemon_on, field):
    def metres(t_s):
        return min(5.1 * t_s, 31) if t_s < 20 else None

    times_s = shots_s(daemon_on, field, Walk([(0, BARN)]), 34, metres, trigger="distance")
    assert np.diff(times_s[-4:]) == pytest.approx([17, 5, 5], abs=1.6)
    assert sum(t_s < 7 for t_s in times_s) == len(times_s) - 3 >= 4


def test_by_view_it_shoots_when_the_view_changes_and_not_for_sway(daemon_on, field):
    swayed, turned = (replace(BARN, heading_deg=BARN.heading_deg + by) for by in (2, 70))
    walk = Walk([(0, BARN), (6, swayed), (8, turned)])
    first, *rest = shots_s(daemon_on, field, walk, 16, trigger="view")
    assert first < 1.1 and rest and all(6 < t_s < 9.5 for t_s in rest)


@pytest.mark.parametrize("stride_hz", [0.9, 1.8])
def test_the_moment_chosen_is_steadier_than_the_moment_due(stride_hz):
    def rate(t_s):
        return 10 + 40 * abs(math.sin(2 * math.pi * stride_hz * t_s))

    clock, due, chosen = SteppedClock(0, ""), [], []
    tracker = SimpleNamespace(turning_deg_per_s=lambda _: rate(clock.monotonic_s()))
    daemon = SimpleNamespace(rig=SimpleNamespace(clock=clock), device=SimpleNamespace(tracker=tracker))
    for start_s in 5 * np.arange(100) + np.random.default_rng(0).uniform(0, 2, 100):
        clock.wait_until(start_s, Event())
        shooting.steady(daemon, 1.0, Event())
        assert clock.monotonic_s() - start_s < 1.05
        due.append(rate(start_s)), chosen.append(rate(clock.monotonic_s()))
    assert np.mean(chosen) < 0.6 * np.mean(due)


def test_with_no_screen_a_press_marks_a_place_and_the_led_and_journal_tell(
    daemon_on, field, caplog, monkeypatch
):
    monkeypatch.setattr(last_steps, "OLDEST_S", 900)
    caplog.set_level(logging.INFO, "firmware")
    fakes, device = Fakes(), Handheld(field.world, stepped(BARN, 0.4))
    led = FakeLed(fakes.gpio, 26)
    daemon = daemon_on(
        replace(device.rig, screen=None, led=led_of(fakes.board, Settings(), 26)), interval_s=900
    )
    facts = daemon.store.facts
    with switched_on(device, daemon) as ranger:
        ranger.until(lambda: facts.count(FRAME))
        ranger.go(BARN, 0.8)
        device.keys.events.put(KeyEvent(0, "press", time.monotonic()))
        (view,) = ranger.until(lambda: list(facts.all(VIEW)))
        assert len(view.value["shots"]) == 2
        daemon.capture.take()
        ranger.until(lambda: 'Arrived at "Mark 1-' in caplog.text)
        ranger.until(lambda: any(lit_s >= 2 for _, lit_s in led.flashes))
        device.keys.events.put(KeyEvent(0, "press", time.monotonic()))
        ranger.until(lambda: facts.count(VISIT) == 2)
        assert {each.value["place"] for each in facts.all(VIEW)} == {view.value["place"]}
        assert caplog.text.count("Arrived") == 1
        ranger.until(lambda: blinking.health(daemon) is blinking.WELL)
        daemon.device.faults.begin("clock", "wrong")
        assert blinking.health(daemon) is blinking.LACKING
        daemon.device.faults.begin("space", "full")
        assert blinking.health(daemon) is blinking.NO_PHOTOS


@pytest.mark.parametrize("pin", [5, 17, 2])
def test_the_led_never_drives_the_pin_of_another_part(pin):
    fakes = Fakes()
    with pytest.raises(DeviceError, match="belongs to"):
        led_of(fakes.board, Settings(), pin).light(True)
    assert not fakes.gpio.claimed
