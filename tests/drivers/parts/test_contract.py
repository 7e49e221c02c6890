"""What holds for each part, fake or real. Nothing here changes the real system."""

from contextlib import closing

import pytest
from PIL import Image

from drivers.devices import SCREEN_SIZE
from drivers.fakes.gpio import FakeButtons, FakeGpio
from drivers.fakes.gpsd import FakeGpsd
from drivers.fakes.panel import FakePanel
from drivers.fakes.system import FakeSystem
from drivers.fakes.timer import FakeTimer
from drivers.pi.eink import EinkScreen
from drivers.pi.gps import Gpsd
from drivers.pi.keys import GpioKeys
from tests.waiting import until

PINS = (5, 6, 13, 19)
pytestmark = pytest.mark.parametrize("kind", ["fake", "real"])


def test_untouched_keys_say_nothing_and_reopen(kind, real):
    gpio = FakeGpio()
    FakeButtons(gpio)
    keys = GpioKeys(lambda: gpio, PINS) if kind == "fake" else real(lambda b: GpioKeys(b.gpio, PINS))
    for _ in range(2):
        with closing(keys):
            assert keys.read(0.05) == []
            assert "none is down" in keys.describe()


def test_the_screen_refreshes_sleeps_and_reopens(kind, real):
    gpio, timer = FakeGpio(), FakeTimer()
    fake = EinkScreen(lambda: gpio, FakePanel(gpio, timer).spi, timer)
    screen = fake if kind == "fake" else real(lambda b: EinkScreen(b.gpio, b.spi))
    with closing(screen):
        screen.show(Image.new("1", SCREEN_SIZE, 0))
        screen.sleep()
        screen.show(Image.new("1", SCREEN_SIZE, 1), quick=True)
        with pytest.raises(ValueError, match="pixels"):
            screen.show(Image.new("1", SCREEN_SIZE[::-1]))
        screen.close()
        assert "264x176" in screen.describe()


def test_fixes_are_on_earth_and_the_first_has_no_time(kind, real):
    fixes = []  # the fake's time moves on only as they are read, however late that is
    fake = Gpsd(FakeGpsd(lambda: (46.5, 8.0), lambda: 1.8e9 + len(fixes), 0.02).connect)
    gps = fake if kind == "fake" else real(lambda b: Gpsd(lambda: b.gpsd(2947)))
    with closing(gps):
        said = gps.describe()
        if kind == "real" and "no fix" in said:
            pytest.skip(said)
        gps.close()
        for _ in range(5):
            fixes.append(until(gps.read))
    assert fixes[0].utc_s is None
    assert all(abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180 for fix in fixes)
    assert [fix.monotonic_s for fix in fixes] == sorted({fix.monotonic_s for fix in fixes})


def test_the_system_tells_its_health(kind, real):
    with closing(FakeSystem() if kind == "fake" else real(lambda b: b.system)) as system:
        assert -40 < system.health().temperature_c < 110
        assert "supply" in system.describe()
