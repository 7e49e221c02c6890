"""Takes gyro and accelerometer samples from a chip's FIFO, and lets none through that is in doubt."""

from typing import NamedTuple

import numpy as np

from drivers.devices import Floats
from drivers.errors import DeviceError
from drivers.pi.imu.chips import Chip
from drivers.pi.imu.port import Port

GYRO_TAG, ACCELEROMETER_TAG = 1, 2
MOST_UNPAIRED = 4


class Drained(NamedTuple):
    motion: Floats  # (n, 6): rad/s, then m/s²
    asked_s: float  # the samples were counted between these two moments
    answered_s: float


class FifoReader:
    def __init__(self, port: Port, chip: Chip) -> None:
        self._port, self._chip, self._fifo = port, chip, chip.fifo
        self._entry_bytes = 7 if chip.fifo.tagged else 12
        self._int16 = np.dtype(">i2" if chip.fifo.order == "big" else "<i2")
        self._scale = np.repeat([chip.rad_s_per_lsb, chip.m_s2_per_lsb], 3)
        self._unpaired = b""

    def restart(self) -> None:
        self._port.run(self._fifo.restart)
        self._overflowed()  # reading the flag clears it
        self._unpaired = b""

    def drain(self) -> Drained | None:
        """None if samples were lost: the FIFO must then be restarted."""
        port, fifo = self._port, self._fifo
        asked_s = port.clock.monotonic_s()
        held = self._held_bytes()
        answered_s = port.clock.monotonic_s()
        full = held >= fifo.size_bytes
        length = 0 if full else held - held % self._entry_bytes
        data = port.burst(fifo.data, length) if length else b""
        # Checked after the data, as either can happen between the count and the burst.
        overflowed = self._overflowed()
        register, value = self._chip.guard
        if port.byte(register) != value:
            raise DeviceError(f"the {self._chip.name} lost its settings. Check its power and wires")
        if full or overflowed or self._cut_short(data):
            return None
        values = self._paired(data) if fifo.tagged else self._framed(data)
        return None if values is None else Drained(values * self._scale, asked_s, answered_s)

    def _held_bytes(self) -> int:
        fifo = self._fifo
        count = int.from_bytes(self._port.burst(fifo.count, 2), fifo.order)
        return (count & fifo.count_mask) * fifo.count_bytes

    def _overflowed(self) -> bool:
        register, bits = self._fifo.overflow
        return bool(self._port.byte(register) & bits)

    def _cut_short(self, data: bytes) -> bool:
        """After a break in a burst, the rest reads as FF with no error, and stays in the FIFO."""
        if not data.endswith(b"\xff"):
            return False
        if data.endswith(b"\xff" * self._entry_bytes):
            return True
        # Twice, as one count can catch the chip writing a frame.
        return not self._fifo.tagged and all(self._held_bytes() % self._entry_bytes for _ in range(2))

    def _framed(self, data: bytes) -> Floats:
        return np.frombuffer(data, self._int16).reshape(-1, 6)[:, [3, 4, 5, 0, 1, 2]].astype(float)

    def _paired(self, data: bytes) -> Floats | None:
        """An entry whose partner is still to come waits for the next drain."""
        entries = np.frombuffer(self._unpaired + data, [("tag", np.uint8), ("xyz", self._int16, 3)])
        gyro, accelerometer = (entries[entries["tag"] >> 3 == tag] for tag in (GYRO_TAG, ACCELEROMETER_TAG))
        if abs(len(gyro) - len(accelerometer)) > MOST_UNPAIRED:
            return None
        pairs = min(len(gyro), len(accelerometer))
        self._unpaired = gyro[pairs:].tobytes() + accelerometer[pairs:].tobytes()
        return np.hstack([gyro["xyz"][:pairs], accelerometer["xyz"][:pairs]], dtype=float)
