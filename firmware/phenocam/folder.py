"""A folder that exports go to. Nothing in it is replaced that an export did not write."""

import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from re import fullmatch

from store.disk import write_whole
from store.errors import BadFileError
from store.formats.files import blaming, find_file, read_json
from store.formats.phenocam.lists import ROI_ID, SITE_COLUMNS, SITE_INFO
from store.formats.phenocam.names import site_name
from store.names import fold
from store.records import CLASS, REGION, STATION, Station, station_key
from store.store import Store

MARKER = ".lookback-phenocam.json"
OTHER_VEGETATION = "XX"


def put(path: Path, data: bytes) -> None:
    """An unchanged file keeps its date, so that a backup need not copy it again."""
    if not path.exists() or path.read_bytes() != data:
        write_whole(path, data)


def own_export(store: Store, top: Path, site: str) -> tuple[Station, set[str]] | None:
    """If this store exported that site: its station, and the ROI ids of regions that the store has or had."""
    if (marker := find_file(top, MARKER)) is None:
        return None
    index = store.facts.index
    with blaming(marker, "is damaged"):
        sites = read_json(marker)
        key = next((key for key, it in sites.items() if fold(it["site"]) == fold(site)), None)
        station = store.facts.get(STATION, key) if key else None
        # Earlier releases wrote no id, so there the station's name has to do.
        if station is None or not index.find(sites[key].get("station_fact", station.id)):
            return None
        drawn = (it.value for it in index.said(REGION) if it.value)
        had = [f"drawn/{fold(it['name'])}/" for it in drawn if station_key(it["station"]) == key]
        had += [f"class/{it.key}/" for it in index.said(CLASS)]
        regions = sites[key]["regions"].items()
        return station.value, {roi_id for region, roi_id in regions if f"{region}/".startswith(tuple(had))}


class SiteFolder:
    """A station's. Its name and its regions' numbers stay the same from one export to the next."""

    def __init__(self, store: Store, top: Path, station: str, regions: Mapping[str, str]) -> None:
        """`regions` has their names by their keys."""
        self._top, marker = top, top / MARKER
        with blaming(marker, "is damaged"):
            sites = read_json(marker) if marker.exists() else {}
            taken = {fold(each["site"]) for each in sites.values()}
            plain = site_name(station)
            free = next(it for n in count(1) if fold(it := f"{plain}-{n}" if n > 1 else plain) not in taken)
            is_new = station_key(station) not in sites
            entry = sites.setdefault(station_key(station), {"site": free, "regions": {}})
            self.site = site_name(entry["site"])
            self.roi_ids = {name: str(it) for name, it in entry["regions"].items() if fullmatch(ROI_ID, it)}
        self.path = top / self.site
        if (is_new and self.path.exists()) or (not marker.exists() and (top / SITE_INFO).exists()):
            raise BadFileError(top, "holds an archive that Lookback did not export; choose another folder")
        for key in sorted(regions, key=lambda it: (not fullmatch(ROI_ID, regions[it]), regions[it])):
            used, name = set(map(fold, self.roi_ids.values())), regions[key]
            numbered = (it for n in count(1000) if fold(it := f"{OTHER_VEGETATION}_{n}") not in used)
            is_usable = fullmatch(ROI_ID, name) and fold(name) not in used
            self.roi_ids.setdefault(key, name if is_usable else next(numbered))
        entry["regions"] = self.roi_ids
        # No other store has this fact, unless it is a copy of this one or has merged it.
        entry["station_fact"] = store.facts.index.history(STATION, station_key(station))[0].id
        put(marker, json.dumps(sites, indent=1).encode())

    def note_site(self, cells: Iterable[object]) -> None:
        """Its row of site_info.csv, from `lat` on. Other sites keep theirs."""
        path = self._top / SITE_INFO
        old = path.read_text("utf-8-sig", "replace").splitlines()[1:] if path.exists() else []
        rows = [line for line in old if line and not line.startswith(f"{self.site},")]
        rows.append(",".join(map(str, [self.site, *cells])))
        put(path, "\n".join([",".join(SITE_COLUMNS), *sorted(rows), ""]).encode())
