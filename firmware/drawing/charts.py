"""Charts, drawn with matplotlib's objects: no pyplot, so no window and no global state."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firmware.drawing.lettering import legible
from vision.arrays import Array

CELL_INCHES = 0.5
LARGEST_INCHES = 16.0
MOST_NUMBERED = 30  # with more classes, the cells are too small to hold a number
LONGEST_NAME = 24


def confusion_figure(counts: Array, names: Sequence[str], title: str = "", ax: Axes | None = None) -> Figure:
    """What each class was called, in per cent of that class. Returns the figure that it is drawn on.

    `counts` has a row for each true class and a column for each answer; one more column is "unknown".
    """
    counts = np.asarray(counts, np.float64)
    if counts.shape not in ((len(names), len(names)), (len(names), len(names) + 1)):
        raise ValueError(f"counts of shape {counts.shape} do not fit {len(names)} classes")
    if ax is None:
        side = min(2.5 + CELL_INCHES * len(names), LARGEST_INCHES)
        ax = Figure(figsize=(side + CELL_INCHES, side), layout="constrained").add_subplot()
    totals = counts.sum(axis=1, keepdims=True)
    percent = 100 * counts / np.where(totals > 0, totals, 1)
    ax.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    rows = [
        name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…" for name in map(legible, names)
    ]
    columns = [*rows, "unknown"][: counts.shape[1]]
    ax.set_xticks(range(len(columns)), columns, rotation=45, ha="right", parse_math=False)
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set(xlabel="Called (% of the row)", ylabel="True class")
    ax.set_title(title, parse_math=False)
    if len(names) <= MOST_NUMBERED:
        for row, column in np.argwhere(percent >= 0.5):
            value = percent[row, column]
            ink = "white" if value > 55 else "black"
            ax.text(column, row, f"{value:.0f}", ha="center", va="center", color=ink, fontsize=9)
    figure = ax.get_figure(root=True)
    assert figure
    return figure
