"""Which stored views a position and a heading point to. A site is latitude, longitude and heading."""

import math

import numpy as np

from vision.arrays import Array

NEAR_M = 100.0  # two fixes under trees or between houses may differ by tens of metres
SAME_WAY_DEG = 45.0
METRES_PER_DEGREE = 111_195.0


def near(sites: Array, site: Array) -> Array:
    """Which of `sites` are known to be near `site`."""
    rows = np.flatnonzero(abs(sites[:, 0] - site[0]) <= NEAR_M / METRES_PER_DEGREE)
    found = np.zeros(len(sites), bool)
    if len(rows):
        east_deg = _apart_deg(sites[rows, 1], site[1]) * math.cos(math.radians(site[0]))
        found[rows] = np.hypot(sites[rows, 0] - site[0], east_deg) * METRES_PER_DEGREE <= NEAR_M
    return found


def likely(sites: Array, site: Array) -> Array:
    """The views that are near and face the same way; failing that the near, or else the facing."""
    close, facing = near(sites, site), _apart_deg(sites[:, 2], site[2]) <= SAME_WAY_DEG
    return next((mask for mask in (close & facing, close) if mask.any()), facing)


def _apart_deg(angles: Array, angle: float) -> Array:
    turns = (angles - angle) / 360
    apart: Array = 360 * abs(turns - np.rint(turns))
    return apart
