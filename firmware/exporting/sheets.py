"""Tables and map layers that are written row by row, so that one pass over the frames fills several."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain

from firmware.exporting.folder import Folder
from store.formats.table import inert
from store.records import Shot

Row = Sequence[object]  # None is an empty cell

PARTS = 10_000  # shares are written to four decimals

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


@contextmanager
def share_table(
    folder: Folder, name: str, columns: Sequence[str]
) -> Iterator[Callable[[str, dict[str, float], str], None]]:
    """A row for each share, between two cells that they have in common. It is most of an export's rows."""
    cell, number = lru_cache(1024)(_quoted), cache(lambda parts: repr(parts / PARTS))
    with folder.text(f"{name}.csv") as file:
        csv.writer(file).writerow(columns)

        def add(first: str, shares: dict[str, float], last: str) -> None:
            first, last = _quoted(first), cell(last)
            rows = [
                f"{first},{cell(of)},{number(parts)},{last}\r\n" for of, parts in in_parts(shares).items()
            ]
            file.write("".join(rows))

        yield add


def _quoted(text: str) -> str:
    if text.isalnum():
        return text
    csv.writer(row := io.StringIO()).writerow([inert(text)])
    return row.getvalue().removesuffix("\r\n")


def in_parts(shares: dict[str, float]) -> dict[str, int]:
    """Rounded so that they still sum to the whole."""
    parts = {name: round(share * PARTS) for name, share in shares.items()}
    parts[max(parts, key=parts.__getitem__)] += PARTS - sum(parts.values())
    return parts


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


def trust_cell(shot: Shot, is_time_doubtful: bool) -> str | None:
    """`time_trusted`. Nothing is known of the clock behind an imported photo."""
    return yes_or_no(not is_time_doubtful) if "moment" in shot else None


def position_cells(position: tuple[float, float] | None) -> tuple[float | None, float | None]:
    return (round(position[0], 7), round(position[1], 7)) if position else (None, None)


def rounded(number: float | None, digits: int) -> float | None:
    return None if number is None else round(number, digits) + 0.0  # never -0.0


def yes_or_no(truth: object) -> str:
    return "yes" if truth else "no"
