"""A few frames tinted by class, so that a reader can judge the labels."""

from collections.abc import Sequence
from datetime import datetime

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import class_names
from firmware.drawing import pictures
from firmware.frames.stills import Still, evenly
from firmware.report.embedding import LONGEST_PX, Photo, embedded
from store.records import Shot, content_of

MOST_OVERLAYS = 6


def overlays(analyst: Analyst, frames: Sequence[tuple[Shot, datetime | None]]) -> list[Photo]:
    """Evenly spread, and not picked for their looks."""
    store, photos = analyst.engine.store, []
    if not frames or (learned := analyst.lessons.learned()) is None:
        return []
    classes = list(map(class_names(store).__getitem__, learned.classes))
    for shot, time in evenly(frames, MOST_OVERLAYS):
        with analyst.engine.feedback.one_file():
            still, seen = Still(shot["photo"], time), analyst.sighting(shot)
            image = still.laid(store, size := still.size(store, LONGEST_PX))
            mask = analyst.lessons.label_map(content_of(shot), seen.sight, image, size, guess=False)
            photos.append(embedded(pictures.overlay(image, mask, classes, seen.pose), still.time))
    return photos
