"""Which way the sensor points: a complementary filter in quaternions. See docs/methods/attitude.md.

Every sample turns the gyro's frame. Corrections are slow, so they are worked out once a tick.
"""

import math
from dataclasses import dataclass

import numpy as np

from vision.arrays import Array
from vision.compass import Compass
from vision.geometry import matrix_from_quaternion
from vision.gyro_bias import GyroBias
from vision.quaternion import IDENTITY, Quaternion, Vector, multiply, normalised, rotate, upright

# The columns of a state row. TIME is that of the last sample used, and NaN before the first.
WORLD_FROM_IMU, GYRO_ONLY, HAS_HEADING, SETTLED, EPOCH, TIME = slice(0, 4), slice(4, 8), 8, 9, 10, 11
STATE_COLUMNS = 12

TILT_S = 3.0
GROWTH = 0.4  # after a start, the tilt's time constant is this share of the time gone by
SETTLING_S = 3.0
UNSETTLED_DEG = 7.0  # the tilt's lag behind a drifting gravity
TICK_S = 0.095  # just short of a whole number of samples at usual rates
BLOCK_S = 0.45
GAP_S = 0.25
GAP_DOUBT_DEG = 3.0  # a shorter hole is a gap too, if it could hide this much turn
SHAKE_DEG_S = 2.0
BIAS_JUMP_DEG_S = 1.0
CLOCK_JUMP_S = 1.0
CLOCK_JUMP_SAMPLES = 10
MOST_RAD_S, MOST_M_S2, MOST_UT = 100.0, 1000.0, 10_000.0  # beyond any sensor's range


@dataclass(frozen=True)
class Attitude:
    world_from_imu: Quaternion  # to east, north, up
    gyro_only: Quaternion  # the gyro less its bias, integrated; compares only within an epoch
    has_heading: bool  # if not, the turn about the vertical is arbitrary
    settled: bool  # the tilt can be believed
    epoch: int  # rises at each gap


class _Tilt:
    """Gravity in the gyro's frame, where the acceleration of a carried camera averages to nothing."""

    def __init__(self) -> None:
        self.age_s = 0.0
        # Gravity (3), with what the bias filter needs equally delayed: rotation (9), bias removed (3).
        self.value: Array = np.zeros(15)
        self.change: Array = np.zeros(15)

    @property
    def lag_s(self) -> float:
        return min(TILT_S, GROWTH * self.age_s)

    def update(self, step_s: float, reading: Array) -> None:
        self.age_s += step_s
        if self.lag_s < 2 * step_s:
            self.value += (reading - self.value) * (step_s / self.age_s)
            return
        # A second-order Butterworth low-pass, in a form that takes uneven steps.
        damping = 2 * step_s / self.lag_s
        self.change = (self.change + (reading - self.value) * (damping / self.lag_s)) / (1 + damping)
        self.value += self.change * step_s

    def lags(self) -> bool:
        drift = math.hypot(*self.change[:3].tolist()) * self.lag_s
        return drift >= math.radians(UNSETTLED_DEG) * math.hypot(*self.value[:3].tolist())


class AttitudeFilter:
    def __init__(self) -> None:
        self._bias = GyroBias()
        self._compass = Compass()
        self._tilt = _Tilt()
        self._gyro = self._level_from_gyro = self._world_from_gyro = IDENTITY
        self._offset: Vector = (0.0, 0.0, 0.0)
        self._rate: Vector = (0.0, 0.0, 0.0)
        self._t_s = self._tick_s = self._step_s = math.nan
        self._tick: list[tuple[float, ...]] = []
        self._tick_fields: list[tuple[float, ...]] = []
        self._block: list[float] = [0.0] * 11
        self._block_rates: list[list[float]] = []
        self._block_turn_rad = 0.0
        self._has_heading = self._settled = False
        self._epoch = -1
        self._stale_rows = 0
        self._state: tuple[float, ...] = (*IDENTITY, *IDENTITY, 0.0, 0.0, 0.0, math.nan)

    def update(self, samples: Array) -> Array:
        """A state row for each sample `t, gx, gy, gz, ax, ay, az, mx, my, mz` (s, rad/s, m/s², µT).

        The compass is NaN where absent. An unusable sample repeats the state before it.
        """
        states = [self._step(*sample) for sample in samples.tolist()]
        return np.array(states, float).reshape(-1, STATE_COLUMNS)

    def _step(self, t_s: float, *readings: float) -> tuple[float, ...]:
        gx, gy, gz, ax, ay, az, mx, my, mz = readings
        if not (
            math.hypot(gx, gy, gz) < MOST_RAD_S
            and 0 < math.hypot(ax, ay, az) < MOST_M_S2
            and math.isfinite(t_s)
        ):
            return self._state
        step_s = t_s - self._t_s
        if step_s <= 0:
            # Samples that stay far behind mean that the last time was the wrong one.
            self._stale_rows += step_s < -CLOCK_JUMP_S
            if self._stale_rows < CLOCK_JUMP_SAMPLES:
                return self._state
        self._stale_rows = 0
        rate = gx, gy, gz
        broken = not 0 < step_s <= GAP_S or (
            step_s > 3 * self._step_s
            and math.degrees(math.dist(rate, self._rate)) * step_s / 2 > GAP_DOUBT_DEG
        )
        if broken:
            self._start_epoch(t_s)
            step_s = 1e-3  # only the weight of this one reading
        else:
            self._step_s = step_s
            bx, by, bz = self._offset
            x, y, z = gx - bx, gy - by, gz - bz
            if speed := math.hypot(x, y, z):
                half = speed * step_s / 2
                scale = math.sin(half) / speed
                self._gyro = multiply(self._gyro, (math.cos(half), x * scale, y * scale, z * scale))
        self._t_s, self._rate = t_s, rate
        gyro = self._gyro
        self._tick.append((*rotate(gyro, (ax, ay, az)), gx, gy, gz, ax, ay, az))
        if 0 < math.hypot(mx, my, mz) < MOST_UT:
            self._tick_fields.append((*rotate(gyro, (mx, my, mz)), mx, my, mz))
        if broken or t_s - self._tick_s >= TICK_S:
            self._correct(max(t_s - self._tick_s, step_s))
        world = multiply(self._world_from_gyro, gyro)
        self._state = (*world, *gyro, self._has_heading, self._settled, self._epoch, t_s)
        return self._state

    def _start_epoch(self, t_s: float) -> None:
        """The sensor may have turned any way unseen. Only the bias and the field still hold."""
        self._epoch += 1
        self._tick_s = t_s
        self._tick, self._tick_fields, self._block, self._block_rates = [], [], [0.0] * 11, []
        self._tilt = _Tilt()
        self._settled = False
        self._compass.restart()
        self._bias.interrupt()

    def _correct(self, step_s: float) -> None:
        self._gyro = normalised(self._gyro)
        means = _means(self._tick)
        fields = _means(self._tick_fields)
        self._tick, self._tick_fields, self._tick_s = [], [], self._t_s

        turn = matrix_from_quaternion(self._gyro).ravel().tolist()
        self._tilt.update(step_s, np.array([*means[:3], *turn, *rotate(self._gyro, self._offset)]))
        x, y, z = self._tilt.value[:3].tolist()
        nudge = upright(rotate(self._level_from_gyro, (x, y, z)))
        self._level_from_gyro = normalised(multiply(nudge, self._level_from_gyro))

        if fields:
            field_ut = rotate(self._level_from_gyro, (fields[0], fields[1], fields[2]))
            rate_deg_s = math.degrees(math.dist(self._rate, self._offset))
            self._compass.update(
                self._t_s, field_ut, rate_deg_s, self._settled or self._tilt.age_s > SETTLING_S
            )
        half = self._compass.turn_rad / 2
        self._world_from_gyro = multiply((math.cos(half), 0.0, 0.0, math.sin(half)), self._level_from_gyro)
        self._has_heading = self._compass.has_heading(self._t_s)

        weighed = [1.0, *means[3:], *((1.0, *fields[3:]) if fields else (0.0,) * 4)]
        self._block = [total + step_s * value for total, value in zip(self._block, weighed, strict=True)]
        self._block_rates.append(means[3:6])
        if self._block[0] >= BLOCK_S:
            self._learn_bias()

    def _learn_bias(self) -> None:
        block, self._block = np.array(self._block), [0.0] * 11
        step_s, field_s = float(block[0]), float(block[7])
        tilt, bias = self._tilt, self._bias
        rates, self._block_rates = self._block_rates, []
        if max(math.dist(rate, rates[0]) for rate in rates) > math.radians(SHAKE_DEG_S):
            bias.interrupt()
        else:
            bias.observe_block(
                step_s, block[1:4] / step_s, block[4:7] / step_s, block[8:] / field_s if field_s else None
            )
        if math.degrees(math.dist(bias.rad_s, self._offset)) > BIAS_JUMP_DEG_S:
            # What was averaged under so wrong a bias is better dropped than waited out.
            self._tilt = _Tilt()
            self._compass.restart()
            self._settled = False
        else:
            if tilt.age_s > SETTLING_S and not bias.steady:
                turn = tilt.value[3:12].reshape(3, 3)
                bias.observe_drift(step_s, tilt.value[:3], tilt.change[:3], turn, tilt.value[12:])
                if self._compass.tracking(self._t_s):
                    up = matrix_from_quaternion(multiply(self._level_from_gyro, self._gyro))[2]
                    bias.observe_heading(step_s, up, (self._compass.turn_rad - self._block_turn_rad) / step_s)
            # Once settled, hard shaking does no harm; only a wrong bias does.
            self._settled = not bias.wrong and (
                self._settled or ((bias.steady or tilt.age_s > SETTLING_S) and not tilt.lags())
            )
        self._block_turn_rad = self._compass.turn_rad
        x, y, z = bias.rad_s.tolist()
        self._offset = x, y, z


def _means(rows: list[tuple[float, ...]]) -> list[float]:
    return [sum(column) / len(rows) for column in zip(*rows, strict=True)]
