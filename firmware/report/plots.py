"""The page's charts. Users' names are in the page's own legends, and never reach matplotlib."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from PIL import Image

from firmware.report.embedding import address_of
from vision.arrays import Array

WIDE_INCHES, NARROW_INCHES = 8.4, 3.7
MOST_DOTS = 60
GAP_GREY, INK = "#e2e2dc", "#1e1e1e"


@dataclass(frozen=True)
class Chart:
    """Drawn twice, as a wide one's lettering is too small on a phone."""

    wide: str
    narrow: str


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    times: Sequence[datetime]
    values: Sequence[float]


@dataclass(frozen=True)
class Events:
    gaps: Sequence[tuple[datetime, datetime]] = ()
    shifts: Sequence[datetime] = ()


def over_time(lines: Sequence[Line], events: Events, label: str, is_share: bool) -> Chart:
    def draw(ax: Axes) -> None:
        gaps = [(_number(start), _number(end)) for start, end in events.gaps]
        for line in lines:
            days = np.array(list(map(_number, line.times)))
            breaks = np.searchsorted(days, [(start + end) / 2 for start, end in gaps]).astype(int)
            ax.plot(
                np.insert(days, breaks, np.nan),
                np.insert(np.array(line.values, float), breaks, np.nan),
                color=line.colour,
                marker="o",
                markersize=4 if len(days) <= MOST_DOTS else 1.5,
                markeredgewidth=0,
                linewidth=1.6,
            )
        for start, end in gaps:
            ax.axvspan(start, end, color=GAP_GREY, linewidth=0, zorder=0)
        for time in events.shifts:
            ax.axvline(_number(time), color=INK, linestyle="--", linewidth=1)
        times = {time for line in lines for time in line.times}
        if len(times) == 1:
            ax.set_xlim(_number(min(times) - timedelta(2)), _number(min(times) + timedelta(2)))
        ticks = dates.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(ticks)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
        if is_share:
            ax.set_ylim(bottom=0)
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_ylabel(label)
        ax.grid(axis="y", color=GAP_GREY)
        ax.spines[["top", "right"]].set_visible(False)

    return _chart(draw, 2.9)


def route_map(steps_m: Array, green_views: Array) -> Chart:
    """`steps_m` (n, 2, 2) has each step's two ends, as east and north. A step with no green view is grey."""

    def draw(ax: Axes) -> None:
        ax.add_collection(LineCollection(list(steps_m), colors="#777", linewidths=6.5, capstyle="round"))
        top = max(0.2, float(np.nan_to_num(green_views).max()))
        steps = LineCollection(
            list(steps_m), array=green_views, cmap="YlGn", norm=Normalize(0, top), lw=5, capstyle="round"
        )
        ax.add_collection(steps)
        ax.autoscale()
        ax.set_aspect("equal", "datalim")
        ax.set(xlabel="Metres east", ylabel="Metres north")
        ax.locator_params(nbins=5)
        ax.spines[["top", "right"]].set_visible(False)
        if np.isfinite(green_views).any():
            bar = PercentFormatter(1, decimals=0)
            ax.figure.colorbar(steps, ax=ax, format=bar, label="Green view", location="top", aspect=40)

    return _chart(draw, 4.2)


def _number(time: datetime) -> float:
    return float(dates.date2num(time))  # type: ignore[no-untyped-call]


def _chart(draw: Callable[[Axes], None], height_inches: float) -> Chart:
    def drawn(width_inches: float) -> str:
        figure = Figure(figsize=(width_inches, height_inches), layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(png := io.BytesIO(), format="png", dpi=170, metadata={"Software": None})
        figure.clear()
        return address_of("image/png", _in_few_colours(png))

    return Chart(drawn(WIDE_INCHES), drawn(NARROW_INCHES))


def _in_few_colours(png: io.BytesIO) -> bytes:
    """A third of the weight, which unlike a vector picture's hardly grows with the points."""
    Image.open(png).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(out := io.BytesIO(), "PNG")
    return out.getvalue()
