"""Any camera's folder, such as a trail camera's card, as the frames of one fixed camera."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low

from firmware.feedback import Feedback
from firmware.phenocam.importing import ArchiveImporter, Site
from firmware.season.stations import known_station, note_station
from firmware.teaching.finding import Item, find_items
from store.errors import LookbackError
from store.formats.companions import PHOTO_ENDINGS
from store.formats.folders import FoundPhoto
from store.formats.name_time import time_in_name
from store.formats.phenocam.names import ROI_FOLDER, named_photo
from store.formats.photo import Photo
from store.formats.region_file import is_mask
from store.names import counted, fold
from store.records import Station
from store.store import Store

READ_ENDINGS = (*PHOTO_ENDINGS, ".zip", ".json", ".txt", ".csv", ".tsv", ".meta")
MAX_NAMED = 3  # files in one message


class CameraImporter(ArchiveImporter):
    """Photos that lie as in a PhenoCam archive are read as such, but for the site's name."""

    def __init__(self, store: Store, feedback: Feedback, given: Station) -> None:
        super().__init__(store, feedback)
        self._name = known_station(store, given["name"])["name"]
        self._given = given | {"name": self._name}
        self._met: set[Path] = set()
        self._positions: list[tuple[float, float]] = []
        self._untimed: list[Path] = []
        self._dated_only: list[Path] = []
        self._masks: list[Path] = []
        self._others = Counter[str]()  # by ending

    def finish(self) -> None:
        if self._positions and "position" not in known_station(self._store, self._name):
            note_station(self._store, Station(name=self._name, position=list(median_low(self._positions))))
        warn = self._feedback.warn
        if paths := self._untimed:
            warn(
                f"{counted(len(paths), 'photo')} with no time, in EXIF or beyond doubt in the name: "
                f"{_some(paths)}. They are kept, but give no greenness. "
                "Name them as 2015-01-31_120109.jpg and import again"
            )
        if paths := self._dated_only:
            warn(f"{counted(len(paths), 'photo')} with a date alone, taken as noon: {_some(paths)}")
        if paths := self._masks:
            warn(
                f"{counted(len(paths), 'mask')} not imported: {_some(paths)}. To follow its greenness, run "
                f"`lookback regions draw NAME {paths[0]} --on PHOTO --inside black`, or white, "
                "with the photo that it was drawn on"
            )
        if others := self._others:
            kinds = ", ".join(f"{count} {ending}" for ending, count in others.most_common())
            warn(f"{counted(others.total(), 'file')} passed over, as only JPEG and PNG are read: {kinds}")

    def _find(self, archive: Path | None) -> tuple[list[Item], list[Path]]:
        items, archives = find_items(self._walked, archive, is_camera=True)
        files = {path for folder in self._folders if folder.named is None for path in folder.files}
        for path in sorted(it for it in files if it.suffix.lower() not in READ_ENDINGS):
            if not self._sets_mask_aside(path):
                self._others[path.suffix.lower() or "with no ending"] += 1
        names = (named_photo(it.path) for it in items if isinstance(it, FoundPhoto))
        if len(sites := {it.site for it in names if it and it.site_folder}) > 1:
            raise LookbackError(
                f"these are the photos of several sites: {', '.join(sorted(sites))}. "
                "Import one at a time, or leave out --station"
            )
        return items, archives

    def _sets_mask_aside(self, path: Path) -> bool:
        if (found := is_mask(path)) and path.parent.name.upper() != ROI_FOLDER:
            self._masks.append(self.imported.shown(path))
        return found

    def _frame(self, photo: Photo, path: Path) -> None:
        if path in self._met:  # once as a photo, and again as a lesson with nothing to teach
            return
        if not self._met:
            note_station(self._store, self._given)
        self._met.add(path)
        self._positions += [photo.position] if photo.position else []
        if (named := named_photo(path)) and named.is_infrared:
            self._pass_infrared()
            return
        if named and named.site_folder:
            super()._frame(photo, path)
            return
        by_name = None if photo.taken else time_in_name(path.stem)
        time = by_name.time if by_name else photo.taken
        if time is None and self._sets_mask_aside(path):
            self.imported.outcome = "a mask, so passed over"
            return
        self.imported.count("frame", self._frames.add(photo, path, self._name, time, retime=False))
        if time is None:
            self._untimed.append(self.imported.shown(path))
        elif by_name and not by_name.has_clock:
            self._dated_only.append(self.imported.shown(path))

    def _sites_in(self, folder: Path) -> dict[str, Site]:
        here = {"": Site(known_station(self._store, self._name), is_archived=False)} if self._met else {}
        return super()._sites_in(folder) or here

    def _new_site(self, name: str, folder: Path) -> Site:
        if (own := self._own_site(name, folder)) and fold(own.station["name"]) == fold(self._name):
            return own
        station = self._described(known_station(self._store, self._name), name, folder) | self._given
        note_station(self._store, station)
        return Site(station)


def _some(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
    return ", ".join(map(str, paths[:MAX_NAMED])) + more
