"""Do transition dates hold when a real curve is thinned or cut short, and does noise get any?

python bench/dates.py DATA
"""

import sys
from pathlib import Path

import numpy as np

from store.formats.phenocam.series import read_summary
from store.formats.table import Skipped
from vision.arrays import Array
from vision.transitions import Transition, transitions

Curve = tuple[Array, Array]


def read(path: Path) -> Curve:
    values = read_summary(path, "gcc_90", Skipped(path, print))
    return np.array([day.toordinal() for day in values]), np.array(list(values.values()))


def dated(days: Array, gcc: Array) -> list[Transition]:
    return [each for each in transitions(days, gcc) if isinstance(each, Transition)]


def days_apart(one: Transition, other: Transition) -> float:
    return (
        abs(one.crossings[50].day - other.crossings[50].day) if one.is_rising == other.is_rising else np.inf
    )


def thinned(curves: list[Curve], step: int) -> str:
    """Every step-th value of a 3-day curve, from each start, against the whole curve's dates."""
    found, pairs = [], []
    for days, gcc in curves:
        whole = dated(days, gcc)
        for kept in ((days // 3) % step == start for start in range(step)):
            thin = dated(days[kept], gcc[kept])
            for true in whole:
                near = [each for each in thin if days_apart(each, true) <= 60][:1]
                found.append(bool(near))
                pairs += [(it.crossings[n], true.crossings[n].day) for it in near for n in true.crossings]
    held = np.mean([it.earliest <= day <= it.latest for it, day in pairs])
    width, error = np.median([(it.latest - it.earliest, abs(it.day - day)) for it, day in pairs], axis=0)
    return f"found {np.mean(found):.1%}, in the interval {held:.1%}, median width {width}, error {error} days"


def cut_short(curves: list[Curve], rng: np.random.Generator) -> str:
    apart = []
    for days, gcc in curves:
        whole = dated(days, gcc)
        for start in rng.choice(days[:-60], 40):
            kept = (days >= start) & (days < start + rng.integers(90, 365))
            apart += [min(days_apart(it, true) for true in whole) for it in dated(days[kept], gcc[kept])]
    close, far = np.mean(np.array(apart) <= 5), np.mean(np.array(apart) > 30)
    return f"{len(apart)} half-way dates, {close:.1%} within 5 days, {far:.1%} over 30 off"


if __name__ == "__main__":
    real = [read(path) for path in sorted(Path(sys.argv[1]).glob("curves/*_3day.csv"))]
    random = np.random.default_rng(0)
    for each in (2, 5):
        print(f"A value every {3 * each} days: {thinned(real, each)}")
    print(f"Cut to 90 to 365 days: {cut_short(real, random)}")
    for gap in (1, 3, 15):
        year = np.arange(0, 360, gap)
        false = sum(bool(dated(year, random.normal(0.35, 0.006, len(year)))) for _ in range(1000))
        print(f"A year of noise, a value every {gap} days: {false} of 1000 get a date")
