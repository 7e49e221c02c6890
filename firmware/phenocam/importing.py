"""An archive's photos become a fixed camera's frames, and its ROI lists become regions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

from firmware.feedback import Feedback
from firmware.phenocam.folder import own_export
from firmware.season.stations import known_station, note_station
from firmware.teaching.importer import Importer
from firmware.teaching.receipts import KNOWN
from firmware.teaching.station_frames import StationFrames
from store.errors import BadFileError
from store.formats.files import blaming, find_file
from store.formats.phenocam.lists import SITE_INFO, RoiRow, read_roi_list, read_roi_mask, read_site
from store.formats.phenocam.names import ROI_FOLDER, NamedPhoto, named_photo
from store.formats.phenocam.roi_folder import region_names, roi_lists, site_of_list
from store.formats.photo import Photo
from store.formats.table import Skipped
from store.formats.walk import Folder
from store.names import counted
from store.records import Station
from store.store import Store


@dataclass
class Site:
    station: Station
    own_regions: set[str] | None = None  # their ROI ids, if this store exported it
    is_archived: bool = True  # so its times are standard time, at the offset that site_info.csv gives

    def zoned(self, time: datetime) -> datetime:
        offset_h = self.station.get("utc_offset_h") if self.is_archived else None
        return time if offset_h is None else time.replace(tzinfo=timezone(timedelta(hours=offset_h)))


class ArchiveImporter(Importer):
    """Knows an archive's photos by their names and folders; with `by_name`, by their names alone."""

    def __init__(
        self, store: Store, feedback: Feedback, confirmed: bool = False, by_name: bool = False
    ) -> None:
        super().__init__(store, feedback, confirmed)
        self._by_name, self._frames = by_name, StationFrames(store, self._batch)
        self._sites: dict[Path, dict[str, Site]] = {}  # by folder, and by the name that their photos bear

    @property
    def has_met_a_site(self) -> bool:
        return bool(self._sites)

    def take(self, paths: Iterable[Path], archive: Path | None = None) -> list[Path]:
        self._sites = {}
        archives = super().take(paths, archive)
        self._frames.warn_of_shared(self._feedback)
        folders = {it.path.absolute() for it in self._folders if _is_roi_folder(it)}
        for folder in self._sites:
            with self._feedback.one_file(), blaming(folder):
                if rois := find_file(folder, ROI_FOLDER) or find_file(folder, ROI_FOLDER.lower()):
                    folders.add(rois)
        for rois in sorted({it.resolve(): it for it in sorted(folders)}.values()):
            with self._feedback.one_file():
                self._roi_folder(rois, self._sites_in(rois.parent))
        return archives

    def _frame(self, photo: Photo, path: Path) -> None:
        named = named_photo(path)
        if self._confirmed or not named or not (named.site_folder or self._by_name):
            super()._frame(photo, path)
        elif named.is_infrared:
            self._pass_infrared()
        else:
            time, site = named.time(path), self._site(named, path)
            is_own = site.own_regions is not None and self._frames.had(photo)
            name, time = site.station["name"], site.zoned(time)
            self.imported.count("frame", not is_own and self._frames.add(photo, path, name, time, True))

    def _pass_infrared(self) -> None:
        self.imported.counts["infrared"] += 1
        self.imported.outcome = "infrared, so passed over"

    def _sites_in(self, folder: Path) -> dict[str, Site]:
        return self._sites.get(folder, {})

    def _site(self, named: NamedPhoto, path: Path) -> Site:
        folder = named.site_folder or path.absolute().parent
        sites = self._sites.setdefault(folder, {})
        if named.site not in sites:
            sites[named.site] = self._new_site(named.site, folder)
        return sites[named.site]

    def _new_site(self, name: str, folder: Path) -> Site:
        if own := self._own_site(name, folder):
            return own
        station = self._described(known_station(self._store, name), name, folder)
        if "utc_offset_h" not in station:
            self._feedback.warn(
                f"{self.imported.shown(folder)}: no {SITE_INFO} beside it gives the tzoffset of {name}, "
                "so its times have no zone. Add one and import again"
            )
        note_station(self._store, station)
        return Site(station)

    def _own_site(self, name: str, folder: Path) -> Site | None:
        with self._feedback.one_file():
            if own := own_export(self._store, folder.parent, name):
                return Site(*own)
        return None

    def _described(self, station: Station, name: str, folder: Path) -> Station:
        """With what site_info.csv says of the site of this name."""
        if path := find_file(folder.parent, SITE_INFO) or find_file(folder, SITE_INFO):
            with self._feedback.one_file():
                skipped = Skipped(self.imported.shown(path), self._feedback.fail)
                told = read_site(path, name, skipped) or station
                skipped.finish()
                return station | told | {"name": station["name"]}
        return station

    def _roi_folder(self, folder: Path, sites: dict[str, Site]) -> None:
        lists: dict[str, dict[Path, list[RoiRow]]] = {}
        for path, unfit in roi_lists(folder):
            with self.imported.one_item([path]):
                skipped = Skipped(self.imported.shown(path), self._feedback.fail)
                rows = list(read_roi_list(path, skipped)) if sites and not unfit else []
                skipped.finish()
                if rows and (name := site_of_list(path, rows, sites)) is not None:
                    lists.setdefault(name, {})[path] = rows
                    continue
                self.imported.outcome = f"is not used: {unfit or _why_unused(sites, rows)}"
                self._feedback.warn(f"{self.imported.shown(path)}: {self.imported.outcome}")
        for name, rows_of in lists.items():
            site, names = sites[name], region_names(rows_of, name)
            if own := [path for path in rows_of if names[path] in (site.own_regions or ())]:
                self._feedback.warn(
                    f"{self.imported.shown(folder)}: this store exported {counted(len(own), 'ROI list')} "
                    f'of "{site.station["name"]}" here, so its regions stay as they are'
                )
            for path, rows in rows_of.items():
                with self.imported.one_item([path]):
                    if path not in own:
                        self._region(path, rows, names[path], site)

    def _region(self, path: Path, rows: list[RoiRow], name: str, site: Site) -> None:
        from firmware.season.regions import draw_region

        station, is_new = site.station["name"], False
        if site.is_archived and "utc_offset_h" not in site.station:
            raise BadFileError(path, f"its times need the site's tzoffset, from {SITE_INFO}")
        for row in rows:
            with self._feedback.one_file():
                mask_path = find_file(path.parent, row.mask_file)
                if mask_path is None:
                    raise BadFileError(self.imported.shown(path.parent / row.mask_file), "no such file")
                until = None if row.end.year == datetime.max.year else site.zoned(row.end)
                mask, since = read_roi_mask(mask_path), site.zoned(row.start)
                with blaming(self.imported.shown(mask_path), "cannot be a region"):
                    is_new |= draw_region(self._store, station, name, mask, since=since, until=until)
        self.imported.outcome = "region" if is_new else KNOWN
        self.imported.counts["region"] += is_new


def _is_roi_folder(folder: Folder) -> bool:
    return folder.named is None and folder.path.name.upper() == ROI_FOLDER


def _why_unused(sites: dict[str, Site], rows: list[RoiRow]) -> str:
    if not sites:
        return "no photos of a fixed camera came with it. Import them together, with --station NAME"
    if not rows:
        return "it has no row that can be read"
    return f"neither its name nor its sample_image says that it is for {' or '.join(sites)}"
