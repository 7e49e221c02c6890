"""How the camera moved between two photos: its turn, and the direction of its step.

With the turn undone, a still point slides straight away from the spot that the camera stepped toward.
The motion is the one that leaves the least sliding across that line or back along it.
"""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array
from vision.geometry import Pose, directions_of

SENSOR_ERROR_RAD = math.radians(0.3)
TRACK_ERROR_PX = 0.25
INDEPENDENT_TRACKS = 80  # neighbours share their errors, so more tracks than this are no more evidence
LEAST_LEAD = 4.0  # in log-likelihood: a motion nearer than this to the best is its rival
LEAD_PER_MISFIT = 0.25  # a poor fit, as from a cropped photo, can flatter the wrong motion
# Track errors that each round allows: forgiving at first, to find the way from a poor start.
_ANNEALING = (16, 16, 8, 8, 4, 4, 2, 2, 2, 1, 1, 1, 1, 1, 1)
_STARTS = np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if 0 < np.abs(way).sum() < 3])


@dataclass(frozen=True, eq=False)
class Step:
    """One account of the motion, in the first camera's axes."""

    first_from_second: Array
    direction: Array  # unit length
    cost: float  # negative log-likelihood
    across_px: Array  # (n,): how far each track strays from its line
    along_px: Array  # (n,): its parallax
    nearness: Array  # (n,): its inverse depth, in 1 / steps

    def rivals(self, best: "Step") -> bool:
        return self.cost < best.cost * (1 + LEAD_PER_MISFIT) + LEAST_LEAD


def turn_alone(here: Array, there: Array, error_rad: float) -> Array:
    """The rotation that best lays the unit rays `there` (n, 3) on `here`, whatever a minority does."""
    weights = np.ones(len(here))
    for _ in range(10):
        left, _, right = np.linalg.svd((here.T * weights) @ there)
        turn: Array = left * [1, 1, np.linalg.det(left @ right)] @ right
        weights = 1 / (error_rad**2 + ((here - there @ turn.T) ** 2).sum(axis=1))
    return turn


def left_over_rad(here: Array, there: Array, turn: Array) -> Array:
    """How far apart each pair of unit rays stays once a turn is undone."""
    apart: Array = np.linalg.norm(here - there @ turn.T, axis=1)
    return apart


def explain(here: Array, there: Array, focal_px: float, first: Pose, second: Pose) -> list[Step]:
    """The motions that fit the tracks' unit rays (n, 3) and the sensors, from all sides; best first."""
    directions = directions_of(_STARTS)
    turns = np.tile(turn_alone(here, there, 1 / focal_px), (len(directions), 1, 1))
    for turn, direction in _plane_motions(here, there, focal_px):
        turns, directions = np.vstack([turns, turn[None]]), np.vstack([directions, direction])
    share = min(1.0, INDEPENDENT_TRACKS / len(here))
    for slack in _ANNEALING:
        misses, slopes, _, _ = _slides(here, there, turns, directions)
        weights = 2 * share / ((slack * TRACK_ERROR_PX / focal_px) ** 2 + misses**2)
        weighted = slopes * weights[:, None]
        curvature, gradient = weighted @ slopes.transpose(0, 2, 1), weighted @ misses[..., None]
        for error, axes in _sensor_errors(turns, first, second):
            weight = 5 / (4 * SENSOR_ERROR_RAD**2 + (error**2).sum(axis=1))[:, None, None]
            curvature[:, :3, :3] += weight * axes
            gradient[:, :3] += weight * error[..., None]
        curvature[:, 3:, 3:] += 1e6 * directions[:, None] * directions[..., None]  # its length is fixed
        change = -np.linalg.solve(curvature + np.eye(6), gradient)[..., 0]
        turns = np.array([cv2.Rodrigues(twist)[0] for twist in change[:, :3]]) @ turns
        directions = directions_of(directions + change[:, 3:])

    misses, _, along, sines = _slides(here, there, turns, directions)
    # Heavy tails on both kinds of evidence: a passer-by or a disturbed compass can be outvoted.
    costs = share * np.log1p((misses * focal_px / TRACK_ERROR_PX) ** 2).sum(axis=1)
    for error, _ in _sensor_errors(turns, first, second):
        costs += 2.5 * np.log1p((error**2).sum(axis=1) / (4 * SENSOR_ERROR_RAD**2))
    across_px, nearness = misses[:, : len(here)] * focal_px, along / sines / here[:, 2]
    return [
        Step(turns[i], directions[i], float(costs[i]), across_px[i], along[i] * focal_px, nearness[i])
        for i in np.argsort(costs)
    ]


def _plane_motions(here: Array, there: Array, focal_px: float) -> list[tuple[Array, Array]]:
    """The motions that the view's main plane allows. They are near the truth even after a long step."""
    plane, _ = cv2.findHomography(there, here, cv2.RANSAC, 2 / focal_px, maxIters=200)
    if plane is None:
        return []
    _, turns, shifts, _ = cv2.decomposeHomographyMat(plane, np.eye(3))
    return [
        (turn, shift[:, 0] / np.linalg.norm(shift))
        for turn, shift in zip(turns, shifts, strict=True)
        if np.linalg.norm(shift) > 0
    ]


def _slides(here: Array, there: Array, turns: Array, directions: Array) -> tuple[Array, Array, Array, Array]:
    """For each of m motions and n tracks, in radians.

    Gives the misses (m, 2n), across the line and then back along it; their slopes (m, 6, 2n) by turn
    and by direction; the parallax (m, n); and the sine of the second ray's angle from the step.
    """
    rays, turned, toward = here.T[None], turns @ there.T, directions[..., None]
    cosine = (toward * rays).sum(axis=1, keepdims=True)
    sine = np.sqrt(np.maximum(1 - cosine**2, 1e-4))
    normal, away = _cross(toward, rays) / sine, (rays * cosine - toward) / sine
    across, along = (turned * normal).sum(axis=1), (turned * away).sum(axis=1)
    across_by_direction = (_cross(rays, turned) + across[:, None] * cosine * rays / sine) / sine
    slopes = np.block(
        [
            [_cross(turned, normal), _cross(turned, away) * (along < 0)[:, None]],
            [across_by_direction, np.zeros_like(turned)],
        ]
    )
    second_sine = np.sqrt(np.maximum(1 - (toward * turned).sum(axis=1) ** 2, 1e-4))
    return np.hstack([across, np.minimum(along, 0)]), slopes, along, second_sine


def _cross(left: Array, right: Array) -> Array:
    return np.cross(left, right, axis=1)


def _sensor_errors(turns: Array, first: Pose, second: Pose) -> list[tuple[Array, Array]]:
    """How far turns (m, 3, 3) are from the measured tilt and heading: twists (m, 3), and axes (3, 3)."""
    if first.world_from_camera is None or second.world_from_camera is None:
        return []
    up = first.world_from_camera[2]
    errors = [(np.cross(up, turns @ second.world_from_camera[2]), np.eye(3) - np.outer(up, up))]
    if first.has_heading and second.has_heading:
        off = first.world_from_camera @ turns @ second.world_from_camera.T
        errors.append((np.outer(np.arctan2(off[:, 1, 0], off[:, 0, 0]), up), np.outer(up, up)))
    return errors
