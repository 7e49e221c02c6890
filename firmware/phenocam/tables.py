"""The ROI list, masks, roistats, summaries and dates of one series."""

import hashlib
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firmware.phenocam.folder import SiteFolder, put
from firmware.phenocam.photos import Entry
from firmware.season import dates
from store.formats.phenocam import series
from store.formats.phenocam.lists import NA, OPEN_END, ROI_COLUMNS, RoiRow, roi_mask_tiff, table_text
from store.formats.phenocam.names import ROI_FOLDER
from store.records import Station
from vision.arrays import Array
from vision.transitions import Transition

_SECOND = timedelta(seconds=1)


class Mask(NamedTuple):
    inside: Array
    digest: str

    @classmethod
    def of(cls, inside: Array) -> "Mask":
        packed = str(inside.shape).encode() + np.packbits(inside).tobytes()
        return cls(inside, hashlib.sha256(packed).hexdigest()[:24])


def table_path(folder: SiteFolder, roi_id: str, ending: str) -> Path:
    return folder.path / ROI_FOLDER / f"{folder.site}_{roi_id}_{ending}"


class SeriesTables:
    """Takes the frames oldest first. Each change of mask begins a row of the ROI list."""

    def __init__(self) -> None:
        self._rows: list[RoiRow] = []
        self._tiffs: list[bytes] = []  # one a row
        self._lines: list[str] = []
        self._open = ""  # the digest of the last row's mask, while that row goes on

    @property
    def first(self) -> date:
        return self._rows[0].start.date()

    def add(self, entry: Entry, mask: Mask, figures: str) -> None:
        if mask.digest != self._open:
            self.pause(entry)
            self._open = mask.digest
            self._tiffs.append(roi_mask_tiff(mask.inside))
            self._rows.append(RoiRow(entry.time, OPEN_END, "", entry.path.name))
        name, index = entry.path.name, len(self._rows)
        self._lines.append(series.roistats_line(entry.time, name, entry.sun_deg, entry.meta, index, figures))

    def pause(self, entry: Entry) -> None:
        """The last mask does not hold for this frame."""
        if self._open:
            last = self._rows[-1]
            end = entry.time - _SECOND
            self._rows[-1], self._open = last._replace(start=min(last.start, end - _SECOND), end=end), ""

    def write(self, folder: SiteFolder, roi_id: str, station: Station, description: str) -> None:
        def write(
            ending: str, title: str, notes: dict[str, object], columns: list[str], lines: list[str]
        ) -> None:
            text = table_text(f"{title} for {folder.site}", about | notes, columns, lines)
            put(table_path(folder, roi_id, ending), text.encode())

        vegetation, number = roi_id.split("_")
        about: dict[str, object] = {"Site": folder.site, "Veg Type": vegetation, "ROI ID Number": number}
        rows = []
        for index, (row, tiff) in enumerate(zip(self._rows, self._tiffs, strict=True), 1):
            put(path := table_path(folder, roi_id, f"{index:02d}.tif"), tiff)
            rows.append(",".join(row._replace(mask_file=path.name).cells()))
        write("roi.csv", "ROI List", {"Owner": "Lookback", "Description": description}, ROI_COLUMNS, rows)
        about |= {"Lat": station["position"][0], "Lon": station["position"][1]}
        about |= {"Elev": station.get("elevation_m", NA), "UTC Offset": f"{station['utc_offset_h']:g}"}
        notes: dict[str, object] = {"Resize Flag": False, "Version": 1}
        write("roistats.csv", "ROI color statistics timeseries", notes, series.ROISTATS_COLUMNS, self._lines)
        for days in (1, 3):
            notes = {
                "Image Count Threshold": 1,
                "Aggregation Period": days,
                "Solar Elevation Min": series.MIN_SUN_DEG,
                "Time of Day Min": "00:00:00",
                "Time of Day Max": "23:59:59",
                "ROI Brightness Min": series.REGION_BRIGHTNESS[0],
                "ROI Brightness Max": series.REGION_BRIGHTNESS[1],
            }
            lines = list(series.summary_lines(self._lines, days))
            title = f"{days}-day summary product timeseries"
            write(f"{days}day.csv", title, notes, series.SUMMARY_COLUMNS, lines)
            rows, unknown = _date_lines(lines, [folder.site, vegetation, number])
            notes = {"Aggregation Period": days, **unknown}
            write(f"{days}day_transition_dates.csv", "Transition dates", notes, dates.NETWORK_COLUMNS, rows)


def _date_lines(summary: list[str], roi: list[str]) -> tuple[list[str], dict[str, str]]:
    """And notes on those that are not known, as the network's readers expect a date in every row."""
    lines, unknown = [], dict[str, str]()
    rows = [dict(zip(series.SUMMARY_COLUMNS, line.split(","), strict=True)) for line in summary]
    for column in series.GCC_VALUES:
        gcc = {date.fromisoformat(row["date"]): float(row[column]) for row in rows if row[column] != NA}
        for each in dates.transitions_of(gcc):
            which = dates.direction_of(each), column
            if isinstance(each, Transition):
                lines.append(",".join(map(str, [*roi, *which, *dates.date_cells(each)])))
            else:
                unknown[f"Not Known {len(unknown) + 1}"] = f"{' '.join(which)}: {dates.why_not_known(each)}"
    return lines, unknown
