"""The libraries through which the drivers reach a Raspberry Pi. None is imported until it is asked for."""

import socket
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from drivers.clock import SystemClock
from drivers.devices import Clock, System
from drivers.pi.system import PiSystem

SERIAL = Path("/sys/firmware/devicetree/base/serial-number")
CONNECT_S = 0.5


def _i2c(bus: int) -> Any:
    return import_module("smbus2").SMBus(bus)


def _spi() -> Any:
    return import_module("spidev").SpiDev()


def _gpsd(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), CONNECT_S)


def _serial() -> str:
    """The board's own, so that a cloned card in another device does not bring its calibration along."""
    return SERIAL.read_text().strip("\0") if SERIAL.exists() else f"{uuid.getnode():012x}"


@dataclass(frozen=True)
class Board:
    clock: Clock = field(default_factory=SystemClock)
    system: System = field(default_factory=PiSystem)
    picamera2: Callable[[], Any] = field(default=partial(import_module, "picamera2"))
    gpio: Callable[[], Any] = field(default=partial(import_module, "RPi.GPIO"))
    i2c: Callable[[int], Any] = _i2c
    spi: Callable[[], Any] = _spi
    gpsd: Callable[[int], socket.socket] = _gpsd
    serial: Callable[[], str] = _serial
