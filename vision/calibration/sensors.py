"""Calibrate the gyro, the accelerometer and the compass from rows of IMU samples.

A row is the time, the rate in rad/s, the acceleration in m/s², and the field in µT or NaN.
"""

import math
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from vision.arrays import Array
from vision.calibration.ellipsoid import WAYS, centre_of, fit_ellipsoid
from vision.calibration.gyro_path import GyroPath, turned

Found = TypeVar("Found")

GRAVITY = 9.81
REST_S = 3.0
REST_RAD_PER_S, REST_M_PER_S2, REST_UT = 0.003, 0.04, 1.5  # the most wobble of a device that was put down
MOST_GYRO_OFFSET_RAD_PER_S = math.radians(40)
POSE_S = 1.0
POSE_RAD_PER_S, POSE_M_PER_S2 = 0.05, 0.08  # the most wobble of one in a steady hand
POSES_APART_DEG = 25.0
LEAST_POSES = 9  # three more than offsets and gains, so that a bad pose shows
POSE_NOISE = 0.002  # of gravity
MOST_POSE_DOUBT_DEG = 0.45
MOST_GAIN_ERROR, MOST_OFFSET_M_PER_S2 = 0.1, 2.5
READINGS_APART_S = 0.1
LEAST_WAYS = 22  # of the 26
EARTH_UT = (20.0, 70.0)
COMPASS_NOISE_UT = 1.0
MOST_COMPASS_DOUBT_DEG = 1.0
MOST_DISAGREEMENT = 0.25  # of the compass with the gyro, as a share of the turn


class Correction(NamedTuple):
    """corrected = matrix @ (reading - offset)"""

    offset: Array
    matrix: Array


class Finder(Generic[Found]):
    """Gathers evidence until it has `found` something that can be trusted."""

    found: Found | None = None
    progress = 0.0
    advice: str  # what to do now
    trouble: str  # why nothing is found yet, and the remedy

    def add(self, samples: Array) -> None:
        raise NotImplementedError


def _wobble(values: Array) -> float:
    """How much readings (n, 3) vary, with most of their noise averaged away."""
    means = [part.mean(axis=0) for part in np.array_split(values, min(10, len(values)))]
    return float(np.std(means, axis=0).max())


def _latest(kept: Array, samples: Array, span_s: float) -> tuple[Array, float]:
    """The last `span_s` of both, and the share of that time which they fill."""
    kept = np.vstack([kept, samples])
    kept = kept[kept[:, 0] >= kept[-1, 0] - 1.1 * span_s]
    return kept, min(1.0, float(np.minimum(np.diff(kept[:, 0]), 0.05).sum()) / span_s)


class GyroFinder(Finder[Correction]):
    advice = "Put it down and let go"
    trouble = "it never lay still. Put it on the ground or a firm table, and let go"

    def __init__(self) -> None:
        self._kept = np.empty((0, 10))

    def add(self, samples: Array) -> None:
        self._kept, self.progress = _latest(self._kept, samples, REST_S)
        rates, forces, fields = np.hsplit(self._kept[:, 1:], 3)
        if len(rates) < 30:
            return
        fields = fields[np.isfinite(fields).all(axis=1)]
        # A steady turn about the vertical looks like an offset to all but the compass.
        turning = len(fields) >= 30 and _wobble(fields) > REST_UT
        if turning or _wobble(rates) > REST_RAD_PER_S or _wobble(forces) > REST_M_PER_S2:
            self._kept, self.progress = self._kept[-1:], 0.0
        elif not np.ptp(rates, axis=0).any() or np.abs(rates).max() > MOST_GYRO_OFFSET_RAD_PER_S:
            self.trouble, self.progress = "its readings are not a working gyro's. Run `lookback doctor`", 0.0
        elif self.progress == 1:
            self.found = Correction(rates.mean(axis=0), np.eye(3))


class AccelerometerFinder(Finder[Correction]):
    """Takes samples with the gyro corrected."""

    advice = "Hold it still"
    trouble = "too few still poses. Rest it for two seconds on each side, and on some edges"

    def __init__(self) -> None:
        self._kept, self._poses = np.empty((0, 10)), np.empty((0, 3))

    def add(self, samples: Array) -> None:
        self._kept, filled = _latest(self._kept, samples, POSE_S)
        rates, forces = self._kept[:, 1:4], self._kept[:, 4:7]
        pose = forces.mean(axis=0)
        near = np.linalg.norm(self._poses - pose, axis=1) < GRAVITY * math.radians(POSES_APART_DEG)
        self.advice = "Turn another side or edge up" if near.any() else "Hold it still"
        turning = max(_wobble(rates), np.abs(rates.mean(axis=0)).max()) > POSE_RAD_PER_S
        if filled == 1 and not (near.any() or turning or _wobble(forces) > POSE_M_PER_S2):
            self._poses = np.vstack([self._poses, pose])
            self._fit()

    def _fit(self) -> None:
        self.progress = len(self._poses) / max(LEAST_POSES + 1, len(self._poses) + 2)
        if len(self._poses) < LEAST_POSES:
            return
        fit = fit_ellipsoid(self._poses, np.zeros(3), GRAVITY, POSE_NOISE, skew=0.005)
        bad = np.abs(fit.misses) > 2 * POSE_NOISE
        gain_error = np.abs(fit.matrix * GRAVITY - np.eye(3)).max()
        if fit.doubt_deg > MOST_POSE_DOUBT_DEG:
            self.trouble = "the poses were too alike. Rest it on every side, upside down too"
        elif gain_error > MOST_GAIN_ERROR or np.abs(fit.offset).max() > MOST_OFFSET_M_PER_S2:
            self.trouble = "its readings are not a working accelerometer's. Run `lookback doctor`"
        elif 5 * bad.sum() > len(bad) - LEAST_POSES:  # each bad pose takes five good ones to outvote
            self.trouble = "the poses disagree. Rest it on something firm in each"
        else:
            self.found = Correction(fit.offset, fit.matrix * GRAVITY)


class CompassFinder(Finder[Correction]):
    """Takes samples with the gyro corrected."""

    advice = "Tumble it slowly every way, away from metal"
    trouble = "it was not turned every way. Tumble it slowly, upside down too"

    def __init__(self) -> None:
        self._path, self._readings = GyroPath(), np.empty((0, 4))
        self._due_s, self._fitted = -math.inf, 0

    def add(self, samples: Array) -> None:
        self._path.add(samples)
        for row in samples[np.isfinite(samples).all(axis=1)][:, [0, 7, 8, 9]]:
            # Readings of a device at rest would outweigh the others and tell nothing.
            if (
                row[0] >= self._due_s
                and (np.linalg.norm(self._readings[-1:, 1:] - row[1:], axis=1) > 3).all()
            ):
                self._readings, self._due_s = np.vstack([self._readings, row]), row[0] + READINGS_APART_S
        if len(self._readings) >= self._fitted + 20:
            self._fitted = len(self._readings)
            self._fit(self._readings[:, 0], self._readings[:, 1:])

    def _fit(self, times_s: Array, readings: Array) -> None:
        centre = centre_of(readings)
        radius = float(np.median(np.linalg.norm(readings - centre, axis=1)))
        ways = len(set(((readings - centre) @ WAYS.T).argmax(axis=1)))
        self.progress = 0.9 * min(1.0, ways / LEAST_WAYS)
        if ways < LEAST_WAYS:
            return
        fit = fit_ellipsoid(readings, centre, radius, COMPASS_NOISE_UT / radius, skew=0.3)
        gains = np.linalg.eigvalsh(fit.matrix)
        field_ut = float(np.cbrt(1 / gains.prod()))
        fields = (readings - fit.offset) @ fit.matrix
        sound = EARTH_UT[0] < field_ut < EARTH_UT[1] and gains[2] < 2 * gains[0]
        if not sound or np.quantile(np.abs(fit.misses), 0.9) * field_ut > 2 * COMPASS_NOISE_UT:
            self.trouble = (
                "the field is not the Earth's alone. Go outdoors, away from cars, metal and magnets"
            )
        elif fit.doubt_deg > MOST_COMPASS_DOUBT_DEG:
            self.trouble = CompassFinder.trouble
        elif not self._follows_gyro(times_s, fields):
            self.trouble = "it does not turn with the gyro. Fix it firmly, and check the setting compass_axes"
        else:
            self.found = Correction(fit.offset, fit.matrix * field_ut)

    def _follows_gyro(self, times_s: Array, fields: Array) -> bool:
        """A compass with swapped axes draws a perfect sphere too."""
        starts_s, ends_s = times_s[:-5], times_s[5:]
        known = self._path.covers(starts_s, ends_s)
        misses = turned(fields[5:], self._path.turns(starts_s, ends_s)) - fields[:-5]
        moves = fields[5:] - fields[:-5]
        return bool(np.linalg.norm(misses[known]) < MOST_DISAGREEMENT * np.linalg.norm(moves[known]))
