"""Waveshare's 2.7 inch V2 e-paper HAT, whose controller takes the SSD1680's commands."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock
from typing import Any

from PIL import Image

from drivers.devices import SCREEN_SIZE
from drivers.errors import DeviceError
from drivers.pi.pins import Pins

RESET, DATA, BUSY, POWER = 17, 25, 24, 18  # BCM; chip select is left to spidev
SPI_HZ = 4_000_000
DEEP_SLEEP, ENTRY_MODE, SOFT_RESET, RUN_UPDATE, UPDATE_KIND = 0x10, 0x11, 0x12, 0x20, 0x22
NEW_IMAGE, BASE_IMAGE, BORDER = 0x24, 0x26, 0x3C
X_WINDOW, Y_WINDOW, X_CURSOR, Y_CURSOR = 0x44, 0x45, 0x4E, 0x4F
FULL, PARTIAL = 0xF7, 0xFF

MOST_PARTIALS = 20
RESET_PULSE_S = 0.002  # on this HAT a longer one can cut the supply
SETTLE_S = 0.02
POWER_ON_S = 0.2
POWER_OFF_S = 0.5
POLL_S = 0.01
RISE_S = 0.1
READY_S = 1.0
REFRESH_S = 12.0  # twice the maker's figure, as the cold slows it
CLOSE_S = 0.6


class EinkScreen:
    def __init__(self, load_gpio: Callable[[], Any], make_spi: Callable[[], Any], timer: Any = time) -> None:
        self._pins = Pins(load_gpio, [BUSY], "PUD_DOWN", [RESET, DATA, POWER])
        self._make_spi, self._timer = make_spi, timer
        self._gpio: Any = None
        self._spi: Any = None
        self._shown: bytes | None = None  # None while what is on the glass is not known
        self._partials = 0
        self._off_s = -POWER_OFF_S
        self._turn, self._closing = Lock(), Event()

    def show(self, picture: Image.Image, quick: bool = False) -> None:
        if picture.size != SCREEN_SIZE:
            raise ValueError(f"the screen takes {SCREEN_SIZE} pixels, not {picture.size}")
        frame = picture.convert("1").transpose(Image.Transpose.ROTATE_90).tobytes()
        with self._panel():
            if quick and frame == self._shown:
                return
            if quick and self._shown and self._partials < MOST_PARTIALS:
                self._refresh(PARTIAL, frame, base=self._shown)
                self._partials += 1
            else:
                self._refresh(FULL, frame, base=frame)
                self._partials = 0
            self._shown = frame

    def sleep(self) -> None:
        """It is asleep already: every refresh ends so, as a panel left awake is damaged."""

    def describe(self) -> str:
        """Leaves the picture as it is."""
        with self._panel():
            self._wake()
            self._send(DEEP_SLEEP, 0x01)
            # A sleeping panel holds BUSY high, and an empty header cannot.
            self._expect_busy()
        return f"2.7 inch e-paper on SPI 0.0, {SCREEN_SIZE[0]}x{SCREEN_SIZE[1]}"

    def close(self) -> None:
        """Another thread's partial refresh has time to end. A full one is cut short, and fails."""
        if not self._turn.acquire(timeout=CLOSE_S):
            self._closing.set()
            if not self._turn.acquire(timeout=CLOSE_S):
                return  # that thread cuts the power itself
        self._power_off()
        self._turn.release()

    @contextmanager
    def _panel(self) -> Iterator[None]:
        """Any failure cuts the power, so that the next call starts afresh."""
        with self._turn:
            try:
                if self._spi is None:
                    self._power_on()
                yield
            except Exception as error:  # lgpio's errors share no base class with spidev's
                self._power_off()
                if isinstance(error, DeviceError):
                    raise
                raise DeviceError(f"the screen failed ({error}): check that its HAT is seated") from error

    def _power_on(self) -> None:
        self._gpio = self._pins.claim()
        try:
            self._spi = self._make_spi()
            self._spi.open(0, 0)
        except ImportError as error:
            raise DeviceError("no SPI library: run `sudo apt install python3-spidev`") from error
        except OSError as error:
            off = error.errno == errno.ENOENT
            fix = "run `sudo raspi-config nonint do_spi 0`" if off else "add this user to the group spi"
            raise DeviceError(f"SPI {'is off' if off else f'cannot be opened ({error})'}: {fix}") from error
        self._spi.max_speed_hz, self._spi.mode = SPI_HZ, 0
        self._timer.sleep(max(0.0, self._off_s + POWER_OFF_S - self._timer.monotonic()))
        self._gpio.output(POWER, 1)
        self._gpio.output(RESET, 1)
        self._timer.sleep(POWER_ON_S)

    def _power_off(self) -> None:
        if self._spi is not None:
            with suppress(OSError):
                self._spi.close()
            for pin in (RESET, DATA, POWER):
                with suppress(Exception):
                    self._gpio.output(pin, 0)
            self._off_s = self._timer.monotonic()
        self._pins.release()
        self._spi, self._shown = None, None
        self._closing.clear()

    def _wake(self) -> None:
        self._gpio.output(RESET, 0)
        self._timer.sleep(RESET_PULSE_S)
        self._gpio.output(RESET, 1)
        self._timer.sleep(SETTLE_S)
        self._wait(READY_S)

    def _refresh(self, kind: int, frame: bytes, base: bytes) -> None:
        self._wake()
        if kind == FULL:
            self._send(SOFT_RESET)
            self._timer.sleep(SETTLE_S)
            self._wait(READY_S)
        else:
            self._send(BORDER, 0x80)
        rows, columns = SCREEN_SIZE
        self._send(ENTRY_MODE, 0x03)
        self._send(X_WINDOW, 0, columns // 8 - 1)
        self._send(Y_WINDOW, 0, 0, *(rows - 1).to_bytes(2, "little"))
        # The base is sent every time (12 ms), so that nothing rests on what RAM keeps through a sleep.
        for memory, image in ((BASE_IMAGE, base), (NEW_IMAGE, frame)):
            self._send(X_CURSOR, 0)
            self._send(Y_CURSOR, 0, 0)
            self._send(memory, *image)
        self._send(UPDATE_KIND, kind)
        self._send(RUN_UPDATE)
        began = self._reaches(busy=True, within_s=RISE_S)
        self._wait(REFRESH_S)
        self._send(DEEP_SLEEP, 0x01)  # BUSY now stays high until the next reset
        if not began:  # or this thread was held up, and missed the whole refresh
            self._expect_busy()

    def _send(self, command: int, *data: int) -> None:
        self._gpio.output(DATA, 0)
        self._spi.writebytes2(bytes([command]))
        if data:
            self._gpio.output(DATA, 1)
            self._spi.writebytes2(bytes(data))

    def _expect_busy(self) -> None:
        if not self._reaches(busy=True, within_s=RISE_S):
            raise DeviceError(
                "no screen answers: seat the 2.7 inch V2 HAT, or turn the screen off in the settings"
            )

    def _wait(self, within_s: float) -> None:
        if not self._reaches(busy=False, within_s=within_s):
            raise DeviceError("the screen stays busy: check its ribbon cable, and that it is a V2 panel")

    def _reaches(self, busy: bool, within_s: float) -> bool:
        until_s = self._timer.monotonic() + within_s
        while bool(self._gpio.input(BUSY)) != busy:
            if self._closing.is_set():
                raise DeviceError("the screen was closed during a refresh")
            if self._timer.monotonic() > until_s:
                return bool(self._gpio.input(BUSY)) == busy  # this thread may have been held up
            self._timer.sleep(POLL_S)
        return True
