"""A stand-in for smbus2's SMBus, with an IMU board on it."""

import ctypes
import errno
import os
from collections.abc import Callable
from functools import partial
from threading import Event
from typing import Any, Self

import numpy as np

from drivers.devices import Clock, Floats
from drivers.fakes.compass_chips import Ak09916, Ak8963, Lis3mdl
from drivers.fakes.i2c_device import Device, MisuseError, Motion
from drivers.fakes.imu_chips import Icm20948, ImuChip, Lsm6, Mpu

I2C_M_RD = 1
LONGEST_MESSAGE = 8192  # the kernel's limit

# By name: the IMU, its usual address, and the compass inside it.
BOARDS: dict[str, tuple[Callable[[Clock, Motion], ImuChip], int, Callable[[ImuChip], Device] | None]] = {
    "MPU-6050": (partial(Mpu, who_am_i=0x68, starts_asleep=True), 0x68, None),
    "MPU-6500": (partial(Mpu, who_am_i=0x70), 0x68, None),
    "MPU-9250": (partial(Mpu, who_am_i=0x71), 0x68, Ak8963),
    "MPU-9255": (partial(Mpu, who_am_i=0x73, starts_asleep=True), 0x69, Ak8963),
    "MPU clone": (partial(Mpu, who_am_i=0x75), 0x68, None),
    "ICM-20948": (Icm20948, 0x69, Ak09916),
    "LSM6DSOX": (partial(Lsm6, who_am_i=0x6C), 0x6A, None),
    "ISM330DHCX": (partial(Lsm6, who_am_i=0x6B), 0x6B, None),
    "LSM6DSOX+LIS3MDL": (partial(Lsm6, who_am_i=0x6C), 0x6A, None),
}


def at_rest(times_s: Floats) -> Floats:
    return np.tile([0, 0, 0, 0, 0, 9.81, 0, 20, -44.0], (len(times_s), 1))


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class FakeBus:
    """Hand `open` to the driver. Faults: those below, and `plugged`, `stalled` and `brown_out` of `imu`."""

    def __init__(
        self, clock: Clock, board: str = "MPU-9250", motion: Motion = at_rest, address: int | None = None
    ) -> None:
        make_imu, usual_address, make_compass = BOARDS[board]
        self.clock, self.imu = clock, make_imu(clock, motion)
        self.devices: dict[int, Device] = {address or usual_address: self.imu}
        self.compass: Device | None = None
        if make_compass:
            self.compass = self.devices[0x0C] = make_compass(self.imu)
        elif board.endswith("LIS3MDL"):
            self.compass = self.devices[0x1C] = Lis3mdl(clock, motion)
        self.speed_hz: int | None = None  # if set, transfers take their time
        self.claimed: set[int] = set()  # addresses that a kernel driver owns
        self.fails_with: int | None = None  # the errno of every transfer
        self.cut_bytes = 0  # so many at the end of the next long burst read as FF, with no error
        self.before_transfer: Callable[[], object] = lambda: None
        self.is_open, self.transfers = True, 0

    def open(self) -> Self:
        self.is_open = True
        return self

    def close(self) -> None:
        self.is_open = False

    def read_byte_data(self, address: int, register: int) -> int:
        return self._reach(self._unclaimed(address), 4).read(register, 1)[0]

    def write_byte_data(self, address: int, register: int, value: int) -> None:
        self._reach(self._unclaimed(address), 3).write(register, value)

    def i2c_rdwr(self, *messages: Any) -> None:
        if [message.flags for message in messages] != [0, I2C_M_RD]:
            raise _error(errno.EOPNOTSUPP)  # a Pi takes a read only as the last message
        question, answer = messages
        if len(question) != 1 or question.addr != answer.addr or not 0 < len(answer) <= LONGEST_MESSAGE:
            raise MisuseError("a burst is one register's address, then a read from the same device")
        length = heard = len(answer)
        if length >= 24:
            heard, self.cut_bytes = max(0, length - self.cut_bytes), 0
        data = self._reach(answer.addr, 3).read(bytes(question)[0], heard)
        ctypes.memmove(answer.buf, data.ljust(length, b"\xff"), length)
        self._spend(length)

    def _unclaimed(self, address: int) -> int:
        if address in self.claimed:
            raise _error(errno.EBUSY)
        return address

    def _reach(self, address: int, length: int) -> Device:
        if not self.is_open:
            raise MisuseError("the bus is closed")
        self.transfers += 1
        self.before_transfer()
        self._spend(length)
        if self.fails_with:
            raise _error(self.fails_with)
        device = self.devices.get(address)
        if not device or not device.answers():
            raise OSError(121, "Remote I/O error")  # EREMOTEIO, which only Linux names
        return device

    def _spend(self, length: int) -> None:
        if self.speed_hz:
            self.clock.wait_until(self.clock.monotonic_s() + 9 * length / self.speed_hz, Event())
