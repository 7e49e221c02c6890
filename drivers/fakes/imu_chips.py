"""IMU chips, modelled from their registers' bit fields. They share no table with the driver."""

import numpy as np

from drivers.devices import Clock, Floats
from drivers.fakes.i2c_device import Device, MisuseError, Motion, counts

G = 9.80665


class ImuChip(Device):
    def __init__(self, clock: Clock, motion: Motion, defaults: dict[int, int], fifo_bytes: int) -> None:
        self.fifo_bytes = fifo_bytes
        self.stalled = False  # it answers, but takes no samples
        self.overflows = 0
        self.fullest_bytes = 0
        super().__init__(clock, motion, defaults)

    def reset(self) -> None:
        super().reset()
        self.fifo = bytearray()

    def bypassed(self) -> bool:
        """Whether a compass inside is joined to the outer bus."""
        return False

    def push(self, data: bytes) -> bool:
        """True if the oldest bytes had to go."""
        self.fifo += b"" if self.stalled else data
        excess = max(0, len(self.fifo) - self.fifo_bytes)
        del self.fifo[:excess]
        self.overflows += excess > 0
        self.fullest_bytes = max(self.fullest_bytes, len(self.fifo))
        return excess > 0

    def pop(self, length: int) -> bytes:
        data = bytes(self.fifo[:length])
        del self.fifo[:length]
        return data.ljust(length, data[-1:] or b"\0")

    def take_flags(self, register: int, cleared: int) -> bytes:
        flags = self.registers[register]
        self.registers[register] &= ~cleared
        return bytes([flags])


def _invensense_frames(motion: Floats, gyro_range: int, accel_range: int) -> bytes:
    gyro = np.degrees(motion[:, :3]) * (131, 65.5, 32.8, 16.4)[gyro_range]
    return counts(np.hstack([motion[:, 3:6] / G * (16384 >> accel_range), gyro]), ">i2")


class Mpu(ImuChip):
    WRITABLE = frozenset({0x19, 0x1A, 0x1B, 0x1C, 0x1D, 0x23, 0x37, 0x38, 0x6A, 0x6B, 0x6C})

    def __init__(self, clock: Clock, motion: Motion, who_am_i: int, starts_asleep: bool = False) -> None:
        # Register 0 is factory data. At its worst, it is the ICM-20948's ID.
        defaults = {0x00: 0xEA, 0x6B: 0x40 if starts_asleep else 0x01, 0x75: who_am_i}
        super().__init__(clock, motion, defaults, 1024 if who_am_i == 0x68 else 512)

    def bypassed(self) -> bool:
        return bool(self.registers[0x37] & 0x02) and not self.registers[0x6A] & 0x20

    def rate_hz(self) -> float:
        if self.registers[0x6B] & 0x40 or self.registers[0x6C] & 0x3F:
            return 0
        return (8000 if self.registers[0x1A] & 7 in (0, 7) else 1000) / (1 + self.registers[0x19])

    def sample(self, times_s: Floats) -> None:
        r = self.registers
        if r[0x6A] & 0x40 and r[0x23]:
            if r[0x23] != 0x78:
                raise MisuseError("only gyro and accelerometer together are modelled")
            if self.push(_invensense_frames(self.motion(times_s), r[0x1B] >> 3 & 3, r[0x1C] >> 3 & 3)):
                r[0x3A] |= r[0x38] & 0x10

    def fetch(self, register: int, length: int) -> bytes:
        if register == 0x74:
            return self.pop(length)
        if (register, length) == (0x3A, 1):
            return self.take_flags(0x3A, 0xFF)
        self.registers[0x72:0x74] = len(self.fifo).to_bytes(2, "big")
        return super().fetch(register, length)

    def store(self, register: int, value: int) -> None:
        if register == 0x1D and self.registers[0x75] == 0x68:
            raise MisuseError("an MPU-6050 has no ACCEL_CONFIG_2")
        if register == 0x6B and value & 0x80:
            self.reset()
            self.busy_for(0.099)
        elif register == 0x6A and value & 0x04:
            if not (self.registers[0x6A] | value) & 0x40:  # the reset needs the FIFO off
                self.fifo.clear()
            self.registers[0x6A] = value & ~0x04
        else:
            super().store(register, value)


class Icm20948(ImuChip):
    """Bank 2 is kept from 0x100."""

    WRITABLE = frozenset(
        {0x03, 0x06, 0x07, 0x0F, 0x12, 0x67, 0x68, 0x69, 0x7F, 0x100, 0x101, 0x109, 0x110, 0x111, 0x114}
    )

    def __init__(self, clock: Clock, motion: Motion) -> None:
        super().__init__(clock, motion, {0x00: 0xEA, 0x06: 0x41, 0x101: 0x01, 0x114: 0x01}, 512)

    def banked(self, register: int) -> int:
        return register if register == 0x7F else (self.registers[0x7F] >> 4 & 3) * 0x80 + register

    def bypassed(self) -> bool:
        return bool(self.registers[0x0F] & 0x02) and not self.registers[0x03] & 0x20

    def rate_hz(self) -> float:
        r = self.registers
        if r[0x06] & 0x40 or r[0x07] & 0x3F:
            return 0
        return 1125 / (1 + r[0x100]) if r[0x101] & 1 else 9000

    def sample(self, times_s: Floats) -> None:
        r = self.registers
        if r[0x03] & 0x40 and r[0x67] and not r[0x68]:
            if r[0x67] != 0x1E or r[0x69] or not r[0x114] & 1 or r[0x100] != r[0x110] << 8 | r[0x111]:
                self.forbid("only a stream of gyro and accelerometer at one rate is modelled")
            if self.push(_invensense_frames(self.motion(times_s), r[0x101] >> 1 & 3, r[0x114] >> 1 & 3)):
                r[0x1B] |= r[0x12] & 0x01

    def fetch(self, register: int, length: int) -> bytes:
        register = self.banked(register)
        if register == 0x72:
            return self.pop(length)
        if (register, length) == (0x1B, 1):
            return self.take_flags(0x1B, 0xFF)
        self.registers[0x70:0x72] = len(self.fifo).to_bytes(2, "big")
        return super().fetch(register, length)

    def store(self, register: int, value: int) -> None:
        if register == 0x06 and value & 0x80:
            self.reset()
            self.busy_for(0.099)
            return
        if register == 0x68 and value:
            self.fifo.clear()
        super().store(register, value)


class Lsm6(ImuChip):
    WRITABLE = frozenset({0x09, 0x0A, 0x10, 0x11, 0x12, 0x17, 0x18})
    RATES_HZ = (0, 12.5, 26, 52, 104, 208, 416, 833, 1666, 3332, 6667)

    def __init__(self, clock: Clock, motion: Motion, who_am_i: int) -> None:
        self._late = b""  # a sample's second entry comes after its first, so a count can fall between them
        super().__init__(clock, motion, {0x0F: who_am_i, 0x12: 0x04, 0x18: 0xE0}, 512 * 7)

    def rate_hz(self) -> float:
        return self.RATES_HZ[self.registers[0x11] >> 4]

    def sample(self, times_s: Floats) -> None:
        r = self.registers
        if not r[0x0A] & 7:
            return
        if r[0x0A] != 6 or len({r[0x10] >> 4, r[0x11] >> 4, r[0x09] >> 4, r[0x09] & 15}) > 1:
            self.forbid("only a stream of gyro and accelerometer at one rate is modelled")
        motion = self.motion(times_s)
        gyro = np.degrees(motion[:, :3]) / (0.00875, 0.0175, 0.035, 0.070)[r[0x11] >> 2 & 3]
        accel = motion[:, 3:6] / G * 1000 / (0.061, 0.488, 0.122, 0.244)[r[0x10] >> 2 & 3]
        entries = np.empty((len(motion), 2, 7), np.uint8)
        entries[:, :, 0] = 1 << 3 | 0b011, 2 << 3 | 0b010  # the low bits are a counter and parity
        entries[:, :, 1:] = np.frombuffer(counts(np.hstack([gyro, accel]), "<i2"), np.uint8).reshape(-1, 2, 6)
        data = self._late + entries.tobytes()
        just_now = self.clock.monotonic_s() - times_s[-1] < 1e-4
        data, self._late = (data[:-7], data[-7:]) if just_now else (data, b"")
        if self.push(data):
            r[0x3B] |= 0x08

    def fetch(self, register: int, length: int) -> bytes:
        r = self.registers
        if length > 1 and not r[0x12] & 0x04:
            raise MisuseError("a burst needs auto-increment")
        if register == 0x78:
            data = self.pop(length)
            self.pop(len(self.fifo) % 7)  # an entry that was begun is gone
            return data
        if register in (0x3A, 0x3B):
            high, low = divmod(len(self.fifo) // 7, 256)
            r[0x3B] = r[0x3B] & 0x08 | 0x40 * (len(self.fifo) == self.fifo_bytes) | high
            return (bytes([low]) + self.take_flags(0x3B, 0x08))[register - 0x3A :][:length]
        return super().fetch(register, length)

    def store(self, register: int, value: int) -> None:
        if register == 0x12 and value & 0x01:
            self.reset()
            self.busy_for(0.001)
            return
        if register == 0x0A and not value & 7:
            self.fifo.clear()
            self._late = b""
        super().store(register, value)
