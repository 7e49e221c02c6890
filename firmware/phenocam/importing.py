"""An archive's photos become a fixed camera's frames, and its ROI lists become regions."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from firmware.feedback import Feedback
from firmware.frames.shots import shot_of
from firmware.season.stations import note_station
from firmware.teaching.importer import Importer
from firmware.teaching.receipts import KNOWN
from store.checksum import digest
from store.errors import BadFileError
from store.formats.files import blaming, find_file
from store.formats.phenocam.lists import ROI_ID, SITE_INFO, read_roi_list, read_roi_mask, read_site
from store.formats.phenocam.names import ROI_FOLDER, NamedPhoto, named_photo, read_meta
from store.formats.photo import Photo
from store.formats.table import Skipped
from store.needs import is_pruned
from store.records import FRAME, STATION, Shot, Station, station_key
from store.store import Store


class ArchiveImporter(Importer):
    """Knows an archive's photos by their names and folders; with `by_name`, by their names alone."""

    def __init__(
        self, store: Store, feedback: Feedback, confirmed: bool = False, by_name: bool = False
    ) -> None:
        super().__init__(store, feedback, confirmed)
        self._by_name = by_name
        self._sites: dict[tuple[str, Path], Station] = {}

    @property
    def has_met_a_site(self) -> bool:
        return bool(self._sites)

    def take(self, paths: Iterable[Path], archive: Path | None = None) -> list[Path]:
        self._sites = {}
        archives = super().take(paths, archive)
        for (site, folder), station in self._sites.items():
            with self._feedback.one_file(), blaming(folder):
                rois = find_file(folder, ROI_FOLDER) or find_file(folder, ROI_FOLDER.lower())
                lists = sorted(rois.iterdir()) if rois else []
                for path in lists:
                    if found := re.fullmatch(
                        rf"{re.escape(site)}_({ROI_ID})_roi\.csv", path.name, re.IGNORECASE
                    ):
                        with self.imported.one_item([path]):
                            self._roi_list(path, found[1], station)
        return archives

    def _frame(self, photo: Photo, path: Path) -> None:
        named = named_photo(path)
        if self._confirmed or not named or not (named.site_folder or self._by_name):
            super()._frame(photo, path)
        elif named.is_infrared:
            self.imported.counts["infrared"] += 1
            self.imported.outcome = "infrared, so passed over"
        else:
            self.imported.count("frame", self._station_frame(photo, path, named))

    def _station_frame(self, photo: Photo, path: Path, named: NamedPhoto) -> bool:
        facts, time = self._store.facts, named.time(path)
        station, key = self._station(named.site, named.site_folder or path.absolute().parent), photo.digest
        standing = self._batch.standing(key)
        if standing and "station" in standing.value and not _is_of(standing.value, station, time):
            key = digest(key, station_key(station["name"]), str(time))  # black nights are alike to the byte
            standing = self._batch.standing(key)
        if (standing and is_pruned(facts, standing)) or self._stored.taken(photo.digest):
            return False
        if standing is None and facts.index.history(FRAME, key):
            return False  # deleted, and it stays so
        meta = read_meta(path)
        shot: Any = (standing.value if standing else shot_of(photo, path)) | {"station": station["name"]}
        shot["taken"] = _zoned(time, station).isoformat()
        if "balance" in meta:
            shot["auto_balance"] = meta["balance"] == 1
        if "exposure" in meta:
            shot["exposure"] = meta["exposure"]
        changed = standing is None or shot != standing.value
        self._batch.add(key, photo, shot if changed else None)
        return changed

    def _station(self, site: str, folder: Path) -> Station:
        if (site, folder) not in self._sites:
            known = self._store.facts.get(STATION, station_key(site))
            station: Station = known.value if known else Station(name=site)
            if path := find_file(folder.parent, SITE_INFO) or find_file(folder, SITE_INFO):
                with self._feedback.one_file():
                    skipped = Skipped(self.imported.shown(path), self._feedback.fail)
                    station = station | (read_site(path, station["name"], skipped) or station)
                    skipped.finish()
            if "utc_offset_h" not in station:
                self._feedback.warn(
                    f"{self.imported.shown(folder)}: no {SITE_INFO} beside it gives the tzoffset of {site}, "
                    "so its times have no zone. Add one and import again"
                )
            note_station(self._store, station)
            self._sites[site, folder] = station
        return self._sites[site, folder]

    def _roi_list(self, path: Path, name: str, station: Station) -> None:
        from firmware.season.regions import draw_region

        skipped, is_new = Skipped(self.imported.shown(path), self._feedback.fail), False
        if "utc_offset_h" not in station:
            raise BadFileError(path, f"its times need the site's tzoffset, from {SITE_INFO}")
        for row in read_roi_list(path, skipped):
            with self._feedback.one_file():
                mask_path = find_file(path.parent, row.mask_file)
                if mask_path is None:
                    raise BadFileError(self.imported.shown(path.parent / row.mask_file), "no such file")
                until = None if row.end.year == datetime.max.year else _zoned(row.end, station)
                mask, since = read_roi_mask(mask_path), _zoned(row.start, station)
                with blaming(self.imported.shown(mask_path), "cannot be a region"):
                    is_new |= draw_region(self._store, station["name"], name, mask, since=since, until=until)
        skipped.finish()
        self.imported.outcome = "region" if is_new else KNOWN
        self.imported.counts["region"] += is_new


def _is_of(shot: Shot, station: Station, time: datetime) -> bool:
    is_then = shot.get("taken", "").startswith(time.isoformat())
    return is_then and station_key(shot["station"]) == station_key(station["name"])


def _zoned(time: datetime, station: Station) -> datetime:
    offset_h = station.get("utc_offset_h")
    return time if offset_h is None else time.replace(tzinfo=timezone(timedelta(hours=offset_h)))
