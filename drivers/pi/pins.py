"""One part's GPIO pins. Parts share the library, so each gives back only its own."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Lock
from typing import Any

from drivers.errors import DeviceError

# rpi-lgpio opens the chip at the first setmode(), and has no lock of its own.
_CLAIMING = Lock()


class Pins:
    def __init__(
        self, load_gpio: Callable[[], Any], inputs: Iterable[int], pull: str, outputs: Iterable[int] = ()
    ) -> None:
        self._load_gpio, self._pull = load_gpio, pull
        self._inputs, self._outputs = tuple(inputs), tuple(outputs)
        self._gpio: Any = None
        self._claimed: list[int] = []

    def claim(self) -> Any:
        """The library, with all of these pins set up and the outputs low; or a DeviceError, with none."""
        if self._gpio is None:
            self._gpio = self._load()
            try:
                with _CLAIMING:
                    self._set_up(self._gpio)
            except DeviceError:
                self.release()
                raise
        return self._gpio

    def release(self) -> None:
        with _CLAIMING:
            while self._claimed:
                with suppress(Exception):  # a pin that has failed must not keep the others
                    self._gpio.cleanup(self._claimed.pop())
            self._gpio = None

    def _load(self) -> Any:
        try:
            return self._load_gpio()
        except ImportError as error:
            raise DeviceError(
                f"no GPIO library ({error}): run `sudo apt install python3-rpi-lgpio`"
            ) from error
        except OSError as error:
            raise DeviceError(
                f"lgpio cannot write to the working directory ({error}): run from a folder of your own"
            ) from error
        except (RuntimeError, NotImplementedError) as error:
            raise DeviceError(
                f"GPIO does not know this board ({error}): on a Raspberry Pi, upgrade python3-rpi-lgpio"
            ) from error

    def _set_up(self, gpio: Any) -> None:
        pin = None
        try:  # lgpio's errors share no base class with RPi.GPIO's
            gpio.setmode(gpio.BCM)
            for pin in self._inputs + self._outputs:
                if pin in self._inputs:
                    gpio.setup(pin, gpio.IN, pull_up_down=getattr(gpio, self._pull))
                else:
                    gpio.setup(pin, gpio.OUT, initial=gpio.LOW)
                self._claimed.append(pin)
        except Exception as error:
            raise DeviceError(_why_not(pin, error)) from error


def _why_not(pin: int | None, error: Exception) -> str:
    said = str(error).lower()
    if "peripheral base" in said:
        return f"RPi.GPIO cannot drive this board ({error}): replace it with python3-rpi-lgpio"
    if pin is None or "no access" in said:
        return f"the GPIO pins cannot be opened ({error}): add this user to the group gpio"
    return f"GPIO {pin} cannot be had ({error}): stop the program or overlay that `gpioinfo` shows on it"
