"""Where a camera is and which way it points.

Camera axes are x right, y down, z forward; world axes are east, north, up.
"""

from dataclasses import dataclass

import numpy as np

from drivers.devices import Floats


@dataclass(frozen=True)
class Stance:
    east_m: float
    north_m: float
    height_m: float = 1.6
    heading_deg: float = 0.0  # clockwise from north
    pitch_deg: float = 0.0  # positive looking up
    roll_deg: float = 0.0  # clockwise as seen from behind

    @property
    def position_m(self) -> Floats:
        return np.array([self.east_m, self.north_m, self.height_m], float)

    @property
    def world_from_camera(self) -> Floats:
        return rotations(np.array([self.heading_deg, self.pitch_deg, self.roll_deg], float))


def rotations(angles_deg: Floats) -> Floats:
    """`world_from_camera` (..., 3, 3) for headings, pitches and rolls (..., 3)."""
    heading, pitch, roll = np.split(np.radians(angles_deg), 3, axis=-1)
    forward = np.concatenate(
        [np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)], axis=-1
    )
    level_right = np.concatenate([np.cos(heading), -np.sin(heading), np.zeros_like(heading)], axis=-1)
    right = np.cos(roll) * level_right + np.sin(roll) * np.cross(forward, level_right)
    return np.stack([right, np.cross(forward, right), forward], axis=-1)
