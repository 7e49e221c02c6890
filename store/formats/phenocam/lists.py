"""site_info.csv, ROI lists and their masks."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile  # with it loaded, saving loads no other plugin

from store.errors import BadFileError
from store.formats.files import blaming, number, read_bytes
from store.formats.pixels import DAMAGED, MAX_WHOLE_PIXELS, check_pixels
from store.formats.table import Skipped, open_table
from store.names import fold
from store.records import Station
from vision.arrays import Array

SITE_INFO = "site_info.csv"
SITE_COLUMNS = ["sitename", "lat", "lon", "elev", "start_date", "end_date", "tzoffset", "nimage"]
ROI_COLUMNS = ["start_date", "start_time", "end_date", "end_time", "maskfile", "sample_image"]
ROI_ID = r"[A-Za-z]{2,10}_\d{4}"  # vegetation type and number
OPEN_END = datetime(9999, 12, 31)
NA = "NA"


class RoiRow(NamedTuple):
    """Local standard times; both ends count."""

    start: datetime
    end: datetime
    mask_file: str
    sample_image: str

    def cells(self) -> list[str]:
        return [*str(self.start).split(), *str(self.end).split(), self.mask_file, self.sample_image]


def table_text(title: str, notes: Mapping[str, object], columns: list[str], lines: Iterable[str]) -> str:
    """PhenoCam's readers know no quotes, so a note is kept to one line and one cell."""
    plain = (f"# {key}: " + re.sub(r'[\s,;"]+', " ", str(value)) for key, value in notes.items())
    return "\n".join(["#", f"# {title}", "#", *plain, "#", ",".join(columns), *lines, ""])


def read_site(path: Path, site: str, skipped: Skipped) -> Station | None:
    with open_table(path, ["sitename", "lat", "lon", "tzoffset"], ["elev"]) as table:
        for _, (name, lat, lon, offset, elevation) in table.rows(skipped):
            if fold(name) == fold(site):
                station = Station(
                    name=site,
                    position=[number(path, "lat", lat, -90, 90), number(path, "lon", lon, -180, 180)],
                    utc_offset_h=number(path, "tzoffset", offset, -14, 14),
                )
                if re.fullmatch(r"[1-8],\d{3}", elevation):
                    raise BadFileError(
                        path, f"elev {elevation} may have a thousands separator; leave that out"
                    )
                if elevation.upper() not in ("", NA):
                    station["elevation_m"] = number(path, "elev", elevation)
                return station
    return None


def read_roi_list(path: Path, skipped: Skipped) -> Iterator[RoiRow]:
    with open_table(path, ROI_COLUMNS[:5], ROI_COLUMNS[5:]) as table:
        for line, (*times, mask_file, sample) in table.rows(skipped):
            if times[0].startswith("#"):
                continue
            try:
                start, end = _moment(*times[:2]), _moment(*times[2:])
            except ValueError as error:
                skipped.add(line, f"dates must be as 2026-05-31 and times as 13:00:00 ({error})")
                continue
            if end < start:
                skipped.add(line, "it ends before it starts")
            elif not re.fullmatch(r"[^/\\:.][^/\\:]*", mask_file):
                skipped.add(line, "maskfile must name a file beside the list")
            else:
                yield RoiRow(start, end, mask_file, sample)


def _moment(day: str, time: str) -> datetime:
    seconds = ":00" if time.count(":") == 1 else ""
    return datetime.strptime(f"{re.sub('[/.]', '-', day)} {time}{seconds}", "%Y-%m-%d %H:%M:%S")


def read_roi_mask(path: Path) -> Array:
    """True inside, where the file is black."""
    data = read_bytes(path)
    with blaming(path, DAMAGED), Image.open(io.BytesIO(data), formats=["TIFF", "PNG"]) as picture:
        check_pixels(picture.size, MAX_WHOLE_PIXELS, path)
        inside: Array = np.asarray(picture.convert("L")) == 0
    if not inside.any():
        raise BadFileError(path, "has no black pixel, so marks no region")
    return inside


def roi_mask_tiff(inside: Array) -> bytes:
    out = io.BytesIO()
    Image.fromarray(~inside * np.uint8(255)).save(out, TiffImageFile.format, compression="packbits")
    return out.getvalue()
