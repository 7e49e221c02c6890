"""A fixed camera's season as a PhenoCam archive."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.phenocam import photos
from firmware.phenocam.figures import VERSION, figures_of, picture_of
from firmware.phenocam.folder import SiteFolder
from firmware.phenocam.tables import RegionTables
from firmware.season.layers import Region
from firmware.season.regions import regions
from firmware.season.shifts import track
from store.checksum import to_json
from store.errors import LookbackError
from store.formats.phenocam.lists import NA
from store.formats.phenocam.names import SET_ASIDE
from store.formats.table import write_table
from store.names import counted
from store.records import Station
from store.store import Store
from vision.arrays import Image

FRAMES_PER_WRITE = 50


def export(analyst: Analyst, station: Station, top: Path, keep_flagged: bool = False) -> Counter[str]:
    """Counts "frame", "new", "set aside", "measured", "gone" and "region"."""
    store, feedback, name = analyst.engine.store, analyst.engine.feedback, station["name"]
    if "position" not in station or "utc_offset_h" not in station:
        raise LookbackError(
            f"{name}: an archive needs the camera's position and time zone. Give them with "
            f'`lookback import --station "{name}" --position LAT LON --time-zone ZONE`'
        )
    tracked = track(analyst, name)
    found = list(regions(analyst, name, tracked))
    folder = SiteFolder(store, top, name, {region.key: region.name for region in found})
    planned = list(photos.entries(analyst.engine, tracked, station, folder, keep_flagged))
    strangers = photos.clear_the_way(store, folder.path, planned, feedback)
    tables = [(region, RegionTables(folder, station, region)) for region in found]
    counts, unsaved = Counter[str](), list[tuple[str, str, bytes]]()
    for entry in feedback.progress(planned, "Exporting"):
        with feedback.one_file():
            jpeg = photos.copy(store, entry, strangers)
            if not entry.path.exists():
                kept = [
                    each for _, each in tables if entry.path.name in each.earlier and not entry.set_aside_for
                ]
                for each in kept:
                    each.keep(entry, each.earlier[entry.path.name])
                counts["gone"] += not kept
                continue
            counts.update(
                {"frame": 1, "new": int(jpeg is not None), "set aside": int(bool(entry.set_aside_for))}
            )
            if tables and not entry.set_aside_for:
                counts["measured"] += _measure(store, entry, jpeg, tables, unsaved)
        if len(unsaved) == FRAMES_PER_WRITE:
            store.derived.put(unsaved)
            unsaved.clear()
    store.derived.put(unsaved)
    counts["region"] = sum(each.write() for _, each in tables)
    _write_lists(folder, station, [entry for entry in planned if entry.path.exists()])
    if counts["gone"]:
        feedback.warn(f"{counted(counts['gone'], 'frame')} left out: pruned before any export to {top}")
    if not counts["region"]:
        feedback.warn(f"{name}: has no region, so no greenness is exported. Teach a class or draw a region")
    return counts


def _measure(
    store: Store,
    entry: photos.Entry,
    jpeg: bytes | None,
    tables: Sequence[tuple[Region, RegionTables]],
    unsaved: list[tuple[str, str, bytes]],
) -> bool:
    """Give each region the frame's row. False if the store still had all its figures."""

    @cache
    def image() -> Image:
        data = jpeg or (entry.path.read_bytes() if entry.is_pruned else store.photos.get(entry.photo))
        return picture_of(data, entry.path)

    key, stamp = f"phenocam/{entry.frame_id}", str(VERSION)
    stored = store.derived.get(key, stamp)
    known: dict[str, str]
    (width, height), known = json.loads(stored) if stored else (image().shape[1::-1], {})
    masks = [(each, region.mask_for(entry.frame_id, (width, height))) for region, each in tables]
    wanted = {each.digest_of(inside): inside for each, inside in masks if inside is not None}
    if new := {mask: inside for mask, inside in wanted.items() if mask not in known}:
        known |= dict(zip(new, figures_of(image(), list(new.values())), strict=True))
    if new or not stored:
        unsaved.append((key, stamp, to_json([[width, height], {mask: known[mask] for mask in wanted}])))
    for each, inside in masks:
        if inside is None:
            each.pause(entry)
        else:
            each.add(entry, inside, known[each.digest_of(inside)])
    return bool(new)


def _write_lists(folder: SiteFolder, station: Station, written: list[photos.Entry]) -> None:
    days = [entry.time.date() for entry in written if not entry.set_aside_for]
    span = (days[0], days[-1]) if days else (NA, NA)
    offset = f"{station['utc_offset_h']:g}"
    folder.note_site([*station["position"], station.get("elevation_m", NA), *span, offset, len(days)])
    if (folder.path / SET_ASIDE).exists():
        rows = ((it.path.name, "; ".join(it.set_aside_for)) for it in written if it.set_aside_for)
        write_table(folder.path / SET_ASIDE / "reasons.csv", ["filename", "reasons"], rows)
