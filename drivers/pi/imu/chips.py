"""All that differs between chips. Each is run at 2000 deg/s and 8 g. See docs/hardware/imu.md."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from drivers.pi.imu.port import Pause, Step

G = 9.80665


@dataclass(frozen=True)
class CompassChip:
    name: str
    addresses: tuple[int, ...]
    identity: Mapping[int, int]  # by register
    reset: tuple[Step, ...]
    start: tuple[Step, ...]
    status: int  # one burst from here holds the status, then x, y and z, little-endian
    length: int
    ready: int  # a bit of the first byte
    overflow: int  # a bit of the last
    period_s: float
    ut_per_lsb: float
    axes: str | None  # those that lie along the accelerometer's; None where the board decides
    trim: int | None = None  # the factory's three gains, readable between reset and start


_STEP = Pause(0.01)
AK8963 = CompassChip(
    "AK8963",
    addresses=(0x0C,),
    identity={0x00: 0x48},
    reset=((0x0B, 0x01), _STEP, (0x0A, 0x0F), _STEP),
    start=((0x0A, 0x00), _STEP, (0x0A, 0x16)),
    status=0x02,
    length=8,  # as far as ST2, which lets the next reading in
    ready=0x01,
    overflow=0x08,
    period_s=0.01,
    ut_per_lsb=0.15,
    axes="y,x,-z",
    trim=0x10,
)
AK09916 = replace(
    AK8963,
    name="AK09916",
    identity={0x00: 0x48, 0x01: 0x09},
    reset=((0x32, 0x01), _STEP),
    start=((0x31, 0x08),),
    status=0x10,
    length=9,
    axes="x,-y,-z",
    trim=None,
)
LIS3MDL = CompassChip(
    "LIS3MDL",
    addresses=(0x1C, 0x1E),
    identity={0x0F: 0x3D},
    reset=((0x21, 0x04), _STEP),
    start=((0x20, 0x7C), (0x21, 0x00), (0x23, 0x0C), (0x24, 0x40), (0x22, 0x00)),
    status=0x27 | 0x80,  # the top bit asks for auto-increment
    length=7,
    ready=0x08,
    overflow=0x00,
    period_s=1 / 80,
    ut_per_lsb=100 / 6842,
    axes=None,
)


class Rate(NamedTuple):
    hz: float
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Fifo:
    restart: tuple[Step, ...]
    count: int  # the first of two registers
    count_mask: int
    count_bytes: int  # what one of the count stands for
    size_bytes: int
    data: int
    overflow: tuple[int, int]  # a register, and its bits
    order: Literal["big", "little"]
    tagged: bool  # 7 bytes of tag and one sensor; otherwise 12 of accelerometer and gyro


@dataclass(frozen=True)
class Chip:
    name: str
    setup: tuple[Step, ...]
    rates: Mapping[int, Rate]  # by the rate asked for
    # A register, and a value that it loses in a reset. It is set first, so it vouches for all the rest.
    guard: tuple[int, int]
    fifo: Fifo
    rad_s_per_lsb: float = math.radians(1 / 16.4)
    m_s2_per_lsb: float = G / 4096
    compasses: tuple[CompassChip, ...] = (LIS3MDL,)
    clone: bool = False


_BOOT = Pause(0.1)
MPU6050 = Chip(
    "MPU-6050",
    setup=(
        *((0x6B, 0x80), _BOOT, (0x6B, 0x01), (0x6C, 0x00)),  # reset and wake
        *((0x1B, 0x18), (0x1C, 0x10), (0x1A, 0x03)),  # ranges and low-pass
        *((0x37, 0x02), (0x38, 0x10)),  # the compass on our bus; the overflow flag
    ),
    rates={100: Rate(100, ((0x19, 9),)), 200: Rate(200, ((0x19, 4),))},
    guard=(0x1B, 0x18),
    fifo=Fifo(
        restart=((0x23, 0x00), (0x6A, 0x00), (0x6A, 0x04), (0x6A, 0x40), (0x23, 0x78)),
        count=0x72,
        count_mask=0xFFFF,
        count_bytes=1,
        size_bytes=1024,
        data=0x74,
        overflow=(0x3A, 0x10),
        order="big",
        tagged=False,
    ),
)
MPU6500 = replace(
    MPU6050,
    name="MPU-6500",
    setup=(*MPU6050.setup, (0x1D, 0x03)),  # the accelerometer has its own low-pass
    fifo=replace(MPU6050.fifo, size_bytes=512),
    compasses=(AK8963, LIS3MDL),
)

BANK = 0x7F  # of the ICM-20948


def _in_bank_2(*steps: Step) -> tuple[Step, ...]:
    return (BANK, 0x20), *steps, (BANK, 0x00)


ICM20948 = Chip(
    "ICM-20948",
    setup=(
        *((0x06, 0x80), _BOOT, (0x06, 0x01), (0x07, 0x00)),  # reset and wake
        *_in_bank_2((0x01, 0x1F), (0x14, 0x1D)),  # low-pass and ranges
        *((0x0F, 0x02), (0x12, 0x01)),  # the compass on our bus; the overflow flag
    ),
    rates={
        asked: Rate(1125 / (1 + n), _in_bank_2((0x00, n), (0x10, 0), (0x11, n), (0x09, 0x01)))
        for asked, n in ((100, 10), (200, 5))
    },
    guard=(0x06, 0x01),
    fifo=replace(
        MPU6500.fifo,
        restart=((0x03, 0x40), (0x69, 0x00), (0x67, 0x1E), (0x68, 0x1F), (0x68, 0x00)),
        count=0x70,
        data=0x72,
        overflow=(0x1B, 0x01),
    ),
    compasses=(AK09916, LIS3MDL),
)
LSM6DSOX = Chip(
    "LSM6DSOX",
    setup=((0x12, 0x01), Pause(0.02), (0x12, 0x44), (0x18, 0xE2), (0x17, 0x20)),
    rates={
        100: Rate(104, ((0x10, 0x4E), (0x11, 0x4C), (0x09, 0x44))),
        200: Rate(208, ((0x10, 0x5E), (0x11, 0x5C), (0x09, 0x55))),
    },
    guard=(0x12, 0x44),
    fifo=Fifo(
        restart=((0x0A, 0x00), (0x0A, 0x06)),
        count=0x3A,
        count_mask=0x03FF,
        count_bytes=7,
        size_bytes=512 * 7,
        data=0x78,
        overflow=(0x3B, 0x48),
        order="little",
        tagged=True,
    ),
    rad_s_per_lsb=math.radians(0.070),
    m_s2_per_lsb=0.244e-3 * G,
)

_MPUS = {
    0x68: MPU6050,
    0x70: MPU6500,
    0x71: replace(MPU6500, name="MPU-9250"),
    0x73: replace(MPU6500, name="MPU-9255"),
} | {
    id_: replace(MPU6500, name=f"MPU clone 0x{id_:02X}", clone=True) for id_ in (0x72, 0x74, 0x75, 0x78, 0x98)
}
# An MPU is asked for first: its register 0 holds factory data, which can equal the ICM's ID.
_INVENSENSE = {0x75: _MPUS, 0x00: {0xEA: ICM20948}}
_ST = {0x0F: {0x6C: LSM6DSOX, 0x6B: replace(LSM6DSOX, name="ISM330DHCX")}}
# By address, then ID register, then ID.
KNOWN = {0x68: _INVENSENSE, 0x69: _INVENSENSE, 0x6A: _ST, 0x6B: _ST}
