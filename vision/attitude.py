"""Which way the sensor points: a complementary filter in quaternions. See docs/methods/attitude.md.

Every sample turns the gyro's frame. Corrections are slow, so they are worked out once a tick, and the
gyro's bias once a block of ticks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from vision.arrays import Array
from vision.compass import Compass
from vision.geometry import matrix_from_quaternion
from vision.gyro_bias import GyroBias
from vision.quaternion import IDENTITY, Quaternion, Vector, multiply, normalised, rotate, turn_by, upright
from vision.tilt import Tilt

# The columns of a state row. TIME is that of the last sample used, and NaN before the first.
WORLD_FROM_IMU, GYRO_ONLY, HAS_HEADING, SETTLED, EPOCH, TIME = slice(0, 4), slice(4, 8), 8, 9, 10, 11
STATE_COLUMNS = 12

SETTLING_S = 3.0
BIAS_LEARNING_S = 30.0
TICK_S = 0.095  # just short of a whole number of samples at usual rates
BLOCK_S = 0.45
FIRST_SAMPLE_S = 0.005  # the weight of a sample with no step before it
GAP_S = 0.25
GAP_DOUBT_DEG = 3.0  # a shorter hole is a gap too, if it could hide this much turn
SHAKE_DEG_S = 2.0  # a rate that varies more within a block is not steady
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


@dataclass
class _Readings:
    """Readings gathered since a time, to be averaged. The compass may have fewer, or none."""

    since_s: float
    # In sensor axes. A tick's rows end with the acceleration or the field again, in the gyro's frame.
    motion: list[Sequence[float]] = field(default_factory=list)  # rate, then acceleration
    fields: list[Sequence[float]] = field(default_factory=list)


class AttitudeFilter:
    def __init__(self) -> None:
        self._bias = GyroBias()
        self._compass = Compass()
        self._tilt = Tilt()
        self._gyro = self._level_from_gyro = self._world_from_gyro = IDENTITY
        self._offset: Vector = (0.0, 0.0, 0.0)  # the bias, as plain floats
        self._rate: Vector = (0.0, 0.0, 0.0)
        self._t_s = self._step_s = math.nan
        self._tick, self._block = _Readings(math.nan), _Readings(math.nan)
        self._block_turn_rad = 0.0
        self._has_heading = self._settled = False
        self._epoch = -1
        self._stale_rows = 0
        self._state: tuple[float, ...] = (*IDENTITY, *IDENTITY, 0.0, 0.0, 0.0, math.nan)

    def update(self, samples: Array) -> Array:
        """A state row for each sample `t, gx, gy, gz, ax, ay, az, mx, my, mz` (s, rad/s, m/s², µT).

        The compass is NaN where absent. An unusable sample repeats the state before it.
        """
        states = [self._step(sample) for sample in samples.tolist()]
        return np.array(states, float).reshape(-1, STATE_COLUMNS)

    def _step(self, sample: list[float]) -> tuple[float, ...]:
        t_s, gx, gy, gz, ax, ay, az, mx, my, mz = sample
        sane = math.hypot(gx, gy, gz) < MOST_RAD_S and 0 < math.hypot(ax, ay, az) < MOST_M_S2
        if not sane or not math.isfinite(t_s):
            return self._state
        step_s = t_s - self._t_s
        if step_s <= 0:
            # Samples that stay far behind mean that the last time was the wrong one.
            self._stale_rows += step_s < -CLOCK_JUMP_S
            if self._stale_rows < CLOCK_JUMP_SAMPLES:
                return self._state
        self._stale_rows = 0

        rate = gx, gy, gz
        broken = self._is_gap(step_s, rate)
        if broken:
            self._start_epoch(t_s)
            midway = self._gyro
        else:
            # A sample stands for the whole step before it, so its vectors belong to the step's middle.
            bx, by, bz = self._offset
            half_step = turn_by((gx - bx, gy - by, gz - bz), step_s / 2)
            midway = multiply(self._gyro, half_step)
            self._gyro = multiply(midway, half_step)
            self._step_s = step_s
        self._t_s, self._rate = t_s, rate

        tick = self._tick
        tick.motion.append((gx, gy, gz, ax, ay, az, *rotate(midway, (ax, ay, az))))
        if 0 < math.hypot(mx, my, mz) < MOST_UT:
            tick.fields.append((mx, my, mz, *rotate(midway, (mx, my, mz))))
        if broken or t_s - tick.since_s >= TICK_S:
            self._correct()
        world = multiply(self._world_from_gyro, self._gyro)
        self._state = (*world, *self._gyro, self._has_heading, self._settled, self._epoch, t_s)
        return self._state

    def _is_gap(self, step_s: float, rate: Vector) -> bool:
        if not 0 < step_s <= GAP_S:
            return True
        lost_samples = step_s > 3 * self._step_s
        return lost_samples and math.degrees(math.dist(rate, self._rate)) * step_s / 2 > GAP_DOUBT_DEG

    def _start_epoch(self, t_s: float) -> None:
        """The sensor may have turned any way unseen. Only the bias and the field still hold."""
        self._epoch += 1
        self._tick, self._block = _Readings(t_s), _Readings(t_s)
        self._bias.interrupt()
        self._realign()

    def _realign(self) -> None:
        self._tilt = Tilt()
        self._compass.restart()
        self._has_heading = self._settled = False

    def _correct(self) -> None:
        tick, self._tick = self._tick, _Readings(self._t_s)
        motion, fields = _means(tick.motion), _means(tick.fields)
        self._gyro = normalised(self._gyro)

        step_s = max(self._t_s - tick.since_s, FIRST_SAMPLE_S)
        self._tilt.update(step_s, motion[6:], self._gyro, self._offset)
        nudge = upright(rotate(self._level_from_gyro, self._tilt.gravity))
        self._level_from_gyro = normalised(multiply(nudge, self._level_from_gyro))

        if fields:
            field_ut = rotate(self._level_from_gyro, (fields[3], fields[4], fields[5]))
            rate_deg_s = math.degrees(math.dist(self._rate, self._offset))
            tilt_known = self._settled or self._tilt.age_s > SETTLING_S
            self._compass.update(self._t_s, field_ut, rate_deg_s, tilt_known)
            self._block.fields.append(fields[:3])
        to_north = turn_by((0.0, 0.0, 1.0), self._compass.turn_rad)
        self._world_from_gyro = multiply(to_north, self._level_from_gyro)
        self._has_heading = self._compass.has_heading(self._t_s)

        self._block.motion.append(motion[:6])
        if self._t_s - self._block.since_s >= BLOCK_S:
            self._learn_bias()

    def _learn_bias(self) -> None:
        block, self._block = self._block, _Readings(self._t_s)
        step_s = self._t_s - block.since_s
        pull_rad_s = (self._compass.turn_rad - self._block_turn_rad) / step_s
        self._block_turn_rad = self._compass.turn_rad
        tilt, bias = self._tilt, self._bias

        motion = np.array(_means(block.motion))
        shake = max(math.dist(row[:3], block.motion[0][:3]) for row in block.motion)
        if math.degrees(shake) > SHAKE_DEG_S:
            bias.interrupt()
        else:
            field_ut = np.array(_means(block.fields)) if block.fields else None
            bias.observe_block(step_s, motion[:3], motion[3:], field_ut)

        if math.degrees(math.dist(bias.rad_s, self._offset)) > BIAS_JUMP_DEG_S:
            self._realign()  # what was averaged under so wrong a bias is better dropped than waited out
        else:
            if tilt.age_s > SETTLING_S and not bias.steady:
                bias.observe_drift(step_s, *tilt.drift())
                if self._compass.tracking(self._t_s):
                    up = matrix_from_quaternion(multiply(self._level_from_gyro, self._gyro))[2]
                    bias.observe_heading(step_s, up, pull_rad_s)
            # Hard shaking moves gravity as a wrong bias does, but does no harm once the bias is known.
            bias_known = bias.rested or tilt.age_s > BIAS_LEARNING_S
            ready = (self._settled and bias_known) or (
                (bias.steady or tilt.age_s > SETTLING_S) and not tilt.lags()
            )
            self._settled = ready and not bias.wrong
        x, y, z = bias.rad_s.tolist()
        self._offset = x, y, z


def _means(rows: list[Sequence[float]]) -> list[float]:
    return [sum(column) / len(rows) for column in zip(*rows, strict=True)]
