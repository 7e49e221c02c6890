import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.errors import DeviceError
from drivers.fakes.gpio import FakeButtons, FakeGpio
from drivers.fakes.timer import FakeTimer
from drivers.pi.keys import GpioKeys

PINS = (5, 6, 13, 19)


class Pad:
    def __init__(self):
        self.gpio, self.timer = FakeGpio(), FakeTimer()
        self.press = FakeButtons(self.gpio, PINS, self.timer).press
        self.keys = GpioKeys(lambda: self.gpio, PINS, self.timer)

    def heard(self, for_s, read_s=0.5):
        until_s, events = self.timer.monotonic() + for_s, []
        while self.timer.monotonic() < until_s:
            events += self.keys.read(read_s)
        return [(event.key, event.kind) for event in events]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.floats(0.05, 0.7), st.floats(0.07, 0.5)), max_size=8),
    st.floats(0, 0.012),
    st.floats(0.01, 1),
)
def test_each_bouncy_press_is_told_once(presses, bounce_s, read_s):
    pad, at_s = Pad(), 0.1
    for key, for_s, gap_s in presses:
        pad.press(key, for_s, at_s, bounce_s)
        at_s += for_s + gap_s
    assert pad.heard(at_s + 1, read_s) == [(key, "press") for key, _, _ in presses]


@given(st.floats(0, 0.1))
def test_a_hold_repeats_through_chatter_and_is_no_press(phase_s):
    pad = Pad()
    pad.press(2, 1.0 + phase_s, 0.1)
    pad.press(2, 0.48 - phase_s, 1.12 + phase_s)
    assert pad.heard(3) == [(2, "hold"), (2, "repeat"), (2, "repeat")]


@given(st.floats(0.01, 0.2), st.floats(0.01, 0.2))
def test_a_spike_is_no_press(after_s, read_s):
    pad = Pad()
    pad.press(0, 0.003, after_s)
    assert pad.heard(1, read_s) == []


def test_a_press_is_dated_when_it_went_down():
    pad = Pad()
    down_s = pad.timer.monotonic() + 0.1
    pad.press(1, 0.5, 0.1)
    assert 0 <= pad.keys.read(2)[0].monotonic_s - down_s <= 0.041


def test_a_key_jammed_from_the_start_is_ignored_and_costs_no_more():
    pad = Pad()
    pad.press(3, 20)
    pad.press(0, 0.1, 5)
    assert "key 4 is down" in pad.keys.describe()
    assert pad.heard(10) == [(0, "press")]
    assert pad.gpio.reads < 4 * 33 * 10


def test_two_presses_with_no_polling_between_are_no_hold():
    pad = Pad()
    pad.press(0, 0.2, 0.1)
    pad.press(0, 0.2, 2.1)
    pad.keys.read(0.2)
    pad.timer.sleep(2)
    assert pad.heard(1) == [(0, "press")]


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [("taken", {13}, "GPIO 13"), ("allowed", False, "group gpio"), ("failing", True, "read")],
)
def test_a_fault_is_named_holds_no_pin_and_passes(name, value, fix):
    pad = Pad()
    good = getattr(pad.gpio, name)
    setattr(pad.gpio, name, value)
    with pytest.raises(DeviceError, match=fix):
        pad.keys.read(0.1)
    assert not pad.gpio.claimed
    setattr(pad.gpio, name, good)
    pad.press(1, after_s=0.1)
    assert pad.heard(1) == [(1, "press")]


@pytest.mark.parametrize(
    ("error", "fix"),
    [(ImportError, "apt install"), (FileNotFoundError, "working directory"), (RuntimeError, "this board")],
)
def test_a_library_that_will_not_load_is_explained(error, fix):
    def load():
        raise error

    keys = GpioKeys(load, PINS)
    with pytest.raises(DeviceError, match=fix):
        keys.read(0)
    keys.close()
