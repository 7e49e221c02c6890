"""Compass chips, modelled from their registers' bit fields. They share no table with the driver."""

from typing import ClassVar

import numpy as np

from drivers.devices import Clock, Floats
from drivers.fakes.i2c_device import Device, MisuseError, Motion, counts
from drivers.fakes.imu_chips import ImuChip


class _Akm(Device):
    """Sits inside an IMU. A read of its data freezes it until ST2 is read."""

    ST1: ClassVar[int]
    ST2: ClassVar[int]
    MODE: ClassVar[int]
    DEFAULTS: ClassVar[dict[int, int]]
    RATES_HZ: ClassVar[dict[int, int]]

    def __init__(self, host: ImuChip) -> None:
        self._host = host
        super().__init__(host.clock, host.motion, self.DEFAULTS)

    def reset(self) -> None:
        super().reset()
        self._frozen = False

    def answers(self) -> bool:
        return self.plugged and self._host.plugged and self._host.bypassed()

    def rate_hz(self) -> float:
        return self.RATES_HZ.get(self.registers[self.MODE] & 0x0F, 0)

    def raw(self, x: float, y: float, z: float) -> Floats:
        raise NotImplementedError

    def sample(self, times_s: Floats) -> None:
        if not self._frozen:
            field_ut = self.motion(times_s[-1:])[0, 6:]
            self.registers[self.ST1 : self.ST1 + 7] = b"\x01" + counts(self.raw(*field_ut), "<i2")
            self.registers[self.ST2] = 0x08 if np.abs(field_ut).sum() >= 4912 else 0

    def fetch(self, register: int, length: int) -> bytes:
        data = super().fetch(register, length)
        if register <= self.ST2 and register + length > self.ST1 + 1:
            self.registers[self.ST1] = 0
            self._frozen = register + length <= self.ST2
        return data

    def store(self, register: int, value: int) -> None:
        if register != self.MODE:
            if value & 1:
                self.reset()
        elif value & 0x0F and self.registers[self.MODE] & 0x0F:
            raise MisuseError("a change of mode must go through power-down")
        else:
            super().store(register, value)
        self.busy_for(1e-4)


class Ak8963(_Akm):
    WRITABLE = frozenset({0x0A, 0x0B})
    ST1, ST2, MODE = 0x02, 0x09, 0x0A
    DEFAULTS: ClassVar = {0x00: 0x48, 0x01: 0x9A}
    RATES_HZ: ClassVar = {2: 8, 6: 100}
    ASA = (176, 178, 165)

    def raw(self, x: float, y: float, z: float) -> Floats:
        ut_per_lsb = 0.15 if self.registers[0x0A] & 0x10 else 0.6
        return np.asarray([y, x, -z] / (ut_per_lsb * ((np.array(self.ASA) - 128) / 256 + 1)))

    def fetch(self, register: int, length: int) -> bytes:
        self.registers[0x10:0x13] = self.ASA if self.registers[0x0A] & 0x0F == 0x0F else bytes(3)
        return super().fetch(register, length)


class Ak09916(_Akm):
    WRITABLE = frozenset({0x31, 0x32})
    ST1, ST2, MODE = 0x10, 0x18, 0x31
    DEFAULTS: ClassVar = {0x00: 0x48, 0x01: 0x09}
    RATES_HZ: ClassVar = {2: 10, 4: 20, 6: 50, 8: 100}

    def raw(self, x: float, y: float, z: float) -> Floats:
        return np.array([x / 0.15, -y / 0.15, -z / 0.15])


class Lis3mdl(Device):
    WRITABLE = frozenset(range(0x20, 0x25))

    def __init__(self, clock: Clock, motion: Motion) -> None:
        self.chip_from_imu = np.eye(3)
        super().__init__(clock, motion, {0x0F: 0x3D, 0x20: 0x10, 0x22: 0x03})

    def rate_hz(self) -> float:
        return 0 if self.registers[0x22] & 3 else 0.625 * (1 << (self.registers[0x20] >> 2 & 7))

    def sample(self, times_s: Floats) -> None:
        gauss = self.chip_from_imu @ self.motion(times_s[-1:])[0, 6:] / 100
        lsb_per_gauss = (6842, 3421, 2281, 1711)[self.registers[0x21] >> 5 & 3]
        self.registers[0x27:0x2E] = b"\x0f" + counts(gauss * lsb_per_gauss, "<i2")

    def fetch(self, register: int, length: int) -> bytes:
        if not register & 0x80:
            return super().fetch(register, 1) * length
        data = super().fetch(register & 0x7F, length)
        if register <= 0xAD < register + length:
            self.registers[0x27] = 0
        return data

    def store(self, register: int, value: int) -> None:
        if register == 0x21 and value & 0x04:
            self.reset()
            self.busy_for(0.005)
        else:
            super().store(register, value)
