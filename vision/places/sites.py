"""Which stored views a position and a heading point to. A site is latitude, longitude and heading."""

import math

import numpy as np

from vision.arrays import Array

NEAR_M = 100.0  # two fixes under trees or between houses may differ by tens of metres
FAR_M, FAR_PER_ERROR = 300.0, 3.0
SAME_WAY_DEG = 45.0
METRES_PER_DEGREE = 111_195.0


def near(sites: Array, site: Array) -> Array:
    """Which of `sites` are known to be near `site`."""
    return distances_m(sites, site) <= NEAR_M


def distances_m(sites: Array, site: Array) -> Array:
    """NaN where either position is unknown. It is rough between continents, which does no harm."""
    east_deg = _apart_deg(sites[..., 1], site[1]) * math.cos(math.radians(site[0]))
    distances: Array = np.hypot(sites[..., 0] - site[0], east_deg) * METRES_PER_DEGREE
    return distances


def reach_m(error_m: float) -> float:
    """A fix with this error rules out the places that are further off."""
    return FAR_M + FAR_PER_ERROR * error_m


def likely(sites: Array, site: Array) -> Array:
    """The views that are near and face the same way; failing that the near, or else the facing."""
    close, facing = near(sites, site), _apart_deg(sites[:, 2], site[2]) <= SAME_WAY_DEG
    return next((mask for mask in (close & facing, close) if mask.any()), facing)


def _apart_deg(angles: Array, angle: float) -> Array:
    turns = (angles - angle) / 360
    apart: Array = 360 * abs(turns - np.rint(turns))
    return apart
