"""The RPi.GPIO module as rpi-lgpio gives it, and buttons and an LED to wire to it."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any


class LgpioError(Exception):
    """Like lgpio's own, it is neither an OSError nor a RuntimeError."""


class FakeGpio:
    BCM, OUT, IN, LOW, HIGH, PUD_OFF, PUD_DOWN, PUD_UP = 11, 0, 1, 0, 1, 20, 21, 22

    def __init__(self) -> None:
        self.drivers: dict[int, Callable[[], int | None]] = {}  # what a part puts on a pin, if anything
        self.listeners: dict[int, Callable[[int], None]] = {}
        self.taken = {7, 8}  # by the kernel or another program
        self.allowed = True  # False for a user outside the group gpio
        self.failing = False
        self.pulls: dict[int, int] = {}  # of the inputs
        self.levels: dict[int, int] = {}  # of the outputs
        self.reads = 0
        self._numbered = False

    @property
    def claimed(self) -> set[int]:
        return {*self.pulls, *self.levels}

    def setmode(self, mode: int) -> None:
        if mode != self.BCM:
            raise ValueError("this fake numbers its pins as BCM")
        if not self.allowed:
            raise LgpioError("can not open gpiochip")
        self._numbered = True

    def setup(
        self, pin: int, direction: int, pull_up_down: int | None = None, initial: int | None = None
    ) -> None:
        if not self._numbered:
            raise RuntimeError("no numbering mode is set")
        if not 0 <= pin < 54 or (initial if direction == self.IN else pull_up_down) is not None:
            raise ValueError(f"pin {pin} cannot be set up so")
        if pin in self.taken:
            raise LgpioError("GPIO busy")
        self.cleanup(pin)
        if direction == self.IN:
            self.pulls[pin] = pull_up_down or self.PUD_OFF
        else:
            self._drive(pin, initial or 0)

    def input(self, pin: int) -> int:
        self._check(pin in self.pulls)
        self.reads += 1
        level = self.drivers[pin]() if pin in self.drivers else None
        if level is None and self.pulls[pin] == self.PUD_OFF:
            raise AssertionError(f"pin {pin} floats")
        return int(self.pulls[pin] == self.PUD_UP) if level is None else level

    def output(self, pin: int, level: int) -> None:
        self._check(pin in self.levels)
        self._drive(pin, int(bool(level)))

    def cleanup(self, pin: int | None = None) -> None:
        for each in self.claimed if pin is None else {pin}:
            if each in self.levels:
                self._drive(each, 0)
                del self.levels[each]
            self.pulls.pop(each, None)
        self._numbered = self._numbered and pin is not None

    def _check(self, set_up: bool) -> None:
        if not set_up:
            raise RuntimeError("the pin is not set up for that")
        if self.failing:
            raise LgpioError("bad read or write")

    def _drive(self, pin: int, level: int) -> None:
        before, self.levels[pin] = self.levels.get(pin, 0), level
        if level != before and pin in self.listeners:
            self.listeners[pin](level)


class FakeButtons:
    """Each closes its pin to ground."""

    def __init__(self, gpio: FakeGpio, pins: Sequence[int] = (5, 6, 13, 19), timer: Any = time) -> None:
        self._timer = timer
        self._closed_s: list[list[tuple[float, float]]] = [[] for _ in pins]
        for key, pin in enumerate(pins):
            gpio.drivers[pin] = partial(self._level, key)

    def press(self, key: int, for_s: float = 0.15, after_s: float = 0.0, bounce_s: float = 0.0) -> None:
        """Returns at once. The contact chatters each millisecond for `bounce_s` on either side."""
        down_s = self._timer.monotonic() + after_s
        self._closed_s[key].append((down_s, down_s + for_s))
        for gap_ms in range(1, round(1000 * bounce_s), 2):
            before_s, later_s = down_s - gap_ms / 1000, down_s + for_s + gap_ms / 1000
            self._closed_s[key] += [(before_s - 0.001, before_s), (later_s, later_s + 0.001)]

    def _level(self, key: int) -> int | None:
        now_s = self._timer.monotonic()
        return 0 if any(start_s <= now_s < end_s for start_s, end_s in self._closed_s[key]) else None


class FakeLed:
    def __init__(self, gpio: FakeGpio, pin: int, timer: Any = time) -> None:
        self._timer = timer
        self._lit_s = 0.0
        self.flashes: list[tuple[float, float]] = []  # when each began, and how long it lasted
        gpio.listeners[pin] = self._change

    def _change(self, level: int) -> None:
        if level:
            self._lit_s = self._timer.monotonic()
        else:
            self.flashes.append((self._lit_s, self._timer.monotonic() - self._lit_s))
