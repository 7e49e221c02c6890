import errno
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from drivers.devices import SCREEN_SIZE
from drivers.errors import DeviceError
from drivers.fakes.gpio import FakeGpio
from drivers.fakes.panel import FakePanel
from drivers.fakes.timer import FakeTimer
from drivers.pi.eink import MOST_PARTIALS, EinkScreen
from drivers.pi.keys import GpioKeys


def hat(timer=None):
    gpio, timer = FakeGpio(), timer or FakeTimer()
    panel = FakePanel(gpio, timer, full_s=6, partial_s=0.3)
    return EinkScreen(lambda: gpio, panel.spi, timer), panel, gpio


def noise(seed):
    return Image.fromarray(np.random.default_rng(seed).random(SCREEN_SIZE[::-1]) < 0.5)


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "sleep", "close", "describe"]), st.integers(0, 3), st.booleans()),
        max_size=8,
    )
)
def test_the_picture_is_seen_and_the_panel_left_asleep(steps):
    screen, panel, gpio = hat()
    for before, seed, quick in steps:
        if before:
            getattr(screen, before)()
        screen.show(noise(seed), quick)
        assert panel.picture().tobytes() == noise(seed).tobytes()
        assert panel.asleep
    screen.close()
    assert (panel.violations, panel.open_descriptors, panel.powered, gpio.claimed) == ([], 0, False, set())


def test_the_top_left_dot_is_first_in_the_last_row_of_ram():
    screen, panel, _ = hat()
    picture = Image.new("1", SCREEN_SIZE, 1)
    picture.putpixel((0, 0), 0)
    screen.show(picture)
    assert panel.ram[0x24].tobytes() == b"\xff" * (263 * 22) + b"\x7f" + b"\xff" * 21


def test_a_full_refresh_comes_first_and_after_the_most_partials():
    screen, panel, _ = hat()
    for seed in range(MOST_PARTIALS + 2):
        screen.show(noise(seed), quick=True)
        screen.show(noise(seed), quick=True)
    assert (panel.full_refreshes, panel.partial_refreshes) == (2, MOST_PARTIALS)


@pytest.mark.parametrize("call", [EinkScreen.describe, lambda screen: screen.show(noise(0))])
@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        ("present", False, "no screen answers"),
        ("stuck", True, "stays busy"),
        ("spi_errno", errno.ENOENT, "do_spi 0"),
        ("spi_errno", errno.EACCES, "group spi"),
    ],
)
def test_a_fault_is_named_leaks_nothing_and_passes(call, name, value, fix):
    screen, panel, gpio = hat()
    good = getattr(panel, name)
    setattr(panel, name, value)
    for _ in range(2):
        with pytest.raises(DeviceError, match=fix):
            call(screen)
    assert (panel.open_descriptors, gpio.claimed) == (0, set())
    setattr(panel, name, good)
    screen.show(noise(1), quick=True)
    assert panel.picture().tobytes() == noise(1).tobytes()


def test_a_hung_refresh_is_cured_by_cutting_the_power_and_the_keys_keep_their_pins():
    screen, panel, gpio = hat()
    GpioKeys(lambda: gpio, [5, 6]).read(0)
    screen.show(noise(0))
    panel.hangs = True
    with pytest.raises(DeviceError, match="stays busy"):
        screen.show(noise(1), quick=True)
    assert gpio.claimed == {5, 6}
    screen.show(noise(2), quick=True)
    assert (panel.full_refreshes, panel.picture().tobytes()) == (2, noise(2).tobytes())


def test_a_refresh_that_ended_unseen_is_no_fault():
    screen, panel, _ = hat()
    panel.full_s = 0
    screen.show(noise(0))
    assert panel.full_refreshes == 1


def test_closing_cuts_short_another_threads_wait():
    screen, panel, _ = hat(time)
    panel.hangs = True
    with ThreadPoolExecutor() as pool:
        showing = pool.submit(screen.show, noise(0))
        while not (panel.full_refreshes or showing.done()):
            time.sleep(0.01)
        screen.close()
        assert "closed" in str(showing.exception())
    assert not panel.powered


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        ([0x12, 0x12], "busy"),
        ([0x20], "no soft reset"),
        ([0x24, 0x20], "last one's data"),
        ([0x99], "unknown"),
    ],
)
def test_the_fake_refuses_a_wrong_sequence(commands, reason):
    screen, _, _ = hat()
    screen.describe()
    screen._wake()
    for command in commands[:-1]:
        screen._send(command)
    with pytest.raises(AssertionError, match=reason):
        screen._send(commands[-1])
