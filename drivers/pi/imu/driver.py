from collections.abc import Callable
from typing import Any

from drivers.devices import Clock, ImuBatch
from drivers.errors import DeviceError


class PiImu:
    def __init__(self, open_bus: Callable[[], Any], clock: Clock, address: int | None, rate_hz: int, compass_axes: str) -> None:
        self._open_bus = open_bus

    def read(self) -> ImuBatch:
        raise DeviceError("no IMU is supported yet")

    def describe(self) -> str:
        raise DeviceError("no IMU is supported yet")

    def close(self) -> None:
        pass
