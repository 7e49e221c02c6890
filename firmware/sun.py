"""Where the sun is."""

from collections.abc import Sequence
from datetime import UTC, datetime

from astral import Observer
from astral.sun import elevation


def sun_elevation_deg(position: Sequence[float], utc: datetime | float) -> float:
    """Of the sun's centre above the true horizon, without refraction, as twilight is defined.

    `position` is latitude and longitude. `utc` is seconds since 1970, or a datetime: UTC if it has no zone.
    """
    if not isinstance(utc, datetime):
        utc = datetime.fromtimestamp(utc, UTC)
    utc = utc.astimezone(UTC) if utc.tzinfo else utc.replace(tzinfo=UTC)
    return elevation(Observer(float(position[0]), float(position[1])), utc, with_refraction=False)
