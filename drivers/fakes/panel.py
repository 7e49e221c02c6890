"""A 2.7 inch V2 e-paper HAT on a fake GPIO module and SPI bus. It refuses what the panel would get wrong."""

import errno
import math
import os
import time
from typing import Any, NoReturn

import numpy as np
from PIL import Image

from drivers.fakes.gpio import FakeGpio

RST, DC, BUSY, PWR = 17, 25, 24, 18
ROWS, ROW_BYTES = 264, 22
FRAME = ROWS * ROW_BYTES
# Each command's data: its length, or the only values that this fake models.
LENGTHS = {0x12: 0, 0x20: 0, 0x22: 1, 0x3C: 1, 0x24: FRAME, 0x26: FRAME}
VALUES = {0x10: b"\1", 0x11: b"\3", 0x44: b"\0\x15", 0x45: b"\0\0\7\1", 0x4E: b"\0", 0x4F: b"\0\0"}


class FakePanel:
    def __init__(
        self, gpio: FakeGpio, timer: Any = time, full_s: float = 0.05, partial_s: float = 0.03
    ) -> None:
        self._gpio, self._timer = gpio, timer
        self.full_s, self.partial_s = full_s, partial_s
        self.present = True
        self.stuck = False  # busy, whatever is done
        self.hangs = False  # the next refresh stays busy until the power is cut
        self.spi_errno: int | None = None  # ENOENT with SPI off, EACCES outside the group spi
        self.full_refreshes = self.partial_refreshes = self.open_descriptors = 0
        self.violations: list[str] = []
        self._noise = np.random.default_rng(0)
        self._glass: Any = np.full(FRAME, 0xFF, np.uint8)
        self._power(0)
        gpio.drivers[BUSY] = self._busy
        gpio.listeners |= {PWR: self._power, RST: self._reset}

    def _power(self, level: int) -> None:
        self.powered = bool(level)
        self.asleep = self._was_reset = self._started = False
        self.ram: dict[int, Any] = {
            command: self._noise.integers(256, size=FRAME, dtype=np.uint8) for command in (0x24, 0x26)
        }
        self._registers: dict[int, bytes] = {}
        self._command: int | None = None
        self._data = b""
        self._busy_until_s = 0.0
        self._pulled_low = False

    def spi(self) -> "FakeSpi":
        """In place of `spidev.SpiDev`."""
        return FakeSpi(self)

    def picture(self) -> Image.Image:
        """What a person sees, with the keys on the left."""
        dots = np.unpackbits(self._glass).reshape(ROWS, -1).astype(bool)
        return Image.fromarray(np.ascontiguousarray(dots[::-1].T))

    def refuse(self, reason: str) -> NoReturn:
        self.violations.append(reason)
        raise AssertionError(reason)

    def receive(self, data: bytes) -> None:
        if not self.present:
            return
        if not (self.powered and self._was_reset and self._gpio.levels.get(RST)):
            self.refuse("written to before power and a reset")
        if self._busy():
            self.refuse("written to while asleep or busy")
        if self._gpio.levels[DC]:
            self._data += data
        elif self._command is not None or len(data) != 1:
            self.refuse("a command came before the last one's data")
        else:
            self._command, self._data = data[0], b""
        command = self._command
        if command is None or command not in LENGTHS | VALUES:
            self.refuse(f"data with no command, or an unknown command: {command}")
        if len(self._data) >= (len(VALUES[command]) if command in VALUES else LENGTHS[command]):
            self._command = None
            self._obey(command, self._data)

    def _obey(self, command: int, data: bytes) -> None:
        if data != VALUES.get(command, data) or len(data) != LENGTHS.get(command, len(data)):
            self.refuse(f"wrong data for command {command:02X}")
        self._registers[command] = data
        if command == 0x10:
            self.asleep = True
        elif command == 0x12:
            self._registers, self._started = {}, True
            self._busy_until_s = self._timer.monotonic() + 0.002
        elif command in (0x24, 0x26):
            if not {0x11, 0x45, 0x4F} <= self._registers.keys():
                self.refuse("RAM written before its window and cursor were set")
            self.ram[command] = np.frombuffer(data, np.uint8)
        elif command == 0x20:
            self._refresh(self._registers.get(0x22))

    def _refresh(self, kind: bytes | None) -> None:
        if not self._started or kind not in (b"\xf7", b"\xff"):
            self.refuse("a refresh with no soft reset since power came, or of no known kind")
        new, base = self.ram[0x24], self.ram[0x26]
        if kind == b"\xf7":
            self._glass, duration_s = new, self.full_s
            self.full_refreshes += 1
        else:
            # Only the dots that differ from the base are driven, so a wrong base leaves a wrong picture.
            changed = new ^ base
            self._glass, duration_s = self._glass & ~changed | new & changed, self.partial_s
            self.partial_refreshes += 1
        self._busy_until_s = math.inf if self.hangs else self._timer.monotonic() + duration_s
        self.hangs = False

    def _busy(self) -> int | None:
        if not (self.present and self.powered):
            return None
        return int(self.stuck or self.asleep or self._timer.monotonic() < self._busy_until_s)

    def _reset(self, level: int) -> None:
        if level and self._pulled_low:
            self._was_reset, self.asleep, self._registers, self._command = True, False, {}, None
        self._pulled_low = self.powered and not level


class FakeSpi:
    def __init__(self, panel: FakePanel) -> None:
        self._panel, self._open = panel, False
        self.max_speed_hz, self.mode = 125_000_000, 0

    def open(self, bus: int, device: int) -> None:
        if number := self._panel.spi_errno or (errno.ENOENT if (bus, device) != (0, 0) else None):
            raise OSError(number, os.strerror(number))
        self._open = True
        self._panel.open_descriptors += 1  # spidev forgets one that was open already

    def close(self) -> None:
        self._panel.open_descriptors -= self._open
        self._open = False

    def writebytes2(self, data: bytes) -> None:
        if not self._open:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        if self.mode != 0 or self.max_speed_hz > 20_000_000:
            self._panel.refuse("the panel takes SPI mode 0, at up to 20 MHz")
        self._panel.receive(bytes(data))
