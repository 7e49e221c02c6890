"""Tables and map layers that are written row by row, so that one pass over the frames fills several."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from itertools import chain

from firmware.exporting.folder import Folder
from store.formats.table import inert

Row = Sequence[object]  # None is an empty cell

_as_text = lru_cache(1024)(inert)  # the same few names fill most cells


@contextmanager
def table(folder: Folder, name: str, columns: Sequence[str]) -> Iterator[Callable[[Row], object]]:
    with folder.text(f"{name}.csv") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        yield lambda row: writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in row])


@contextmanager
def mapped_table(folder: Folder, name: str, columns: Sequence[str]) -> Iterator[Callable[[Row], None]]:
    """As CSV and as GeoJSON points. A row with no `lat` and `lon` is a feature with no geometry."""
    with table(folder, name, columns) as add_row, folder.text(f"{name}.geojson") as file:
        separator = ""

        def add(row: Row) -> None:
            nonlocal separator
            add_row(row)
            cells = dict(zip(columns, row, strict=True))
            lon_lat = cells.pop("lon"), cells.pop("lat")
            point = None if None in lon_lat else {"type": "Point", "coordinates": lon_lat}
            file.write(
                f"{separator}\n{json.dumps({'type': 'Feature', 'geometry': point, 'properties': cells})}"
            )
            separator = ","

        file.write('{"type": "FeatureCollection", "features": [')
        yield add
        file.write("\n]}\n")


def table_if_any(folder: Folder, name: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    rows = iter(rows)
    if (first := next(rows, None)) is not None:
        with table(folder, name, columns) as add:
            for row in chain([first], rows):
                add(row)


def time_cells(time: datetime | None) -> tuple[str | None, str | None]:
    """`time`, which always has an offset, and `local_time`, for a camera that did not say its zone."""
    text = time.isoformat(timespec="milliseconds") if time else None
    return (text, None) if time and time.tzinfo else (None, text)


def position_cells(position: tuple[float, float] | None) -> tuple[float | None, float | None]:
    return (round(position[0], 7), round(position[1], 7)) if position else (None, None)


def rounded(number: float | None, digits: int) -> float | None:
    return None if number is None else round(number, digits) + 0.0  # never -0.0


def yes_or_no(truth: object) -> str:
    return "yes" if truth else "no"
