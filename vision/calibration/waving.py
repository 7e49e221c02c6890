"""Gather pairs of frames from a device that is being waved, until its mounting is certain."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.calibration.gyro_path import GyroPath
from vision.calibration.mounting import MOST_TIME_OFFSET_S, Mounted, Pair, fit_mounting, rough_mounting
from vision.calibration.sensors import Finder
from vision.flow import Keypoints, follow_corners, grey_at, keypoints, overlay
from vision.geometry import Pose
from vision.step import turn_alone

WIDTH_PX = 400
TRACKS = 40
LONGEST_PAIR_S = 0.7
LEAST_TURN_RAD = math.radians(2)
ENOUGH_TURN_RAD = math.radians(22)  # the root of the summed squares, about the axis that has least
LEAST_PAIRS, MOST_PAIRS, PAIRS_PER_FIT = 80, 140, 20
MOST_MISS, MOST_STRAIN = 1.5, 3.5
MOST_DOUBT_DEG, MOST_HFOV_DOUBT_DEG = 0.1, 0.4
MOST_HALF_DEG = 0.3  # from the whole fit to that of either half
MOVES = ("Tip it up and down", "Turn it left and right", "Roll it like a steering wheel")


class _Frame(NamedTuple):
    at_s: float
    grey: Array
    keypoints: Keypoints


class MountingFinder(Finder[Mounted]):
    """Takes samples with the gyro corrected, and frames."""

    advice = "Aim at a far, detailed scene, and wave"
    trouble = "too little motion. Turn, tip and roll it, about 20 degrees each way"

    def __init__(self, hfov_deg: float) -> None:
        self._lens, self._path = Pose(hfov_deg=hfov_deg), GyroPath()
        self._pairs: list[Pair] = []
        self._last: _Frame | None = None
        self._lost = 0.0  # the share of recent frames that could not be followed
        self._fresh = 0  # pairs since the last fit
        self._misfit = ""

    def add(self, samples: Array) -> None:
        self._path.add(samples)

    def see(self, at_s: float, image: Image) -> None:
        size = WIDTH_PX, round(WIDTH_PX * image.shape[0] / image.shape[1])
        grey = grey_at(image, size)
        first, self._last = self._last, _Frame(at_s, grey, keypoints(grey))
        if first is None or not 0 < at_s - first.at_s <= LONGEST_PAIR_S:
            return
        points = _tracks(first, self._last)
        self._lost += 0.2 * ((points is None) - self._lost)
        if points is not None:
            here, there = self._lens.rays(points, size)
            turn = cv2.Rodrigues(turn_alone(here, there, 0.005))[0][:, 0]
            if np.linalg.norm(turn) >= LEAST_TURN_RAD:
                centred = (points - np.divide(size, 2)) / (WIDTH_PX / 2)
                self._pairs.append(Pair((first.at_s, at_s), centred, turn))
                self._fresh += 1
        self._judge()

    def _judge(self) -> None:
        turns = np.reshape([pair.turn for pair in self._pairs], (-1, 3))
        amounts, axes = np.linalg.eigh(turns.T @ turns)
        if len(turns) > MOST_PAIRS:  # the one that the others best stand in for
            del self._pairs[int(((turns @ axes) ** 2 / (np.abs(amounts) + 1e-9)).sum(axis=1).argmin())]
        share = min(1.0, max(0.0, amounts[0]) / ENOUGH_TURN_RAD**2, len(turns) / LEAST_PAIRS)
        self.progress = 0.9 * float(np.clip(amounts / ENOUGH_TURN_RAD**2, 0, 1).mean() + share) / 2
        # One move is asked for until it is done, so that the advice does not flicker.
        wanting = [axis for axis in (1, 0, 2) if (turns[:, axis] ** 2).sum() < ENOUGH_TURN_RAD**2]
        move = MOVES[wanting[0] if wanting else np.abs(axes[:, 0]).argmax()]
        self.advice = move if share < 1 else "Keep turning, tipping and rolling it"
        if share == 1 and self._fresh >= PAIRS_PER_FIT:
            self._fresh, self._misfit = 0, self._fit()
        if self._lost > 0.6:
            self.advice = "Go slower, or aim at more detail"
            self.trouble = "the view could not be followed. Aim at a bright, detailed scene, and move slowly"
        elif share < 1 and amounts[2] > ENOUGH_TURN_RAD**2:
            self.trouble = f"it must turn about all three axes. {move} as well"
        else:
            self.trouble = self._misfit or MountingFinder.trouble

    def _fit(self) -> str:
        """Sets `found`, or says why not."""
        starts_s, ends_s = np.transpose([pair.times_s for pair in self._pairs])
        known = self._path.covers(starts_s - MOST_TIME_OFFSET_S, ends_s + MOST_TIME_OFFSET_S)
        pairs = [pair for pair, kept in zip(self._pairs, known, strict=True) if kept]
        if len(pairs) < LEAST_PAIRS * 0.8:
            return "the IMU keeps losing samples. Run `lookback doctor`"
        apart = "camera and gyro disagree. Fix the IMU firmly to the camera, and aim where nothing moves"
        if (rough := rough_mounting(pairs, self._path, self._lens.hfov_deg)) is None:
            return apart
        if np.linalg.det(rough.camera_from_imu) < 0:
            return "the picture is mirrored. Aim straight at the scene, with no mirror"
        fit = fit_mounting(pairs, self._path, rough)
        if not (fit.miss <= MOST_MISS and fit.strain <= MOST_STRAIN):
            return apart
        if not (fit.doubt_deg <= MOST_DOUBT_DEG and fit.hfov_doubt_deg <= MOST_HFOV_DOUBT_DEG):
            return "the fit stayed uncertain. Aim at something farther off, and turn it on the spot"
        # A board that rocks errs alike in pairs near in time, which the standard error cannot see.
        for half in (pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]):
            twist = fit_mounting(half, self._path, fit).camera_from_imu @ fit.camera_from_imu.T
            if not np.degrees(np.linalg.norm(cv2.Rodrigues(twist)[0])) <= MOST_HALF_DEG:
                return apart
        self.found = fit
        return ""


def _tracks(first: _Frame, second: _Frame) -> Array | None:
    """Points (2, TRACKS, 2) of both frames, as in vision.geometry."""
    second_from_first = overlay(first.keypoints, second.keypoints)
    corners = cv2.goodFeaturesToTrack(first.grey, 3 * TRACKS, 0.005, 16, blockSize=5)
    if second_from_first is None or corners is None:
        return None
    starts, ends = follow_corners(first.grey, second.grey, corners, second_from_first)
    if len(starts) < TRACKS / 2:
        return None
    # Again, with the turn's perspective undone: a skewed patch is followed less exactly.
    if (plane := cv2.findHomography(starts, ends, cv2.RANSAC, 3.0, maxIters=200)[0]) is None:
        return None
    starts, ends = follow_corners(first.grey, second.grey, corners, plane)
    if len(starts) < TRACKS:
        return None
    return np.add([starts, ends], 0.5, dtype=float)[:, np.linspace(0, len(starts) - 1, TRACKS).astype(int)]
