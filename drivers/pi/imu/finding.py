"""Opens the bus and finds the chip. Each way to fail has its own advice."""

import errno
from collections.abc import Callable
from typing import TYPE_CHECKING

from drivers.devices import Clock
from drivers.errors import DeviceError
from drivers.pi.imu.chips import BANK, KNOWN, Chip
from drivers.pi.imu.port import Port

if TYPE_CHECKING:
    from smbus2 import SMBus

RTC_ADDRESS = 0x68
RTC_REGISTERS = 0x40  # a DS1307's repeat after so many, and most are RAM that can hold any ID
RTC_ADVICE = "If an RTC or a battery HAT is there, tie the IMU's AD0 pin to 3.3 V, which moves it to 0x69"
WIRING = "Check its wires: 3.3 V to pin 1, SDA to pin 3, SCL to pin 5, ground to pin 9"
SUPPORTED = "MPU-6050, MPU-6500, MPU-9250, ICM-20948, LSM6DSOX and ISM330DHCX"


def opened(open_bus: Callable[[], "SMBus"]) -> "SMBus":
    try:
        return open_bus()
    except ImportError as error:
        raise DeviceError("smbus2 is missing. Run: sudo apt install python3-smbus2") from error
    except FileNotFoundError as error:
        raise DeviceError(
            "I2C is off, or imu.bus names no bus. Run: sudo raspi-config nonint do_i2c 0"
        ) from error
    except PermissionError as error:
        raise DeviceError(
            "this user may not use I2C. Run: sudo usermod -aG i2c $USER, then log in again"
        ) from error


def find(bus: "SMBus", clock: Clock, address: int | None, seen_at: int | None) -> tuple[Port, Chip]:
    """Only reads, except at an address that the settings give or where an IMU was seen before."""
    if address is not None and address not in KNOWN:
        choices = ", ".join(f"0x{each:02X}" for each in KNOWN)
        raise DeviceError(
            f"no supported IMU can be at 0x{address:02X}. Remove imu.address, or give {choices}"
        )
    obstacles = []
    for each in KNOWN if address is None else [address]:
        port = Port(bus, each, clock)
        try:
            chip = _identify(port)
            if not chip and each in (address, seen_at) and _id(port, BANK) in (0x10, 0x20, 0x30):
                port.run([(BANK, 0x00)])  # an ICM-20948 that was left in another bank hides its ID
                chip = _identify(port)
        except OSError as error:
            if error.errno != errno.EBUSY:
                continue
            obstacles.append(f"a kernel driver owns 0x{each:02X}")
        else:
            if chip:
                return port, chip
            obstacles.append(
                f"the device at 0x{each:02X} is none of {SUPPORTED}. If it is, switch the power off and on"
            )
        if each == RTC_ADDRESS:
            obstacles.append(RTC_ADVICE)
    where = "" if address is None else f" at 0x{address:02X}, which imu.address gives"
    raise DeviceError(". ".join([f"none found{where}", *(o[0].upper() + o[1:] for o in obstacles), WIRING]))


def _identify(port: Port) -> Chip | None:
    for register, chips in KNOWN[port.address].items():
        if chip := chips.get(_id(port, register)):
            return chip
    return None


def _id(port: Port, register: int) -> int:
    """The register's value, or 0 if it only mirrors a lower one."""
    value = port.byte(register)
    return 0 if register >= RTC_REGISTERS and port.byte(register - RTC_REGISTERS) == value else value
