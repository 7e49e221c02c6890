"""The compass has no FIFO, so it is read once a drain. Its faults never stop the IMU."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from drivers.devices import Floats
from drivers.pi.imu.chips import CompassChip
from drivers.pi.imu.port import Port

RETRY_S = 2.0  # with no reading for this long, it is looked for and started again
LONGEST_READ_S = 0.03  # a slower reading cannot be dated
FULL_SCALE = 32760


def axes_matrix(text: str) -> Floats:
    """From "y,-x,z", the matrix that takes the compass's axes to the IMU's."""
    words = text.lower().replace(",", " ").split()
    names = [word[1:] if word[0] in "+-" else word for word in words]
    if sorted(names) != ["x", "y", "z"]:
        raise ValueError(f'imu.compass_axes is "{text}". Name x, y and z once each, such as "y,-x,z"')
    signs = [-1.0 if word[0] == "-" else 1.0 for word in words]
    matrix = np.zeros((3, 3))
    matrix[range(3), ["xyz".index(name) for name in names]] = signs
    return matrix


class Reading(NamedTuple):
    monotonic_s: float
    field_ut: Floats  # in the accelerometer's axes


class Compass:
    def __init__(self, imu: Port, choices: tuple[CompassChip, ...], board_axes: Floats) -> None:
        self._port, self._choices, self._board_axes = imu, choices, board_axes
        self._chip: CompassChip | None = None
        self._ut_from_raw = board_axes
        self._heard_s = -math.inf

    def describe(self) -> str:
        return f"compass {self._chip.name} at 0x{self._port.address:02X}" if self._chip else "no compass"

    def revive(self) -> None:
        """Start a compass that is new, or has fallen silent."""
        now_s = self._port.clock.monotonic_s()
        if now_s - self._heard_s < RETRY_S:
            return
        self._chip, self._heard_s = None, now_s
        for chip in self._choices:
            for address in chip.addresses:
                port = replace(self._port, address=address)
                try:
                    if all(port.byte(register) == value for register, value in chip.identity.items()):
                        self._start(port, chip)
                        return
                except OSError:
                    continue

    def read(self) -> Reading | None:
        if not (chip := self._chip):
            return None
        asked_s = self._port.clock.monotonic_s()
        try:
            data = self._port.burst(chip.status, chip.length)
        except OSError:
            return None
        if not data[0] & chip.ready or data.endswith(b"\xff" * 4):
            return None
        self._heard_s = self._port.clock.monotonic_s()
        raw = np.frombuffer(data, "<i2", 3, offset=1)
        overflowed = data[-1] & chip.overflow or max(map(abs, raw.tolist())) >= FULL_SCALE
        if overflowed or self._heard_s - asked_s > LONGEST_READ_S:
            return None
        return Reading(asked_s - chip.period_s / 2, self._ut_from_raw @ raw)

    def _start(self, port: Port, chip: CompassChip) -> None:
        port.run(chip.reset)
        gains = np.ones(3)
        if chip.trim is not None:
            gains = (np.frombuffer(port.burst(chip.trim, 3), np.uint8) + 128.0) / 256
        port.run(chip.start)
        axes = axes_matrix(chip.axes) if chip.axes else self._board_axes
        self._port, self._chip, self._ut_from_raw = port, chip, axes * gains * chip.ut_per_lsb
