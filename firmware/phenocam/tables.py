"""One region's ROI list, masks, roistats and summaries."""

import hashlib
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import numpy as np

from firmware.phenocam.folder import SiteFolder, put
from firmware.phenocam.photos import Entry
from firmware.season.layers import Region
from store.formats.phenocam import series
from store.formats.phenocam.lists import NA, OPEN_END, ROI_COLUMNS, RoiRow, roi_mask_tiff, table_text
from store.formats.phenocam.names import ROI_FOLDER
from store.records import Station
from vision.arrays import Array

_SECOND = timedelta(seconds=1)


class RegionTables:
    """Takes the frames oldest first. Each change of mask begins a row of the ROI list."""

    def __init__(self, folder: SiteFolder, station: Station, region: Region) -> None:
        self._folder, self._station, self._region = folder, station, region
        self._rows: list[RoiRow] = []
        self._lines: list[str] = []
        self._seen: tuple[Array | None, str] = None, ""
        self._open = ""  # the digest of the last row's mask, while that row goes on
        self._masks: dict[str, bytes] = {}

    def digest_of(self, inside: Array) -> str:
        if inside is not self._seen[0]:
            packed = str(inside.shape).encode() + np.packbits(inside).tobytes()
            self._seen = inside, hashlib.sha256(packed).hexdigest()[:24]
        return self._seen[1]

    def add(self, entry: Entry, inside: Array, figures: str) -> None:
        if (mask := self.digest_of(inside)) != self._open:
            self.pause(entry)
            name = self._path(f"{len(self._rows) + 1:02d}.tif").name
            self._masks[name], self._open = roi_mask_tiff(inside), mask
            self._rows.append(RoiRow(entry.time, OPEN_END, name, entry.path.name))
        self.keep(entry, figures)

    def keep(self, entry: Entry, figures: str) -> None:
        index = max(len(self._rows), 1)
        self._lines.append(
            series.roistats_line(entry.time, entry.path.name, entry.sun_deg, entry.meta, index, figures)
        )

    def pause(self, entry: Entry) -> None:
        """The last mask does not hold for this frame."""
        if self._open:
            last = self._rows[-1]
            end = entry.time - _SECOND
            self._rows[-1], self._open = last._replace(start=min(last.start, end - _SECOND), end=end), ""

    @cached_property
    def earlier(self) -> dict[str, str]:
        """The figures of the last export, by file name."""
        path = self._path("roistats.csv")
        return series.figures_by_filename(path.read_text("utf-8", "replace")) if path.exists() else {}

    def write(self) -> bool:
        """False if the region is in no frame."""
        if not self._lines:
            return False
        site, station = self._folder.site, self._station
        vegetation, number = self._folder.roi_ids[self._region.key].split("_")
        about: dict[str, object] = {"Site": site, "Veg Type": vegetation, "ROI ID Number": number}
        for name, tiff in self._masks.items():
            put(self._path("").with_name(name), tiff)
        notes = about | {"Owner": "Lookback", "Description": self._region.name}
        rows = (",".join(row.cells()) for row in self._rows)
        put(self._path("roi.csv"), table_text(f"ROI List for {site}", notes, ROI_COLUMNS, rows).encode())
        about |= {"Lat": station["position"][0], "Lon": station["position"][1]}
        about |= {"Elev": station.get("elevation_m", NA), "UTC Offset": f"{station['utc_offset_h']:g}"}
        title, notes = (
            f"ROI color statistics timeseries for {site}",
            about | {"Resize Flag": False, "Version": 1},
        )
        put(
            self._path("roistats.csv"),
            table_text(title, notes, series.ROISTATS_COLUMNS, self._lines).encode(),
        )
        for days in (1, 3):
            notes = about | {
                "Image Count Threshold": 1,
                "Aggregation Period": days,
                "Solar Elevation Min": series.MIN_SUN_DEG,
                "Time of Day Min": "00:00:00",
                "Time of Day Max": "23:59:59",
                "ROI Brightness Min": series.REGION_BRIGHTNESS[0],
                "ROI Brightness Max": series.REGION_BRIGHTNESS[1],
            }
            title = f"{days}-day summary product timeseries for {site}"
            text = table_text(title, notes, series.SUMMARY_COLUMNS, series.summary_lines(self._lines, days))
            put(self._path(f"{days}day.csv"), text.encode())
        return True

    def _path(self, ending: str) -> Path:
        folder = self._folder
        return folder.path / ROI_FOLDER / f"{folder.site}_{folder.roi_ids[self._region.key]}_{ending}"
