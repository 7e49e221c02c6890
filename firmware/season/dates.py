"""A curve's transition dates, as rows under the PhenoCam network's column names and in words."""

from collections.abc import Mapping
from datetime import date

import numpy as np

from vision.transitions import PERCENTS, Transition, Undated, transitions

DATE_COLUMNS = [
    *(f"transition_{each}{end}" for end in ("", "_lower_ci", "_upper_ci") for each in PERCENTS),
    *(f"threshold_{each}" for each in PERCENTS),
    *("min_gcc", "max_gcc"),
]
COLUMNS = ["direction", *DATE_COLUMNS, "not_known"]
NETWORK_COLUMNS = ["sitename", "veg_type", "roi_id", "direction", "gcc_value", *DATE_COLUMNS]


def transitions_of(gcc: Mapping[date, float]) -> list[Transition | Undated]:
    """Their days are ordinals of dates. A curve with no value has none."""
    days = sorted(gcc)
    ordinals, values = np.array([day.toordinal() for day in days]), np.array([gcc[day] for day in days])
    return transitions(ordinals, values) if days else []


def direction_of(transition: Transition | Undated) -> str:
    return "rising" if transition.is_rising else "falling"


def date_cells(transition: Transition) -> list[str | float]:
    days, earliest, latest, levels = zip(*transition.crossings.values(), strict=True)
    figures = (*levels, transition.baseline, transition.peak)
    return [
        *(str(date.fromordinal(day)) for day in days + earliest + latest),
        *(round(it, 5) for it in figures),
    ]


def why_not_known(undated: Undated) -> str:
    return f"{undated.reason} ({date.fromordinal(undated.first)} to {date.fromordinal(undated.last)})"


def in_words(transition: Transition | Undated) -> str:
    if isinstance(transition, Undated):
        return f"{direction_of(transition)}: not known, as {why_not_known(transition)}"
    said = (
        "{}% {} ({} to {})".format(percent, *map(date.fromordinal, crossing[:3]))
        for percent, crossing in sorted(transition.crossings.items(), reverse=not transition.is_rising)
    )
    return f"{direction_of(transition)}: {', '.join(said)}"


def row_of(transition: Transition | Undated) -> list[str | float | None]:
    """Under `COLUMNS`."""
    if isinstance(transition, Undated):
        return [direction_of(transition), *[None] * len(DATE_COLUMNS), why_not_known(transition)]
    return [direction_of(transition), *date_cells(transition), None]
