"""Push buttons between GPIO pins and ground, polled: edge detection fails on new kernels."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from drivers.devices import KeyEvent
from drivers.errors import DeviceError
from drivers.pi.pins import Pins

IDLE_POLL_S = 0.04
BUSY_POLL_S = 0.005
SETTLE_DOWN_S = 0.004  # a second look, so that a spike on a long wire is no press
SETTLE_UP_S = 0.03  # longer than a contact's bounce, or its chatter under a glove
HOLD_S = 0.8
REPEAT_S = 0.25
BLIND_S = 0.5  # after so long unpolled, a key seen down twice may have been up between


@dataclass
class _Stroke:
    """One key, from when it is first seen down until it has settled up."""

    down_s: float
    last_down_s: float
    up_s: float | None = None  # first seen up, since it was last down
    told_s: float | None = None  # of the last hold or repeat
    muted: bool = False

    @property
    def silent(self) -> bool:
        """Whether letting go now is no press."""
        return self.muted or self.told_s is not None


class GpioKeys:
    def __init__(self, load_gpio: Callable[[], Any], pins: Sequence[int], timer: Any = time) -> None:
        self._numbers, self._timer = tuple(pins), timer
        self._pins = Pins(load_gpio, pins, "PUD_UP")
        self._strokes: dict[int, _Stroke] = {}
        self._polled_s: float | None = None

    def read(self, timeout_s: float) -> list[KeyEvent]:
        until_s = self._timer.monotonic() + timeout_s
        with self._gpio() as gpio:
            while True:
                now_s = self._timer.monotonic()
                events = self._poll(self._down(gpio), now_s)
                if events or now_s >= until_s:
                    return events
                moving = any(s.up_s is not None or not s.silent for s in self._strokes.values())
                self._timer.sleep(min(BUSY_POLL_S if moving else IDLE_POLL_S, until_s - now_s))

    def describe(self) -> str:
        with self._gpio() as gpio:
            down = [f"key {key + 1} is down" for key, is_down in enumerate(self._down(gpio)) if is_down]
        return f"on GPIO {', '.join(map(str, self._numbers))}; {', '.join(down) or 'none is down'}"

    def close(self) -> None:
        self._pins.release()
        self._strokes, self._polled_s = {}, None

    @contextmanager
    def _gpio(self) -> Iterator[Any]:
        gpio = self._pins.claim()
        try:
            yield gpio
        except Exception as error:  # lgpio's errors share no base class with RPi.GPIO's
            self.close()
            raise DeviceError(f"the keys could not be read ({error})") from error

    def _down(self, gpio: Any) -> list[bool]:
        return [not gpio.input(pin) for pin in self._numbers]

    def _poll(self, down: list[bool], now_s: float) -> list[KeyEvent]:
        first = self._polled_s is None
        unseen_s = 0.0 if self._polled_s is None else now_s - self._polled_s
        self._polled_s = now_s
        events = []
        for key, is_down in enumerate(down):
            stroke = self._strokes.get(key)
            if stroke is None:
                if is_down:  # one that is down from the start is jammed, or pressed by the bag
                    self._strokes[key] = _Stroke(now_s, now_s, muted=first)
            elif is_down:
                if unseen_s > BLIND_S and stroke.told_s is None:
                    stroke.down_s = now_s - BUSY_POLL_S  # two presses must not pass for a hold
                stroke.last_down_s, stroke.up_s = now_s, None
                due_s = stroke.down_s + HOLD_S if stroke.told_s is None else stroke.told_s + REPEAT_S
                if now_s >= due_s and not stroke.muted:
                    events.append(KeyEvent(key, "hold" if stroke.told_s is None else "repeat", stroke.down_s))
                    stroke.told_s = now_s
            elif stroke.up_s is None:
                stroke.up_s = now_s
            elif now_s - stroke.up_s >= SETTLE_UP_S:
                del self._strokes[key]
                if stroke.last_down_s - stroke.down_s >= SETTLE_DOWN_S and not stroke.silent:
                    events.append(KeyEvent(key, "press", stroke.down_s))
        return events
