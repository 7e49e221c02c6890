"""True north, where it can be known, and the way from one position to another."""

import math
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from pygeomag import GeoMag

EARTH_RADIUS_M = 6_371_000.0  # a sphere is within 0.6% of the distance


class Bearing(NamedTuple):
    degrees: float
    north: Literal["true", "magnetic"]


def bearing(magnetic_deg: float, declination_deg: float | None) -> Bearing:
    if declination_deg is None:
        return Bearing(magnetic_deg % 360, "magnetic")
    return Bearing((magnetic_deg + declination_deg) % 360, "true")


def way(here: Sequence[float], there: Sequence[float]) -> tuple[float, Bearing]:
    """The metres along a great circle between two latitudes and longitudes, and how it sets out."""
    ours, theirs, apart = map(math.radians, (here[0], there[0], there[1] - here[1]))
    east = math.cos(theirs) * math.sin(apart)
    north = math.cos(ours) * math.sin(theirs) - math.sin(ours) * math.cos(theirs) * math.cos(apart)
    up = math.sin(ours) * math.sin(theirs) + math.cos(ours) * math.cos(theirs) * math.cos(apart)
    metres = EARTH_RADIUS_M * math.atan2(math.hypot(east, north), up)
    return metres, Bearing(math.degrees(math.atan2(east, north)) % 360, "true")


def declination(
    setting_deg: float | None, position: Sequence[float] | None, when: datetime | None
) -> float | None:
    """The setting, or else the World Magnetic Model's; None outside its years and near the poles."""
    if setting_deg is not None or not position or when is None:
        return setting_deg
    return _modelled(round(position[0], 1), round(position[1], 1), when.year)


@lru_cache(256)
def _modelled(latitude: float, longitude: float, year: int) -> float | None:
    try:
        field = GeoMag(base_year=year).calculate(latitude, longitude, 0, year + 0.5)
    except ValueError:
        return None
    return None if field.in_blackout_zone else float(field.d)
