"""An LED from a GPIO pin, through a resistor, to ground."""

from collections.abc import Callable, Mapping
from typing import Any

from drivers.errors import DeviceError
from drivers.pi.pins import Pins


class GpioLed:
    def __init__(self, load_gpio: Callable[[], Any], pin: int, taken: Mapping[int, str]) -> None:
        """`taken` names the user of each pin that must not be driven: a pressed key would short it."""
        self._pin, self._owner = pin, taken.get(pin)
        self._pins = Pins(load_gpio, (), "PUD_OFF", [pin])

    def light(self, on: bool) -> None:
        if self._owner:
            raise DeviceError(
                f"GPIO {self._pin} belongs to {self._owner}: set led_pin to another, such as 26"
            )
        gpio = self._pins.claim()
        try:
            gpio.output(self._pin, gpio.HIGH if on else gpio.LOW)
        except Exception as error:  # lgpio's errors share no base class with RPi.GPIO's
            self._pins.release()
            raise DeviceError(f"GPIO {self._pin} cannot be set ({error})") from error

    def close(self) -> None:
        self._pins.release()
