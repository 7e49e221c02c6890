"""When a mounted camera shoots, given that it knows the time."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from firmware.frames.sun import sun_elevation_deg
from firmware.settings import DAY_S, Mounted

HOUR_S = 3600
SUN_S_PER_DEG = 239.0  # it never climbs faster
SUN_STEP_S = 600
MOST_COUNTED = 288


@dataclass(frozen=True)
class Schedule:
    settings: Mounted
    zone: tzinfo = UTC
    position: tuple[float, ...] | None = None

    def after(self, utc_s: float) -> float | None:
        """The first shot later than that. None if a whole year has none."""
        today = datetime.fromtimestamp(utc_s, self.zone).date()
        for days in range(-1, 367):  # yesterday's hours may run past midnight
            if (found := self._first_lit(_slots(self, today + timedelta(days)), utc_s)) is not None:
                return found
        return None

    def shots_on_day_of(self, utc_s: float) -> float:
        return _shots(self, datetime.fromtimestamp(utc_s, self.zone).date())

    def shots(self, day: date) -> float:
        slots = _slots(self, day)
        sample = slots[:: len(slots) // MOST_COUNTED + 1]
        return len(slots) * sum(self._lack_deg(each) <= 0 for each in sample) / max(1, len(sample))

    def slots(self, day: date) -> list[float]:
        """The day's moments by the wall clock. Some may be too dark."""
        first_s, last_s = self.settings.span_s
        interval_s, midnight = self.settings.interval_s, datetime.combine(day, time(), self.zone)

        def at(wall_s: float, fold: int = 0) -> float:
            return (midnight + timedelta(seconds=wall_s)).replace(fold=fold).timestamp()

        brightest = min(map(at, range(first_s, last_s + 1, SUN_STEP_S)), key=self._lack_deg)
        if self._lack_deg(brightest) > SUN_STEP_S / SUN_S_PER_DEG:
            return []
        walls = [first_s + i * interval_s for i in range(math.floor((last_s - first_s) / interval_s) + 1)]
        found = {at(wall_s) for wall_s in walls}  # a time that spring skips falls an hour later
        if interval_s <= HOUR_S and len(walls) > 1:  # shoot the hour that autumn repeats twice: no gap
            found |= {max(at(wall_s), at(wall_s, fold=1)) for wall_s in walls}
        slots = sorted(found)
        # A long interval can step over all of a day's light.
        return slots if self._first_lit(slots, -math.inf) is not None else [brightest]

    def _first_lit(self, slots: Sequence[float], after_s: float) -> float | None:
        while (i := bisect_right(slots, after_s)) < len(slots):
            if (lack_deg := self._lack_deg(slots[i])) <= 0:
                return slots[i]
            after_s = slots[i] + lack_deg * SUN_S_PER_DEG
        return None

    def _lack_deg(self, utc_s: float) -> float:
        """How much too low the sun is."""
        if self.position is None:
            return 0.0
        return self.settings.lowest_sun_deg - sun_elevation_deg(self.position, utc_s)


_slots, _shots = lru_cache(4)(Schedule.slots), lru_cache(4)(Schedule.shots)


def standard_offset_h(zone: tzinfo, utc_s: float) -> float:
    """The lesser of winter's and summer's, as Ireland calls its summer time standard."""
    offsets = (datetime.fromtimestamp(utc_s + days * DAY_S, zone).utcoffset() for days in (0, 91, 182, 273))
    return min(offset or timedelta() for offset in offsets) / timedelta(hours=1)
