"""Fit how the IMU sits on the camera to points that were followed while the device was waved.

With the gyro's turn undone, a still point can only slide along a line, away from where the hand stepped.
The fit leaves the least sliding across those lines, so a hand that travels is not taken for one that turns.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array
from vision.calibration.ellipsoid import SYMMETRIC
from vision.calibration.gyro_path import GyroPath, turned
from vision.geometry import directions_of

MOST_TIME_OFFSET_S = 0.25
TRACK_ERROR = 0.001  # in half widths of the frame, as are all lengths here
# The unknowns: a twist of the mounting, log focal length, time offset; then what would bias those if left
# out: barrel distortion, a rolling shutter's delay by row, the gyro's gains and what is left of its offset.
TWIST, ZOOM, DELAY, BARREL, SHUTTER, GAINS, DRIFT = slice(0, 3), 3, 4, 5, 6, slice(7, 13), slice(13, 16)
LIKELY = np.array([1, 1, 1, 1, 1, 0.03, 0.02, *[0.015] * 3, *[0.005] * 3, *[0.01] * 3])


class Pair(NamedTuple):
    """Two frames. Every pair has as many tracks."""

    times_s: tuple[float, float]
    points: Array  # (2, tracks, 2): from the frame's centre
    turn: Array  # the rotation vector that the frames alone suggest, under the supposed field of view


class Mounted(NamedTuple):
    camera_from_imu: Array  # a reflection if the picture is mirrored
    hfov_deg: float
    time_offset_s: float
    miss: float = math.inf  # the median, in track errors
    doubt_deg: float = math.inf  # standard errors: of the mounting
    hfov_doubt_deg: float = math.inf
    strain: float = math.inf  # the most that a lens's or a gyro's flaw had to be, over its likely size


def rough_mounting(pairs: Sequence[Pair], path: GyroPath, hfov_deg: float) -> Mounted | None:
    """The best linear map from the gyro's turns to the camera's, at any delay. None if none is good."""
    times_s, seen = np.array([pair.times_s for pair in pairs]), np.array([pair.turn for pair in pairs])
    fits = []
    for delay_s in np.linspace(-MOST_TIME_OFFSET_S, MOST_TIME_OFFSET_S, 51):
        felt, weights = path.turns(*(times_s + delay_s).T), np.ones((len(seen), 1))
        for _ in range(3):
            mapping = np.linalg.lstsq(felt * weights, seen * weights)[0].T
            misses = np.linalg.norm(felt @ mapping.T - seen, axis=1, keepdims=True)
            weights = 1 / np.hypot(misses, 0.01)
        fits.append((float(np.median(misses)), float(delay_s), mapping))
    miss, offset_s, mapping = min(fits, key=lambda fit: fit[0])
    left, gains, right = np.linalg.svd(mapping)
    if miss > 0.25 * np.median(np.linalg.norm(seen, axis=1)) or not 0.3 < gains[2] <= gains[0] < 3:
        return None
    # Pans and tilts look too large by as much as the supposed view is too wide.
    half_width = math.tan(math.radians(hfov_deg) / 2) / np.linalg.norm(mapping[:2], axis=1).mean()
    return Mounted(left @ right, math.degrees(2 * math.atan(half_width)), offset_s)


def fit_mounting(pairs: Sequence[Pair], path: GyroPath, rough: Mounted) -> Mounted:
    times_s = np.array([pair.times_s for pair in pairs]).T[..., None] + rough.time_offset_s
    points = np.stack([pair.points for pair in pairs], axis=1)
    focal = 1 / math.tan(math.radians(rough.hfov_deg) / 2)

    def mounting(found: Array) -> Array:
        return np.asarray(cv2.Rodrigues(found[TWIST])[0] @ rough.camera_from_imu)

    def slides(found: Array) -> tuple[Array, Array]:
        """The first rays (pairs, tracks, 3), and their cross products with the second, turned back."""
        flat = points * (1 + found[BARREL] * (points**2).sum(axis=-1, keepdims=True))
        rays = np.concatenate([flat, np.full_like(flat[..., :1], focal * np.exp(found[ZOOM]))], axis=-1)
        here, there = directions_of(rays)
        starts_s, ends_s = times_s + found[DELAY] + found[SHUTTER] * points[..., 1]
        felt = path.turns(starts_s, ends_s) - (ends_s - starts_s)[..., None] * found[DRIFT]
        turns = felt @ (np.eye(3) + found[GAINS][SYMMETRIC]) @ mounting(found).T
        # Measured in the picture, or a narrower view would shrink every miss.
        return here, np.cross(here, turned(there, turns)) * focal * np.exp(found[ZOOM]) / TRACK_ERROR

    found, weights, nudge = np.zeros(len(LIKELY)), np.ones(points.shape[1:3]), 1e-6
    for slack in (16, 8, 4, 2, 1, 1, 1, 1):
        here, slid = slides(found)
        by_unknown = np.stack([slides(found + step)[1] - slid for step in nudge * np.eye(len(found))], -1)
        for _ in range(2):
            step, others = _steps(here, slid, weights)
            across = (slid @ step)[..., 0]
            weights = 1 / (1 + (across / slack) ** 2)
        slopes, by_step = np.einsum("ptik,pi->ptk", by_unknown, step[..., 0]) / nudge, slid @ others
        # Whatever another direction of step would explain as well is no evidence.
        weighted = by_step.mT * weights[:, None]
        slopes -= by_step @ np.linalg.solve(weighted @ by_step + 1e-6 * np.eye(2), weighted @ slopes)
        weighted = slopes.mT * weights[:, None]
        curvature, pulls = (weighted @ slopes).sum(axis=0), (weighted @ across[..., None])[..., 0]
        # The farthest points hardly slide at all. That counts as one track more in each pair.
        spread = (slid**2).sum(axis=-1)
        far = 1 / (spread + slack**2) ** 2
        far /= (far * (spread + slack**2)).sum(axis=1, keepdims=True)
        weighted = (by_unknown * far[..., None, None] / nudge).reshape(len(slid), -1, len(found)).mT
        curvature += (weighted @ by_unknown.reshape(weighted.mT.shape)).sum(axis=0) / nudge
        pulls += (weighted @ slid.reshape(len(slid), -1, 1))[..., 0]
        covariance = np.linalg.inv(curvature + np.diag(LIKELY**-2))
        found = np.clip(found - covariance @ (pulls.sum(axis=0) + found / LIKELY**2), -1, 1)

    # Tracks of one pair share their errors, so the doubt also counts how far the pairs disagree.
    variances = np.diag(covariance) + ((pulls @ covariance) ** 2).sum(axis=0)
    hfov_rad = 2 * math.atan(1 / focal / math.exp(found[ZOOM]))
    return Mounted(
        mounting(found),
        math.degrees(hfov_rad),
        rough.time_offset_s + float(found[DELAY]),
        float(np.median(np.abs(across))),
        math.degrees(math.sqrt(variances[TWIST].sum())),
        math.degrees(math.sqrt(variances[ZOOM]) * math.sin(hfov_rad)),
        float(np.abs(found / LIKELY).max()),
    )


def _steps(here: Array, slid: Array, weights: Array) -> tuple[Array, Array]:
    """Each pair's likeliest direction of step (pairs, 3, 1), and the two ways (pairs, 3, 2) to vary it."""
    shares = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    # Noise alone favours a step along the rays; whitening takes that favour away.
    whiten = np.linalg.inv(np.linalg.cholesky(np.eye(3) * 1.000001 - (here.mT * shares) @ here))
    ways = whiten.mT @ np.linalg.eigh(whiten @ (slid.mT * shares) @ slid @ whiten.mT)[1]
    return ways[..., :1], ways[..., 1:]
