"""Results as files that open in people's own tools. docs/exports.md describes each."""

import json
from dataclasses import dataclass
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.exporting.folder import Folder, exporting_to
from firmware.exporting.journeys import write_journeys
from firmware.exporting.tables import write_comparisons, write_frames
from firmware.frames.selecting import Frames
from store.records import PLACE, STATION
from store.register import Register


@dataclass(frozen=True)
class Extras:
    """What costs a look at each photo, and so is written only if asked for."""

    photos: bool = False
    labels: bool = False
    compare: bool = False
    canopeo: bool = False


def export(analyst: Analyst, folder: Path) -> int:
    """The usual files of every frame, into a folder that is Lookback's own. Returns the number of frames."""
    frames = Frames(analyst)
    write_export(frames, folder, Extras(), is_own=True)
    return len(frames)


def write_export(frames: Frames, path: Path, extras: Extras, is_own: bool = False) -> Folder:
    with exporting_to(path, frames.store, frames.analyst.engine.feedback, is_own) as folder:
        seen = write_frames(frames, folder)
        write_journeys(seen.journeys, frames.revision, folder, seen.doubtful_visits)
        if frames.store.facts.count(STATION):
            from firmware.exporting.seasons import write_seasons

            write_seasons(frames, folder)
        if extras != Extras():
            from firmware.exporting import pictures

            if extras.photos:
                pictures.write_photos(frames, folder)
            if extras.labels:
                pictures.write_label_maps(frames, folder)
            if extras.canopeo:
                pictures.write_canopeo(frames, folder)
            if extras.compare:
                write_comparisons(frames, folder)
        with folder.text("export.json") as file:
            json.dump(_about(frames), file, indent=2, default=str)
    return folder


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
