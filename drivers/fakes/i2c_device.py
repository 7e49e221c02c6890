"""What the fake I2C devices share: a register file, and samples that fall due by the device's own clock."""

import math
from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from drivers.devices import Clock, Floats

Motion = Callable[[Floats], Floats]  # monotonic times to (n, 9): rad/s, m/s², µT, in the accelerometer's axes


class MisuseError(AssertionError):
    """The driver did what the real part forbids, or what the fake does not model."""


def counts(values: Floats, dtype: str) -> bytes:
    return np.clip(np.rint(values), -32768, 32767).astype(dtype).tobytes()


class Device:
    WRITABLE: ClassVar[frozenset[int]] = frozenset()

    def __init__(
        self, clock: Clock, motion: Motion, defaults: Mapping[int, int], clock_error: float = 0
    ) -> None:
        self.clock, self.motion, self.defaults = clock, motion, defaults
        self.clock_error = clock_error  # 0.02 runs 2% fast
        self.plugged = True
        self.reset()

    def reset(self) -> None:
        self._browned_out = False
        self.registers = bytearray(self.defaults.get(register, 0) for register in range(0x200))
        self._sampled_s = self.clock.monotonic_s()
        self._busy_until_s = -math.inf

    def brown_out(self) -> None:
        """Back to the defaults, with no error on the bus."""
        self.reset()
        self._browned_out = True

    def forbid(self, message: str) -> None:
        """A driver cannot know of a brown-out at once, so it is excused until it resets the device."""
        if not self._browned_out:
            raise MisuseError(f"{type(self).__name__}: {message}")

    def answers(self) -> bool:
        return self.plugged

    def read(self, register: int, length: int) -> bytes:
        self.catch_up()
        return self.fetch(register, length)

    def write(self, register: int, value: int) -> None:
        self.catch_up()
        if self.clock.monotonic_s() < self._busy_until_s:
            self.forbid(f"wrote {register:#x} too soon after a reset or mode change")
        if (register := self.banked(register)) not in self.WRITABLE:
            self.forbid(f"{register:#x} is not a register to write")
        else:
            self.store(register, value)

    def catch_up(self) -> None:
        now_s, rate_hz = self.clock.monotonic_s(), self.rate_hz() * (1 + self.clock_error)
        if not rate_hz:
            self._sampled_s = now_s
        elif due := int((now_s - self._sampled_s) * rate_hz):
            times_s = self._sampled_s + np.arange(1.0, due + 1) / rate_hz
            self._sampled_s = float(times_s[-1])
            self.sample(times_s[-2000:])  # more than any FIFO holds

    def busy_for(self, duration_s: float) -> None:
        self._busy_until_s = self.clock.monotonic_s() + duration_s

    def banked(self, register: int) -> int:
        return register

    def fetch(self, register: int, length: int) -> bytes:
        return bytes(self.registers[register : register + length])

    def store(self, register: int, value: int) -> None:
        self.registers[register] = value

    def rate_hz(self) -> float:
        return 0

    def sample(self, times_s: Floats) -> None:
        raise NotImplementedError


class Ds1307(Device):
    """A clock at an IMU's address. Its 64 registers repeat, and most are RAM. It takes no write from us."""

    def __init__(self, clock: Clock, ram: int = 0) -> None:
        super().__init__(clock, np.zeros_like, {0: 0x59} | dict.fromkeys(range(8, 64), ram))

    def fetch(self, register: int, length: int) -> bytes:
        return bytes(self.registers[(register + i) % 64] for i in range(length))
