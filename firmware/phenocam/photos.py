"""Each frame's place in an archive, and the copying of photos there."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.frames.selecting import when
from firmware.frames.timekeeping import mended
from firmware.phenocam.figures import apparent_sun_deg
from firmware.phenocam.folder import SiteFolder, put
from firmware.season.left_out import DOUBTFUL_TIME
from firmware.season.shifts import Track
from firmware.season.stations import frames_of
from store.disk import make_folder, write_whole
from store.errors import BadFileError
from store.formats.phenocam.names import SET_ASIDE, meta_text, photo_path
from store.formats.phenocam.series import MIN_SUN_DEG
from store.names import counted
from store.needs import is_pruned
from store.records import Station
from store.store import Store


class Entry(NamedTuple):
    frame_id: str
    photo: str
    is_pruned: bool
    time: datetime  # local standard
    path: Path
    sun_deg: float
    meta: dict[str, int]
    set_aside_for: list[str]


def entries(
    engine: Engine, track: Track, station: Station, folder: SiteFolder, keep_flagged: bool
) -> Iterator[Entry]:
    """Oldest first."""
    store, offset = engine.store, timedelta(hours=station["utc_offset_h"])
    named = Counter[Path]()
    for frame in map(store.facts.index.fact, frames_of(store, station["name"])):
        shot = frame.value
        if (time := when(store, frame)) is None:
            engine.feedback.warn(f"{shot['source']}: has no time, so is left out")
            continue
        time = (time.astimezone(UTC) + offset if time.tzinfo else time).replace(tzinfo=None, microsecond=0)
        sun_deg = apparent_sun_deg(station["position"], time - offset)
        # With a low sun, PhenoCam's own rule keeps a frame out of the summaries.
        reasons = [] if keep_flagged or round(sun_deg, 5) < MIN_SUN_DEG else [*track.flags_of(frame.id)]
        if "moment" in shot and not mended(store.facts, shot["moment"])["trusted"]:
            reasons.append(DOUBTFUL_TIME)
        path = folder.path / photo_path(folder.site, time)
        if not reasons and named[path]:
            reasons = ["same second"]
        path = folder.path / SET_ASIDE / path.name if reasons else path
        named[path] += 1
        path = path.with_stem(f"{path.stem}-{named[path]}") if named[path] > 1 else path
        meta = {"exposure": shot["exposure"]} if isinstance(shot.get("exposure"), int) else {}
        meta |= {"balance": int(shot["auto_balance"])} if "auto_balance" in shot else {}
        yield Entry(
            frame.id, shot["photo"], is_pruned(store.facts, frame), time, path, sun_deg, meta, reasons
        )


def clear_the_way(store: Store, folder: Path, planned: list[Entry], feedback: Feedback) -> set[Path]:
    """Take photos from where a mended clock or a new flag no longer puts them. Returns those of others."""
    by_path, by_photo = {it.path: it for it in planned}, {it.photo: it for it in planned}
    strangers = set()
    for path in [*folder.glob("[0-9]*/[0-9]*/*.jpg"), *folder.glob(f"{SET_ASIDE}/*.jpg")]:
        meant = by_path.get(path)
        if meant and _size(store.photos.path(meant.photo)) == _size(path):
            continue
        photo = hashlib.sha256(path.read_bytes()).hexdigest()
        if meant and meant.photo == photo:
            continue
        if (entry := by_photo.get(photo)) and store.photos.path(photo).exists():
            store.photos.get(photo)  # never remove the only good copy
            path.unlink()
        elif entry and not entry.path.exists():
            make_folder(entry.path.parent)
            path.rename(entry.path)
        else:
            strangers.add(path)
            continue
        path.with_suffix(".meta").unlink(missing_ok=True)
    if strangers:
        feedback.warn(
            f"{folder}: holds {counted(len(strangers), 'photo')} of no frame here, such as "
            f"{min(strangers).name}. They are kept, and are in no table"
        )
    return strangers


def copy(store: Store, entry: Entry, strangers: set[Path]) -> bytes | None:
    """The photo, if it had to be written."""
    if entry.path in strangers:
        raise BadFileError(entry.path, "is not this frame's photo; move it away and export again")
    jpeg = None if entry.is_pruned or entry.path.exists() else store.photos.get(entry.photo)
    if entry.meta and (jpeg or entry.path.exists()):  # first, as a photo without it would count in a summary
        put(entry.path.with_suffix(".meta"), meta_text(entry.meta).encode())
    if jpeg:
        write_whole(entry.path, jpeg)
    return jpeg


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.exists() else None
