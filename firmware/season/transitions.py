"""The day on which a season's greenness is half-way down, or up."""

from collections.abc import Mapping
from datetime import date

import numpy as np

from vision.arrays import Array

FEWEST_DAYS = 15
SMOOTHING_DAYS = 3  # to each side
LONGEST_DAYS = 240  # from top to bottom, so that both are of one year
LEAST_CHANGE = 0.01  # of GCC
LEAST_OVER_NOISE = 8
LONGEST_GAP_DAYS = 7
LEAST_LEVEL_DAYS = 5


def transition(series: Mapping[date, float], rising: bool = False) -> date | None:
    """Of the largest green-down, or with `rising` green-up. None where the data cannot tell."""
    if len(series) < FEWEST_DAYS:
        return None
    days = np.array([day.toordinal() for day in sorted(series)])
    values = np.array([series[day] for day in sorted(series)]) * (-1 if rising else 1)
    smooth = np.array([np.median(values[np.abs(days - day) <= SMOOTHING_DAYS]) for day in days])
    ends = np.searchsorted(days, days + LONGEST_DAYS, "right")
    top = int(np.argmax([smooth[i] - smooth[i:end].min() for i, end in enumerate(ends)]))
    bottom = top + int(smooth[top : ends[top]].argmin())
    change = smooth[top] - smooth[bottom]
    noise = np.median(np.abs(np.diff(values, 2))) / 1.65  # the spread of white noise, whatever the slope
    if change < max(LEAST_CHANGE, LEAST_OVER_NOISE * noise):
        return None
    left = (smooth[top : bottom + 1] - smooth[bottom]) / change
    at90, at75, at50, at25, at10 = (
        _crossing(days[top : bottom + 1], left, level) for level in (0.9, 0.75, 0.5, 0.25, 0.1)
    )
    # A curve that is still falling at either end of the data has no half-way point yet.
    level_days = max(LEAST_LEVEL_DAYS, 0.75 * (at25 - at75))
    if min(at90 - days[0], days[-1] - at10) < level_days:
        return None
    if min((days < at90).sum(), (days > at10).sum()) < LEAST_LEVEL_DAYS:
        return None
    after = np.searchsorted(days, at50)
    return date.fromordinal(round(at50)) if days[after] - days[after - 1] <= LONGEST_GAP_DAYS else None


def _crossing(days: Array, left: Array, level: float) -> float:
    """The first day plus the time spent above the level, which a wobble across it hardly changes."""
    high, low = np.maximum(left[:-1], left[1:]), np.minimum(left[:-1], left[1:])
    above = np.clip((high - level) / np.maximum(high - low, 1e-9), 0, 1)
    return float(days[0] + above @ np.diff(days))
