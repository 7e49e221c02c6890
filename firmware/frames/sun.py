"""Where the sun is."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import ephem


def sun_elevation_deg(position: Sequence[float], utc: datetime | float) -> float:
    """Of the sun's centre above the true horizon. Twilight is defined without refraction.

    `position` is latitude and longitude. `utc` is seconds since 1970, or a datetime: UTC if it has no zone.
    """
    if not isinstance(utc, datetime):
        utc = datetime.fromtimestamp(utc, UTC)
    utc = utc.astimezone(UTC) if utc.tzinfo else utc.replace(tzinfo=UTC)
    observer = ephem.Observer()
    observer.lat, observer.lon = map(math.radians, position)
    observer.date = utc.replace(tzinfo=None)
    observer.pressure = 0  # no refraction
    return math.degrees(ephem.Sun(observer).alt)
