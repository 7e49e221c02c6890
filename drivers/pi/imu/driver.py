"""Keeps a chip running, and turns its FIFO and compass into dated rows."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from drivers.devices import Clock, Floats, ImuBatch
from drivers.errors import DeviceError
from drivers.pi.imu.chips import Chip
from drivers.pi.imu.compass import Compass, axes_matrix
from drivers.pi.imu.dating import Dating
from drivers.pi.imu.fifo import FifoReader
from drivers.pi.imu.finding import WIRING, find, opened
from drivers.pi.imu.port import NEVER, Pause, Port

if TYPE_CHECKING:
    from smbus2 import SMBus

# By rate. The fraction makes each drain fall at another point between two samples, which dating needs.
SAMPLES_A_DRAIN = {100: 8.38, 200: 10.38}
SETTLING = Pause(0.1)  # a gyro's first samples are wrong
MOST_BARREN_DRAINS = 10
# After each transfer the reader queues for the GIL. At Python's 5 ms, a busy thread overflows the FIFO.
SWITCH_INTERVAL_S = 0.001
CLONE_WARNING = "; not a genuine chip, so its scales and FIFO are assumed to be an MPU-6500's"


class _Stream:
    """One chip, from its reset to its first fault."""

    def __init__(self, port: Port, chip: Chip, rate_hz: int, compass_axes: Floats, after_s: float) -> None:
        self._port, self._chip, self._rate = port, chip, chip.rates[rate_hz]
        self._samples_a_drain = SAMPLES_A_DRAIN[rate_hz]
        self._dating = Dating(self._rate.hz, after_s)
        self._fifo, self._compass = FifoReader(port, chip), Compass(port, chip.compasses, compass_axes)
        port.run([*chip.setup, *self._rate.steps, SETTLING])
        self._compass.revive()
        self._fifo.restart()
        self._drained_s, self._barren_drains = port.clock.monotonic_s(), 0

    def describe(self) -> str:
        chip = f"{self._chip.name} at 0x{self._port.address:02X}, {self._rate.hz:.0f} Hz"
        return f"{chip}, {self._compass.describe()}{CLONE_WARNING * self._chip.clone}"

    def read(self) -> ImuBatch:
        clock = self._port.clock
        self._compass.revive()
        clock.wait_until(self._drained_s + self._samples_a_drain * self._dating.period_s, NEVER)
        self._drained_s = clock.monotonic_s()
        reading = self._compass.read()
        drained = self._fifo.drain()
        if drained is None:
            self._fifo.restart()
            self._dating.interrupt()
        if drained is None or not len(drained.motion):
            self._barren_drains += 1
            if self._barren_drains >= MOST_BARREN_DRAINS:
                raise DeviceError(
                    f"the {self._chip.name} answers, but gives no usable samples. "
                    "Shorten its wires, or try another board"
                )
            return ImuBatch(np.empty((0, 10)), self._dating.last_s)
        self._barren_drains = 0
        samples = np.full((len(drained.motion), 10), np.nan)
        samples[:, 0] = self._dating.times(len(samples), drained.asked_s, drained.answered_s)
        samples[:, 1:7] = drained.motion
        if reading:
            samples[np.abs(samples[:, 0] - reading.monotonic_s).argmin(), 7:] = reading.field_ut
        return ImuBatch(samples, self._dating.last_s)


class PiImu:
    """Opens itself at the first call, and again after a fault. That takes a quarter of a second."""

    def __init__(
        self,
        open_bus: Callable[[], "SMBus"],
        clock: Clock,
        address: int | None,
        rate_hz: int,
        compass_axes: str,
    ) -> None:
        self._open_bus, self._clock, self._address = open_bus, clock, address
        self._rate_hz, self._compass_axes = rate_hz, compass_axes
        self._bus: SMBus | None = None
        self._stream: _Stream | None = None
        self._found: tuple[Port, Chip] | None = None
        self._until_s = -math.inf

    def read(self) -> ImuBatch:
        with self._running() as stream:
            batch = stream.read()
        self._until_s = batch.until_s
        return batch

    def describe(self) -> str:
        with self._running() as stream:
            return stream.describe()

    def close(self) -> None:
        bus, self._bus, self._stream = self._bus, None, None
        if bus:
            bus.close()

    @contextmanager
    def _running(self) -> Iterator[_Stream]:
        try:
            self._stream = self._stream or self._open()
            yield self._stream
        except OSError as error:
            self.close()
            raise DeviceError(f"the I2C bus failed ({error.strerror}). {WIRING}") from error
        except DeviceError:
            self.close()
            raise

    def _open(self) -> _Stream:
        try:
            compass_axes = axes_matrix(self._compass_axes)
        except ValueError as error:
            raise DeviceError(str(error)) from error
        self._bus = opened(self._open_bus)
        seen_at = self._found[0].address if self._found else None
        self._found = find(self._bus, self._clock, self._address, seen_at)
        sys.setswitchinterval(min(sys.getswitchinterval(), SWITCH_INTERVAL_S))
        return _Stream(*self._found, self._rate_hz, compass_axes, self._until_s)
