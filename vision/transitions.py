"""The days on which greenness passes 10, 25 and 50% of its amplitude. docs/methods/dates.md"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vision.arrays import Array
from vision.smoothing import deviation, is_outlier, loess, noise_of, running_median

PERCENTS = (10, 25, 50)
MIN_VALUES = 8
STAGE_DAYS = 15  # to each side; a shorter excursion is no cycle
MIN_AMPLITUDE = 0.01
MIN_AMPLITUDE_NOISES = 4.5
MIN_AMPLITUDE_SHARE = 0.35  # of the range within a year to each side
BASELINE_SHARE, BASELINE_DAYS = 0.35, 120
MIN_DORMANT_DAYS = 30
PEAK_PERCENTILE = 85
LEVEL_DAYS, MAX_LEVEL_SLOPE = 7, 0.25  # of the steepest slope
NEAR_SHARE, FAR_SHARE = 0.15, 0.35  # of the next stage's amplitude
MAX_GAP_DAYS = 90
Z_95 = 1.96

TOO_FEW = f"fewer than {MIN_VALUES} days have a value"
NO_CHANGE = "no such change stands out from the noise"
BEGUN = "the data start after the change had begun"
UNFINISHED = "the data end before the change is over"
IN_GAP = f"it lies in a gap of over {MAX_GAP_DAYS} days"


class Crossing(NamedTuple):
    day: int
    earliest: int
    latest: int
    gcc: float


class Transition(NamedTuple):
    is_rising: bool
    crossings: dict[int, Crossing]  # by percent of the amplitude
    baseline: float
    peak: float


class Undated(NamedTuple):
    """A rise or fall between these days that has no date, or the lack of any."""

    is_rising: bool
    first: int
    last: int
    reason: str


def transitions(days: Array, gcc: Array) -> list[Transition | Undated]:
    """Oldest first, with at least one in each direction. The days are whole, in order and not repeated."""
    found = list(_of_each_stage(days, gcc)) if len(days) >= MIN_VALUES else []
    reason = NO_CHANGE if len(days) >= MIN_VALUES else TOO_FEW
    lacking = [each for each in (True, False) if all(it.is_rising != each for it in found)]
    return found + [Undated(each, int(days[0]), int(days[-1]), reason) for each in lacking]


def _of_each_stage(days: Array, gcc: Array) -> Iterator[Transition | Undated]:
    noise = noise_of(days, gcc)
    kept = ~is_outlier(days, gcc, noise)
    days, gcc = days[kept], gcc[kept]
    smooth, error = loess(days, gcc, noise)
    # A lone odd value makes no cycle, however sparse the series.
    no_spikes = running_median(np.arange(len(days)), smooth, 1)
    every = np.arange(days[0], days[-1] + 1)
    curve, errors, coarse = (
        np.interp(every, days, each) for each in (smooth, error, running_median(days, no_spikes, STAGE_DAYS))
    )
    weather = deviation(gcc - coarse[days - days[0]])  # it lasts for days, so `noise` misses some of it
    doubt = 1 + 2 / np.sqrt(len(days))  # few values may look less noisy than they are
    turns = _turning_points(coarse, max(MIN_AMPLITUDE, MIN_AMPLITUDE_NOISES * doubt * max(noise, weather)))
    ends = _extremes(curve, coarse, turns)
    for number, (start, end) in enumerate(pairwise(ends)):
        is_rising, stage = bool(curve[end] > curve[start]), slice(start, end + 1)
        span = is_rising, int(every[start]), int(every[end])
        # A fall may start well below the next spring's peak, so only a rise has to match its neighbour.
        if number == 0 and _is_cut_short(curve[: end + 1], curve[ends[:3]], is_rising):
            yield Undated(*span, BEGUN)
        elif end == ends[-1] and _is_cut_short(curve[start:][::-1], curve[ends[::-1][:3]], True):
            yield Undated(*span, UNFINISHED)
        else:
            step, trough = (1, start) if is_rising else (-1, end)
            beyond = curve[trough::-step][1:][:MIN_DORMANT_DAYS]
            found = _dated(every[stage][::step], curve[stage][::step], errors[stage][::step], beyond, days)
            after = np.searchsorted(days, found.crossings[50].day)
            if days[after] - days[after - 1] > MAX_GAP_DAYS:
                yield Undated(*span, IN_GAP)
            else:  # the trough or the peak may have been one odd value
                yield found if found.peak - found.baseline > MIN_AMPLITUDE / 2 else Undated(*span, NO_CHANGE)


def _turning_points(curve: Array, min_amplitude: float) -> Array:
    """Troughs and peaks by turns. The smallest swing is dropped until all are large enough."""
    moving = np.flatnonzero(np.diff(curve))
    signs = np.sign(np.diff(curve)[moving])
    turns = np.array([0, *moving[1:][signs[1:] != signs[:-1]], len(curve) - 1])
    ranges = np.array([np.ptp(curve[max(each - 365, 0) : each + 365]) for each in turns])
    needed = np.maximum(min_amplitude, MIN_AMPLITUDE_SHARE * ranges)
    while (small := (swings := np.abs(np.diff(curve[turns]))) < np.minimum(needed[1:], needed[:-1])).any():
        at = int(np.where(small, swings, np.inf).argmin())
        dropped = [0] if at == 0 else [at + 1] if at == len(swings) - 1 else [at, at + 1]
        turns, needed = np.delete(turns, dropped), np.delete(needed, dropped)
    return turns


def _extremes(curve: Array, coarse: Array, turns: Array) -> Array:
    """Where the finer curve turns: at its lowest or highest between two half-way points."""
    if len(turns) < 2:
        return turns
    signs = np.sign(np.diff(coarse[turns]))
    middles = [
        start + (sign * (coarse[start:end] - (coarse[start] + coarse[end]) / 2) < 0).sum()
        for (start, end), sign in zip(pairwise(turns), signs, strict=True)
    ]
    spans = zip(pairwise([0, *middles, len(curve)]), [*signs, -signs[-1]], strict=True)
    return np.array([start + (sign * curve[start:end]).argmin() for (start, end), sign in spans])


def _is_cut_short(curve: Array, extremes: Array, must_match: bool) -> bool:
    """Whether a stage went on beyond the data. The curve and its extremes run from that end inwards."""
    outer, inner = extremes[:2]
    if len(extremes) > 2:  # the next stage shows where this one should reach
        shortfall = (outer - extremes[2]) / (inner - extremes[2])
        if shortfall < NEAR_SHARE:
            return False
        # A canopy levels off when it dulls in summer, and when it pales again after autumn.
        if shortfall > FAR_SHARE and must_match:
            return True
    gone = (curve - outer) / (inner - outer)
    slopes = gone[LEVEL_DAYS:] - gone[:-LEVEL_DAYS]
    before = slopes[: max((gone < 0.5).sum() - LEVEL_DAYS, 0)]
    return not len(before) or bool(before.min() > MAX_LEVEL_SLOPE * slopes.max())


def _dated(days: Array, curve: Array, errors: Array, beyond: Array, seen: Array) -> Transition:
    """The first three arrays run from the trough to the peak, so backwards in time for a fall."""
    gone = (curve - curve[0]) / (curve[-1] - curve[0])
    low = int((gone < BASELINE_SHARE).sum())
    start = max(low - BASELINE_DAYS, 0)
    # The lowest day may lie at the very foot of the stage, with all the dormant days beyond it.
    dormant = np.r_[curve[start:low], beyond[beyond <= curve[start:low].max()]]
    baseline = float(np.median(dormant[: max(low - start, MIN_DORMANT_DAYS)]))
    peak = float(np.percentile(curve[(gone < 0.5).sum() :], PEAK_PERCENTILE))
    days, curve, band = days[start:], curve[start:], Z_95 * errors[start:]
    crossings = {}
    for percent in PERCENTS:
        level = baseline + percent / 100 * (peak - baseline)
        # Counting the days below the level gives a date that a wobble across it hardly changes.
        day, *bounds = (
            int(days[min((each < level).sum(), len(days) - 1)])
            for each in (curve, curve + band, curve - band)
        )
        before, after = seen[seen < day][-1:], seen[seen > day][:1]
        bounds += [*before.tolist(), *after.tolist()]
        crossings[percent] = Crossing(day, min(bounds), max(bounds), level)
    return Transition(bool(days[-1] > days[0]), crossings, baseline, peak)
