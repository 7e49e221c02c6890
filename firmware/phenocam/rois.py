"""A region in an archive. Each of its series is an ROI of its own, as in the network after a new view."""

from functools import cached_property, lru_cache
from pathlib import Path
from re import fullmatch

from firmware.phenocam.folder import SiteFolder
from firmware.phenocam.photos import Entry
from firmware.phenocam.tables import Mask, SeriesTables, table_path
from firmware.season import left_out
from firmware.season.layers import Region, SeriesKey
from store.errors import BadFileError, LookbackError
from store.formats.phenocam import series
from store.formats.phenocam.lists import ROI_ID, read_roi_mask
from store.records import Station
from vision.geometry import Size

LATER = "/Series "  # in the key of a later series. No region's key has a capital
OUR_ENDINGS = r"\d+\.tif|(roi|roistats|[13]day(_transition_dates)?)\.csv"


class RegionRois:
    """Takes the frames oldest first. `add`, `keep` and `skip` return why a frame is in no summary, or ""."""

    def __init__(self, folder: SiteFolder, region: Region) -> None:
        self._folder, self.region = folder, region
        self._tables: dict[SeriesKey, SeriesTables] = {}
        self._mask: Mask | None = None
        self._exported_mask = lru_cache(2)(lambda path: Mask.of(read_roi_mask(path)))

    def mask_for(self, entry: Entry, size: Size) -> Mask | None:
        if (inside := self.region.mask_for(entry.frame_id, size)) is None:
            return None
        if self._mask is None or self._mask.inside is not inside:
            self._mask = Mask.of(inside)
        return self._mask

    def add(self, entry: Entry, mask: Mask, figures: str, key: SeriesKey | None = None) -> str:
        placed = self.region.placed(entry.frame_id)
        key = key or (placed.series if placed else SeriesKey(None, mask.digest))
        for other in self._tables.keys() - {key}:
            self._tables[other].pause(entry)
        self._tables.setdefault(key, SeriesTables()).add(entry, mask, figures)
        return "" if series.is_well_exposed(series.means_in(figures)) else left_out.BAD_EXPOSURE

    def skip(self, entry: Entry) -> str:
        for tables in self._tables.values():
            tables.pause(entry)
        return self.region.why_no_mask(entry.frame_id)

    def keep(self, entry: Entry) -> str:
        """The last export's row, for a frame whose photo is gone. It stays with the mask that it is of."""
        if entry.path.name not in self.exported:
            return left_out.PRUNED_UNMEASURED
        path, figures = self.exported[entry.path.name]
        try:
            then = self._exported_mask(path)
        except BadFileError as error:  # to go on would replace the only copy of these rows
            raise LookbackError(
                f"{error}. The rows of pruned frames are of this mask: put it back, or export to a new folder"
            ) from error
        placed = self.region.placed(entry.frame_id)
        now = self.mask_for(entry, then.inside.shape[::-1])
        if now and now.digest == then.digest:
            return self.add(entry, now, figures)
        return self.add(entry, then, figures, SeriesKey(placed and placed.series.scene, then.digest))

    @cached_property
    def exported(self) -> dict[str, tuple[Path, str]]:
        """The mask's file and the figures of each row of the last export, by the photo's name."""
        found: dict[str, tuple[Path, str]] = {}
        for roi_id in self._roi_ids(self._folder).values():
            if (path := table_path(self._folder, roi_id, "roistats.csv")).exists():
                rows = series.figures_by_filename(path.read_text("utf-8", "replace"))
                masks = {
                    index: table_path(self._folder, roi_id, f"{index:0>2}.tif") for index, _ in rows.values()
                }
                found |= {name: (masks[index], figures) for name, (index, figures) in rows.items()}
        return found

    def names(self) -> dict[str, str]:
        """What each series would like to be called, by its key. DB_1000 goes on as DB_2000."""
        key, name = self.region.key, self.region.name
        names = {key: name} if self._tables else {}
        for later in range(1, len(self._tables)):
            numbered = fullmatch(ROI_ID, name) and f"{name[:-4]}{int(name[-4:]) + 1000 * later}"
            names[f"{key}{LATER}{later + 1}"] = numbered or name
        return names

    def write(self, folder: SiteFolder, station: Station) -> list[str]:
        """Returns each series' ROI id and first day. `folder` has an id for each of `names`."""
        unused, written = self._roi_ids(folder), []
        for key, tables in zip(self.names(), self._tables.values(), strict=True):
            since = f" (from {tables.first})" if key != self.region.key else ""
            tables.write(folder, roi_id := unused.pop(key), station, self.region.name + since)
            written.append(f"{roi_id} from {tables.first}")
        # Two series may have become one, and these rows would then stand twice.
        for roi_id in unused.values() if self._tables else ():
            pattern = table_path(folder, roi_id, "*")
            for path in list(pattern.parent.glob(pattern.name)):
                if fullmatch(OUR_ENDINGS, path.name.removeprefix(pattern.name[:-1])):
                    path.unlink()
        return written

    def _roi_ids(self, folder: SiteFolder) -> dict[str, str]:
        return {key: it for key, it in folder.roi_ids.items() if key.partition(LATER)[0] == self.region.key}
