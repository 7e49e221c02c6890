"""A fixed camera's season as a PhenoCam archive."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.phenocam import photos
from firmware.phenocam.figures import VERSION, figures_of, picture_of
from firmware.phenocam.folder import SiteFolder
from firmware.phenocam.rois import RegionRois
from firmware.season import left_out
from firmware.season.left_out import LeftOut
from firmware.season.regions import regions
from firmware.season.shifts import track
from firmware.season.stations import frames_of
from store.checksum import to_json
from store.errors import LookbackError
from store.formats.phenocam.lists import NA
from store.formats.phenocam.names import SET_ASIDE
from store.formats.phenocam.series import MIN_SUN_DEG
from store.formats.table import write_table
from store.names import counted
from store.records import Station
from store.store import Store
from vision.arrays import Image

FRAMES_PER_WRITE = 50


def export(
    analyst: Analyst, station: Station, top: Path, keep_flagged: bool = False
) -> tuple[Counter[str], list[str]]:
    """Counts "frame", "new", "set aside", "measured", "gone" and "region"; and notes on the series."""
    store, feedback, name = analyst.engine.store, analyst.engine.feedback, station["name"]
    if "position" not in station or "utc_offset_h" not in station:
        raise LookbackError(
            f"{name}: an archive needs the camera's position and time zone. Give them with "
            f'`lookback import --station "{name}" --position LAT LON --time-zone ZONE`'
        )
    tracked = track(analyst, name)
    found = list(regions(analyst, name, tracked))
    folder_for = partial(SiteFolder, store, top, name)
    folder = folder_for({region.key: region.name for region in found})
    planned = list(photos.entries(analyst.engine, tracked, station, folder, keep_flagged))
    strangers = photos.clear_the_way(store, folder.path, planned, feedback)
    rois, unused = [RegionRois(folder, region) for region in found], LeftOut()
    counts, unsaved = Counter[str](), list[tuple[str, str, bytes]]()
    for entry in feedback.progress(planned, "Exporting"):
        reasons, by_region = [left_out.UNREADABLE], dict[str, str]()
        with feedback.one_file():
            jpeg, is_wanted = photos.copy(store, entry, strangers), rois and not entry.set_aside_for
            if entry.path.exists():
                counts.update(
                    {"frame": 1, "new": int(bool(jpeg)), "set aside": int(bool(entry.set_aside_for))}
                )
                if is_wanted:
                    by_region, is_new = _measure(store, entry, jpeg, rois, unsaved)
                    counts["measured"] += is_new
            else:
                by_region = {each.region.name: each.keep(entry) for each in rois if is_wanted}
                counts["gone"] += set(by_region.values()) <= {left_out.PRUNED_UNMEASURED}
            reasons = _reasons(entry)
        unused.add(reasons, {region: reason for region, reason in by_region.items() if reason})
        if len(unsaved) == FRAMES_PER_WRITE:
            store.derived.put(unsaved)
            unsaved.clear()
    store.derived.put(unsaved)
    for _ in range(len(frames_of(store, name)) - len(planned)):
        unused.add([left_out.NO_TIME])
    folder = folder_for({key: called for each in rois for key, called in each.names().items()})
    written = {each.region.name: each.write(folder, station) for each in rois}
    counts["region"] = sum(map(bool, written.values()))
    _write_lists(folder, station, [entry for entry in planned if entry.path.exists()])
    if counts["gone"]:
        feedback.warn(f"{counted(counts['gone'], 'frame')} left out: pruned before any export to {top}")
    if not counts["region"]:
        feedback.warn(f"{name}: has no region, so no greenness is exported. Teach a class or draw a region")
    several = (
        f"{region} has {len(ids)} series, of other masks or scenes, which do not compare: {', '.join(ids)}."
        for region, ids in written.items()
        if len(ids) > 1
    )
    return counts, [*unused.sentences(), *several]


def _reasons(entry: photos.Entry) -> list[str]:
    """Why it is in no region's summary."""
    is_low, is_balanced = round(entry.sun_deg, 5) < MIN_SUN_DEG, entry.meta.get("balance") == 1
    return [*entry.set_aside_for, *[left_out.LOW_SUN] * is_low, *[left_out.AUTO_BALANCE] * is_balanced]


def _measure(
    store: Store,
    entry: photos.Entry,
    jpeg: bytes | None,
    rois: Sequence[RegionRois],
    unsaved: list[tuple[str, str, bytes]],
) -> tuple[dict[str, str], bool]:
    """Give each region the frame's row. Returns what each said, and whether any figures were new."""

    @cache
    def image() -> Image:
        data = jpeg or (entry.path.read_bytes() if entry.is_pruned else store.photos.get(entry.photo))
        return picture_of(data, entry.path)

    key, stamp = f"phenocam/{entry.frame_id}", str(VERSION)
    stored = store.derived.get(key, stamp)
    known: dict[str, str]
    (width, height), known = json.loads(stored) if stored else (image().shape[1::-1], {})
    masks = [(each, each.mask_for(entry, (width, height))) for each in rois]
    wanted = {mask.digest: mask.inside for _, mask in masks if mask}
    if new := {mask: inside for mask, inside in wanted.items() if mask not in known}:
        known |= dict(zip(new, figures_of(image(), list(new.values())), strict=True))
    if new or not stored:
        unsaved.append((key, stamp, to_json([[width, height], {mask: known[mask] for mask in wanted}])))
    return {
        each.region.name: each.add(entry, mask, known[mask.digest]) if mask else each.skip(entry)
        for each, mask in masks
    }, bool(new)


def _write_lists(folder: SiteFolder, station: Station, written: list[photos.Entry]) -> None:
    days = [entry.time.date() for entry in written if not entry.set_aside_for]
    span = (days[0], days[-1]) if days else (NA, NA)
    offset = f"{station['utc_offset_h']:g}"
    folder.note_site([*station["position"], station.get("elevation_m", NA), *span, offset, len(days)])
    if (folder.path / SET_ASIDE).exists():
        rows = ((it.path.name, "; ".join(it.set_aside_for)) for it in written if it.set_aside_for)
        write_table(folder.path / SET_ASIDE / "reasons.csv", ["filename", "reasons"], rows)
