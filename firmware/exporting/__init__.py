"""Results as files that open in people's own tools. docs/exports.md describes each."""

import json
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import lmdb

from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.exporting.folder import Folder, exporting_to
from firmware.exporting.journeys import write_journeys
from firmware.exporting.tables import frame_tables
from firmware.frames.arrivals import Arrivals
from firmware.frames.routes import Routes
from firmware.frames.selecting import EVERYTHING, Frames, Selection
from store.checksum import digest, to_json
from store.mapped import few_pages_mapped
from store.records import PLACE, STATION, station_key
from store.register import Register

LAYOUT = 2  # of the files, so that an export of the last layout is not taken as up to date


@dataclass(frozen=True)
class Extras:
    """What costs a look at each photo, and so is written only if asked for."""

    photos: bool = False
    labels: bool = False
    compare: bool = False
    canopeo: bool = False


class Exported(NamedTuple):
    frames: int
    revision: str
    removed: int  # files of an earlier export
    notes: list[str]  # on the fixed cameras' greenness


def export(analyst: Analyst, folder: Path) -> int:
    """The usual files of every frame, into a folder that is Lookback's own. Returns the number of frames."""
    return bring_up_to_date(analyst, EVERYTHING, folder, Extras(), is_own=True).frames


def bring_up_to_date(
    analyst: Analyst, selection: Selection, path: Path, extras: Extras, is_own: bool = False
) -> Exported:
    """If neither the store nor the folder has changed since a faultless export, no frame is read."""
    engine, store = analyst.engine, analyst.engine.store
    key, stamp = f"exported/{digest(ascii(path.resolve()))}", _stamp(engine, selection, extras)
    failures = engine.feedback.failures
    with few_pages_mapped(store), exporting_to(path, store, engine.feedback, is_own) as folder:
        last = json.loads(store.derived.get(key, stamp) or "null")
        if last and not engine.results.count_pending() and folder.keep_all(last["ledger"]):
            return Exported(last["frames"], last["revision"], 0, last["notes"])
        notes = _write(frames := Frames(analyst, selection), folder, extras)
    if engine.feedback.failures == failures and not engine.results.count_pending():
        last = {"ledger": folder.ledger_sha256(), "frames": len(frames), "revision": frames.revision}
        last["notes"] = notes
        with suppress(OSError, lmdb.Error):  # a full card costs the next export time, and this one nothing
            store.derived.put([(key, stamp, to_json(last))])
    return Exported(len(frames), frames.revision, folder.removed, notes)


def holds_frames(folder: Path) -> bool:
    """Whether an earlier export there has any row below its header."""
    with suppress(OSError), (folder / "frames.csv").open("rb") as file:
        return bool(file.readline() and file.readline())
    return False


def _stamp(engine: Engine, selection: Selection, extras: Extras) -> str:
    """A photo that comes or goes with no new fact, as in a repair, changes its folder's time."""
    store = engine.store
    photos_ns = sorted(each.stat().st_mtime_ns for each in store.folder.glob("photos/*"))
    known = vars(store.facts.index.summary()), engine.results.stamps(), photos_ns
    return digest(version("lookback"), LAYOUT, known, repr(selection), repr(extras))


def _write(frames: Frames, folder: Folder, extras: Extras) -> list[str]:
    routes, arrivals = Routes(frames.store.facts), Arrivals()
    tracks = {}
    if frames.store.facts.count(STATION):
        from firmware.exporting import seasons

        tracks = seasons.tracks_of(frames)
    by_key = {station_key(name): track for name, track in tracks.items()}
    with frame_tables(folder) as add_rows:
        for frame in frames.with_progress("Exporting"):
            if "station" in frame.shot and (track := by_key.get(station_key(frame.shot["station"]))):
                frame.flags = frame.flags or track.flags_of(frame.fact.id)
            add_rows(frame)
            routes.add(frame)
            arrivals.add(frame)
    write_journeys(routes.finished(), arrivals.found, frames.revision, folder)
    notes = seasons.write_seasons(frames, tracks, folder) if tracks else []
    if extras != Extras():
        from firmware.exporting import comparisons, pictures

        if extras.photos:
            pictures.write_photos(frames, folder)
        if extras.labels:
            pictures.write_label_maps(frames, folder)
        if extras.canopeo:
            pictures.write_canopeo(frames, folder)
        if extras.compare:
            comparisons.write_comparisons(frames, folder)
    with folder.text("export.json") as file:
        json.dump(_about(frames), file, indent=2, default=str)
    return notes


def _about(frames: Frames) -> dict[str, object]:
    """It holds no date of its own, so that the same export is the same bytes."""
    selection = frames.selection
    return {
        "revision": frames.revision,
        "engine": frames.analyst.engine.name,
        "frames": len(frames),
        "classes": list(frames.classes.values()),
        "since": selection.since,
        "until": selection.until,
        "place": selection.place and Register(frames.store.facts, PLACE).name(selection.place),
    }
