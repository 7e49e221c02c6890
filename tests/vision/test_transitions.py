"""Transition dates of made-up curves, whose true dates are known."""

import numpy as np
import pytest

from vision.transitions import (
    BEGUN,
    IN_GAP,
    NO_CHANGE,
    TOO_FEW,
    UNFINISHED,
    Transition,
    transitions,
)

seeded = pytest.mark.parametrize("seed", range(20))


def logistic(days, half_way, pace):
    return 1 / (1 + np.exp((half_way - days) / pace))


def seasons(rng, days, half_ways, pace, amplitude=0.08, noise=0.0015):
    """It rises at the first half-way day, falls at the second, and so on."""
    green = sum((-1) ** i * logistic(days, each, pace) for i, each in enumerate(half_ways))
    return 0.34 + amplitude * green + rng.normal(0, noise, len(days))


def true_day(half_way, pace, percent, is_rising):
    return half_way + (1 if is_rising else -1) * pace * np.log(percent / (100 - percent))


def dated(days, gcc):
    return [each for each in transitions(days, gcc) if isinstance(each, Transition)]


def reasons(days, gcc):
    return [getattr(each, "reason", None) for each in transitions(days, gcc)]


@seeded
def test_every_cycle_is_dated_through_snow_and_missing_days(seed):
    rng = np.random.default_rng(seed)
    days = np.flatnonzero(rng.random(900) > 0.15)
    half_ways, pace = np.array([110, 290, 440, 530, 620, 740]) + rng.integers(-5, 6, 6), rng.uniform(2, 6)
    gcc = seasons(rng, days, half_ways, pace) - 0.04 * (rng.random(len(days)) < 0.03)
    found = transitions(days, gcc)
    assert [each.is_rising for each in found] == [True, False] * 3
    for each, half_way in zip(found, half_ways, strict=True):
        assert (each.baseline, each.peak) == pytest.approx((0.34, 0.42), abs=0.004)
        for percent, crossing in each.crossings.items():
            assert abs(crossing.day - true_day(half_way, pace, percent, each.is_rising)) <= 3
            assert crossing.earliest < crossing.day < crossing.latest


@seeded
def test_one_autumn_is_right_or_unknown(seed):
    rng = np.random.default_rng(seed)
    days, half_way, pace = np.flatnonzero(rng.random(120) > 0.15), rng.integers(50, 70), rng.uniform(2, 8)
    gcc = seasons(rng, days, [-200, half_way], pace)
    for curve, is_rising in ((gcc, False), (0.8 - gcc, True)):
        [found] = dated(days, curve)
        assert found.is_rising == is_rising
        assert abs(found.crossings[50].day - half_way) <= 1
    assert reasons(days, gcc) == [None, NO_CHANGE]
    assert not dated(days, seasons(rng, days, [-2000, half_way], 100, amplitude=0.4))
    for seen, reason in ((days < half_way + pace, UNFINISHED), (days > half_way - pace, BEGUN)):
        assert reasons(days[seen], gcc[seen]) == [reason, NO_CHANGE]
    seen = abs(days - half_way) > 6
    crossing = dated(days[seen], gcc[seen])[0].crossings[50]
    assert crossing.earliest < half_way - 6 and crossing.latest > half_way + 6


def test_the_intervals_of_a_fortnightly_series_are_wide_and_hold_the_truth():
    held, widths = [], []
    for rng in map(np.random.default_rng, range(60)):
        days, half_ways, pace = np.arange(24) * 15, rng.integers(-15, 15, 2) + np.array([110, 270]), 5
        found = dated(days, seasons(rng, days, half_ways, pace, noise=0.002))
        for each, half_way in zip(found, half_ways, strict=True):
            for percent, (_, earliest, latest, _) in each.crossings.items():
                held.append(earliest <= true_day(half_way, pace, percent, each.is_rising) <= latest)
                widths.append(latest - earliest)
    assert np.mean(held) >= 0.9
    assert min(widths) >= 15 and np.median(widths) <= 30


@seeded
@pytest.mark.parametrize(("step", "count", "memory"), [(1, 365, 0), (1, 365, 0.6), (3, 365, 0), (15, 48, 0)])
def test_noise_has_no_date(seed, step, count, memory):
    rng = np.random.default_rng(seed)
    noise = np.convolve(rng.normal(0, 0.006, count), memory ** np.arange(20))[:count]
    assert not dated(np.arange(count) * step, 0.35 + noise)


def test_what_is_no_season_says_why():
    rng, days = np.random.default_rng(0), np.arange(0, 365, 15)
    assert reasons(days, np.full(len(days), 0.35)) == [NO_CHANGE] * 2
    assert reasons(days, 0.35 + 0.1 * (days == 180)) == [NO_CHANGE] * 2
    assert reasons(days[:7], np.linspace(0.3, 0.4, 7)) == [TOO_FEW] * 2
    days = np.r_[0:60, 160:365]
    assert reasons(days, seasons(rng, days, [110, 290], 4)) == [IN_GAP, None]


def test_a_dull_summer_is_no_autumn_and_a_pale_winter_no_spring():
    days = np.arange(400)
    gcc = np.interp(days, [95, 115, 170, 270, 295, 330], [0.33, 0.41, 0.37, 0.37, 0.295, 0.335])
    assert reasons(days[:260], gcc[:260]) == [None, UNFINISHED]
    assert [each.is_rising for each in dated(days, gcc)] == [True, False]


@pytest.mark.parametrize("seed", range(100))
def test_any_series_gives_dates_in_order_within_its_days(seed):
    rng = np.random.default_rng(seed)
    days = np.cumsum(rng.choice([1, 1, 3, 15, 200][: rng.integers(1, 6)], rng.integers(1, 120)))
    drift, spikes = np.cumsum(rng.standard_t(2, len(days))), rng.standard_t(1, len(days)) * rng.integers(2)
    gcc = (0.35 + 0.004 * (drift + spikes)).round(rng.integers(1, 6))
    assert {each.is_rising for each in transitions(days, gcc)} == {True, False}
    for each in dated(days, gcc):
        found = [crossing.day for crossing in each.crossings.values()]
        assert found == sorted(found, reverse=not each.is_rising) and each.baseline < each.peak
        assert all(
            days[0] <= it.earliest <= it.day <= it.latest <= days[-1] for it in each.crossings.values()
        )
