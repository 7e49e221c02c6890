"""Gravity in the gyro's frame, where the acceleration of a carried camera averages to nothing."""

import math
from collections.abc import Sequence

import numpy as np

from vision.arrays import Array
from vision.geometry import matrix_from_quaternion
from vision.quaternion import Quaternion, Vector, rotate

TILT_S = 3.5
GROWTH = 0.4  # after a start, the tilt's time constant is this share of the time gone by
UNSETTLED_DEG = 5.0  # the tilt's lag behind a drifting gravity
# One low-pass carries gravity and what the bias filter sets against it, so that all are equally late.
GRAVITY, TURN, REMOVED = slice(0, 3), slice(3, 12), slice(12, 15)


class Tilt:
    def __init__(self) -> None:
        self.age_s = 0.0
        self._value: Array = np.zeros(15)
        self._change: Array = np.zeros(15)  # per second

    @property
    def gravity(self) -> Vector:
        x, y, z = self._value[GRAVITY].tolist()
        return x, y, z

    def drift(self) -> tuple[Array, Array, Array, Array]:
        """Gravity, its change, the turn and the bias removed, as `GyroBias.observe_drift` takes them."""
        value = self._value
        return value[GRAVITY], self._change[GRAVITY], value[TURN].reshape(3, 3), value[REMOVED]

    def update(self, step_s: float, acceleration: Sequence[float], gyro: Quaternion, bias: Vector) -> None:
        """`gyro` turns sensor axes into the gyro's frame. The acceleration is in that frame already."""
        reading = np.array(
            [*acceleration, *matrix_from_quaternion(gyro).ravel().tolist(), *rotate(gyro, bias)]
        )
        self.age_s += step_s
        if self._lag_s < 2 * step_s:
            self._value += (reading - self._value) * (step_s / self.age_s)
            return
        # A second-order Butterworth low-pass, in a form that takes uneven steps.
        damping = 2 * step_s / self._lag_s
        self._change = (self._change + (reading - self._value) * (damping / self._lag_s)) / (1 + damping)
        self._value += self._change * step_s

    def lags(self) -> bool:
        drift = math.hypot(*self._change[GRAVITY].tolist()) * self._lag_s
        return drift >= math.radians(UNSETTLED_DEG) * math.hypot(*self.gravity)

    @property
    def _lag_s(self) -> float:
        return min(TILT_S, GROWTH * self.age_s)
