"""Someone who does as guidance says, a little clumsily."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from drivers.simulated.stance import Stance

CLUMSINESS = 0.2  # each move is too long or short by up to this share
TREMOR_DEG = 0.1
STRIDE_M_PER_DEG = 0.12  # a longer step when things are further out of place
LONGEST_STRIDE_M = 0.6


class Told(Protocol):
    @property
    def turn_deg(self) -> float | None: ...
    @property
    def tilt_deg(self) -> float | None: ...
    @property
    def roll_deg(self) -> float | None: ...
    @property
    def step_right(self) -> int: ...
    @property
    def step_nearer(self) -> int: ...
    @property
    def step_up(self) -> int: ...
    @property
    def parallax_deg(self) -> float: ...


def obey(stance: Stance, told: Told, rng: np.random.Generator) -> Stance:
    """Where one move leaves the camera."""
    slips = rng.uniform(1 - CLUMSINESS, 1 + CLUMSINESS, 6)
    angles_deg = np.nan_to_num(np.array([told.turn_deg, told.tilt_deg, told.roll_deg], float))
    turn, tilt, roll = angles_deg * slips[:3] + rng.normal(0, TREMOR_DEG, 3)
    stride_m = min(LONGEST_STRIDE_M, STRIDE_M_PER_DEG * told.parallax_deg)
    right, ahead, up = stride_m * slips[3:] * [told.step_right, told.step_nearer, told.step_up]
    sin, cos = math.sin(math.radians(stance.heading_deg)), math.cos(math.radians(stance.heading_deg))
    return replace(
        stance,
        east_m=stance.east_m + right * cos + ahead * sin,
        north_m=stance.north_m + ahead * cos - right * sin,
        height_m=float(np.clip(stance.height_m + up, 0.5, 2.2)),
        heading_deg=stance.heading_deg + turn,
        pitch_deg=stance.pitch_deg + tilt,
        roll_deg=stance.roll_deg + roll,
    )


def angle_between_deg(one: Stance, other: Stance) -> float:
    """The whole rotation from one to the other."""
    cosine = (np.trace(one.world_from_camera.T @ other.world_from_camera) - 1) / 2
    return math.degrees(math.acos(min(1.0, max(-1.0, cosine))))
