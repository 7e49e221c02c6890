"""The page's charts. Users' names are in the page's own legends, and never reach matplotlib."""

import gc
import io
from datetime import datetime

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from firmware.report.embedding import address_of
from firmware.report.plots import OverTime, RouteMap

MOST_DOTS = 60
MOST_METRES = 2000  # longer numbers collide on a phone
GAP_GREY, INK = "#e2e2dc", "#1e1e1e"
SERIES_STYLES = ("o", "solid"), ("x", "dotted"), ("+", "dashed")  # one region's series share its colour


def drawn(plot: OverTime | RouteMap, width_inches: float) -> str:
    """As a data address. Unlike a vector picture's, its weight hardly grows with the points."""
    gc.collect()  # the figure before this one refers to itself, and holds megabytes
    figure = Figure(figsize=(width_inches, 2.9 if isinstance(plot, OverTime) else 4.2), layout="constrained")
    ax = figure.add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    if isinstance(plot, OverTime):
        _over_time(ax, plot)
    else:
        _route_map(ax, plot)
    figure.savefig(full := io.BytesIO(), format="png", dpi=170)
    Image.open(full).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(png := io.BytesIO(), "PNG")
    return address_of("image/png", png.getvalue())


def _over_time(ax: Axes, plot: OverTime) -> None:
    gaps = [(_number(start), _number(end)) for start, end in plot.events.gaps]
    for line in plot.lines:
        days = np.array(list(map(_number, line.times)))
        middles = [_number(start + (end - start) / 2) for start, end in (*plot.events.gaps, *line.gaps)]
        breaks = np.searchsorted(days, middles).astype(int)
        marker, style = SERIES_STYLES[((line.number or 1) - 1) % len(SERIES_STYLES)]
        ax.plot(
            np.insert(days, breaks, np.nan),
            np.insert(np.array(line.values, float), breaks, np.nan),
            color=line.colour,
            marker=marker,
            linestyle=style,
            markersize=4 if len(days) <= MOST_DOTS else 1.5,
            markeredgewidth=0 if marker == "o" else 0.8,
            linewidth=1.6,
        )
        if line.number:
            start = days[0], line.values[0]
            ax.annotate(str(line.number), start, (0, 4), textcoords="offset points", ha="center", color=INK)
        for mark in line.marks:
            ax.hlines(mark.value, _number(mark.earliest), _number(mark.latest), INK, linewidth=1.2, zorder=3)
            ax.plot(_number(mark.time), mark.value, "D", color=line.colour, mec=INK, markersize=5, zorder=4)
    whole_height = ax.get_xaxis_transform()
    bands = [(start, end - start) for start, end in gaps]
    ax.broken_barh(bands, (0, 1), transform=whole_height, color=GAP_GREY, linewidth=0, zorder=0)
    shifts = list(map(_number, plot.events.shifts))
    ax.vlines(shifts, 0, 1, transform=whole_height, colors=INK, linestyles="dashed", linewidth=1)
    if len(times := {time for line in plot.lines for time in line.times}) == 1:
        ax.set_xlim(_number(min(times)) - 2, _number(min(times)) + 2)
    ticks = dates.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(ticks)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
    if plot.is_share:
        ax.set_ylim(0, 1.08 * max(max(line.values) for line in plot.lines))
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_ylabel(plot.label)
    ax.grid(axis="y", color=GAP_GREY)


def _route_map(ax: Axes, plot: RouteMap) -> None:
    unit, unit_m = ("Kilometres", 1000) if abs(plot.steps_m).max() > MOST_METRES else ("Metres", 1)
    steps = list(plot.steps_m / unit_m)
    scale = Normalize(0, max(0.2, float(np.nan_to_num(plot.green_views).max())))
    ax.add_collection(LineCollection(steps, colors="#777", linewidths=6.5, capstyle="round"))
    coloured = LineCollection(steps, array=plot.green_views, cmap="YlGn", norm=scale, lw=5, capstyle="round")
    ax.add_collection(coloured)
    ax.autoscale()
    ax.set_aspect("equal", "datalim")
    ax.set(xlabel=f"{unit} east", ylabel=f"{unit} north")
    ax.locator_params(nbins=5)
    if np.isfinite(plot.green_views).any():
        percent = PercentFormatter(1, decimals=0)
        bar = ax.figure.colorbar(
            coloured, ax=ax, format=percent, label="Green view", location="top", aspect=40
        )
        bar.locator = MaxNLocator(6, steps=[1, 2, 5, 10])  # whole percents


def _number(time: datetime) -> float:
    return float(dates.date2num(time))  # type: ignore[no-untyped-call]
