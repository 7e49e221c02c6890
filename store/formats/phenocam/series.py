"""The roistats file and its summaries. A summary is made from the printed figures, as PhenoCam's is."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from store.errors import BadFileError
from store.formats.files import to_float
from store.formats.phenocam.lists import NA
from store.formats.table import Skipped, open_table

PERCENTILES = (5, 10, 25, 50, 75, 90, 95)
MIN_SUN_DEG = 10.0
REGION_BRIGHTNESS = (100, 665)  # R + G + B of a region that counts in a summary
GCC_VALUES = ("gcc_mean", "gcc_50", "gcc_75", "gcc_90")
_SPREAD = ("mean", "std", "50", "75", "90")
_BAND = ("mean", "std", *(f"{each}_qtl" for each in PERCENTILES))

FRAME_COLUMNS = [
    "date",
    "local_std_time",
    "doy",
    "filename",
    "solar_elev",
    "exposure",
    "awbflag",
    "mask_index",
]
FIGURE_COLUMNS = [
    *("gcc", "rcc"),
    *(f"{band}_{what}" for band in "rgb" for what in _BAND),
    *("r_g_correl", "g_b_correl", "b_r_correl"),
]
ROISTATS_COLUMNS = FRAME_COLUMNS + FIGURE_COLUMNS
SUMMARY_COLUMNS = [
    *("date", "year", "doy", "image_count"),
    *(f"midday_{what}" for what in ("filename", "r", "g", "b", "gcc", "rcc")),
    *(f"{band}_{what}" for band in "rgb" for what in _SPREAD[:2]),
    *(f"{index}_{what}" for index in ("gcc", "rcc") for what in _SPREAD),
    *("max_solar_elev", "snow_flag"),
    *(f"outlierflag_{each}" for each in GCC_VALUES),
]


class _Sample(NamedTuple):
    time: datetime
    filename: str
    sun_deg: float
    is_balanced: bool  # automatically
    colour: tuple[float, float, float, float, float]  # r, g, b, gcc, rcc


def roistats_line(
    taken: datetime, filename: str, sun_deg: float, meta: dict[str, int], mask_index: int, figures: str
) -> str:
    day, camera = taken.timetuple().tm_yday, (meta.get(key, NA) for key in ("exposure", "balance"))
    cells = (taken.date(), taken.time(), day, filename, f"{sun_deg:.5f}", *camera, mask_index, figures)
    return ",".join(map(str, cells))


def figures_by_filename(text: str) -> dict[str, tuple[str, str]]:
    """Each row's mask index and figures, from a roistats file that Lookback wrote."""
    rows = (line.split(",", len(FRAME_COLUMNS)) for line in text.splitlines() if line[:1].isdigit())
    return {row[3]: (row[-2], row[-1]) for row in rows if row[-1].count(",") == len(FIGURE_COLUMNS) - 1}


def is_well_exposed(rgb: Sequence[float]) -> bool:
    return REGION_BRIGHTNESS[0] <= sum(rgb) <= REGION_BRIGHTNESS[1]


def means_in(figures: str) -> list[float]:
    """R, G and B; none for a black or white picture."""
    cells = dict(zip(FIGURE_COLUMNS, figures.split(","), strict=True))
    return [] if cells["gcc"] == NA else [float(cells[f"{band}_mean"]) for band in "rgb"]


def read_summary(path: Path, column: str, skipped: Skipped) -> dict[date, float]:
    """One of `GCC_VALUES` by day, from a 1-day or 3-day file. Rows that it marks as outliers are left out."""
    values: dict[date, float] = {}
    with open_table(path, ["date", column], [f"outlierflag_{column}", "year", "doy"]) as table:
        for line, (text, gcc, flag, year, doy) in table.rows(skipped):
            if (
                text.startswith("#")
                or gcc.upper() in ("", NA, "NAN", "#N/A", "-9999")
                or flag in ("1", "1.0")
            ):
                continue
            try:
                day, value = _day(text, year, doy), _gcc(gcc, column)
            except ValueError as error:
                skipped.add(line, str(error))
                continue
            if values.setdefault(day, value) != value:
                raise BadFileError(
                    path, f"line {line} gives {day} a second value. A summary is of one series"
                )
    return values


def _day(text: str, year: str, doy: str) -> date:
    """A spreadsheet may rewrite the date as 1/6/2026, which is either of two days, but it leaves the doy."""
    try:
        if found := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text):
            return date(*map(int, found.groups()))
        return datetime.strptime(f"{year} {doy}", "%Y %j").date()
    except ValueError:
        raise ValueError(f"the date must be as 2026-05-31, not {text!r:.40}") from None


def _gcc(text: str, column: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := to_float(text)) <= 1:
            return value
    raise ValueError(f"{column} must be a number from 0 to 1, not {text!r:.40}")


def summary_lines(roistats: Iterable[str], days: int) -> Iterator[str]:
    """From the lines of roistats, oldest first."""
    waiting = deque(_usable(roistats))
    if not waiting:
        return
    for start in _bin_starts(waiting[0].time.date(), waiting[-1].time.date(), days):
        held = []
        while waiting and (waiting[0].time.date() - start).days < days:
            held.append(waiting.popleft())
        kept = [each for each in held if not each.is_balanced]
        middle = start + timedelta(days // 2)
        cells = [middle, middle.year, middle.timetuple().tm_yday, len(kept), *_summed_up(kept, middle)]
        yield ",".join(map(str, cells + [NA] * (len(SUMMARY_COLUMNS) - len(cells))))


def _usable(roistats: Iterable[str]) -> Iterator[_Sample]:
    for line in roistats:
        row = dict(zip(ROISTATS_COLUMNS, line.split(","), strict=True))
        if row["gcc"] == NA:
            continue
        r, g, b, gcc, sun_deg = (float(row[it]) for it in ("r_mean", "g_mean", "b_mean", "gcc", "solar_elev"))
        if sun_deg >= MIN_SUN_DEG and is_well_exposed((r, g, b)):
            taken = datetime.fromisoformat(f"{row['date']} {row['local_std_time']}")
            yield _Sample(
                taken, row["filename"], sun_deg, row["awbflag"] == "1", (r, g, b, gcc, r / (r + g + b))
            )


def _bin_starts(first: date, last: date, days: int) -> Iterator[date]:
    """They start afresh each 1 January, though the year's last bin may have reached over it."""
    for number in range(first.toordinal() - (first.timetuple().tm_yday - 1) % days, last.toordinal() + 1):
        if ((day := date.fromordinal(number)).timetuple().tm_yday - 1) % days == 0:
            yield day


def _summed_up(kept: list[_Sample], middle: date) -> list[str]:
    if not kept:
        return ["None"]
    midday = min(kept, key=lambda each: abs(each.time - datetime.combine(middle, time(12))))
    figures = list(midday.colour)
    for column, values in enumerate(zip(*(each.colour for each in kept), strict=True)):
        figures += [float(np.mean(values)), float(np.std(values))]
        if column >= 3:
            figures += [_quantile(sorted(values), share) for share in (0.5, 0.75, 0.9)]
    return [midday.filename, *(f"{each:.5f}" for each in (*figures, max(it.sun_deg for it in kept)))]


def _quantile(ordered: list[float], share: float) -> float:
    """Values of five decimals often tie at the sixth, where numpy's order of operations rounds otherwise."""
    rank = 1 + (len(ordered) - 1) * share  # counted from 1
    low, high = ordered[math.floor(rank) - 1], ordered[math.ceil(rank) - 1]
    return low + (high - low) * (rank % 1)
