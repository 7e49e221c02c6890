"""A few frames tinted by class, so that a reader can judge the labels."""

from collections.abc import Sequence

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import class_names
from firmware.drawing import pictures
from firmware.frames.stills import Still, evenly
from firmware.report.embedding import LONGEST_PX, Photo, embedded
from store.records import FRAME, content_of

MOST_OVERLAYS = 6
MOST_KEPT = 256


class Sample:
    """Evenly spaced frames, out of however many are to come."""

    def __init__(self) -> None:
        self.kept: list[tuple[str, Still]] = []
        self._seen, self._stride = 0, 1

    def add(self, key: str, still: Still) -> None:
        if self._seen % self._stride == 0:
            self.kept.append((key, still))
        self._seen += 1
        if len(self.kept) > MOST_KEPT:
            self.kept, self._stride = self.kept[::2], self._stride * 2


def overlays(analyst: Analyst, frames: Sequence[tuple[str, Still]]) -> list[Photo]:
    """Evenly spread, and not picked for their looks. Each of `frames` has its key."""
    store, photos = analyst.engine.store, []
    if not frames or (learned := analyst.lessons.learned()) is None:
        return []
    classes = list(map(class_names(store).__getitem__, learned.classes))
    for key, still in evenly(frames, MOST_OVERLAYS):
        with analyst.engine.feedback.one_file():
            if frame := store.facts.get(FRAME, key):
                seen, size = analyst.sighting(frame.value), still.size(store, LONGEST_PX)
                image = still.laid(store, size)
                mask = analyst.lessons.label_map(
                    content_of(frame.value), seen.sight, image, size, guess=False
                )
                photos.append(embedded(pictures.overlay(image, mask, classes, seen.pose), still.time))
    return photos
