"""Regions by class, from a few reference frames, so that browning leaves stay in "tree"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cache

import cv2
import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import class_names
from firmware.analysis.results import LABELS
from firmware.frames.shots import image_of
from firmware.frames.timekeeping import time_of
from firmware.season.layers import Layer
from firmware.season.stencils import mask_id, moved, to_png
from firmware.season.timeline import Entry, Timeline
from store.checksum import digest
from store.needs import is_pruned
from store.records import CLASS, FREEZE, LESSON, content_of, station_key
from store.register import Roll
from vision.arrays import UNKNOWN, Array, Mask

VERSION = 2
REFERENCE_DAYS = 5
MIN_SCENE_DAYS = 15
NEAR = timedelta(days=7)
MASK_WIDTH = 640
SHAVED_PX = 3  # more than a view's error and the sway of a branch
MIN_SHARE = 0.001  # of the picture


def references(timeline: Timeline) -> dict[str, list[Entry]]:
    """For each class's id, the frames that its region comes from."""
    store = timeline.store
    classes = class_names(store)
    if chosen := store.facts.get(FREEZE, station_key(timeline.station["name"])):
        entries = [each for each in map(timeline.keyed, chosen.value) if each and _has_photo(timeline, each)]
        if entries:
            return dict.fromkeys(classes, entries)
    days: dict[str | None, dict[date, list[Entry]]] = defaultdict(lambda: defaultdict(list))  # by scene
    for entry in timeline if classes else ():
        days[timeline.scene_of(entry)][entry.time.date()].append(entry)

    @cache
    def middle(scene: str | None, day: date) -> Entry | None:
        """The middle one of a day's clear frames has the highest sun, wherever the camera is."""
        clear = [each for each in days[scene][day] if timeline.is_clear(each)]
        return clear[len(clear) // 2] if clear else None

    @cache
    def around(scene: str | None, taught: Entry | None) -> list[Entry]:
        found = [taught] if taught and _has_photo(timeline, taught) and timeline.is_clear(taught) else []
        order = sorted(days[scene])
        if taught:  # earlier days first, as frames still to come must change nothing
            day = taught.time.date()
            order.sort(key=lambda each: (abs(each - day) > NEAR, each > day, abs(each - day)))
        for entry in filter(None, (middle(scene, each) for each in order)):
            if len(found) == REFERENCE_DAYS or (
                found and abs(entry.time.date() - found[0].time.date()) > NEAR
            ):
                break
            if entry not in found and _has_photo(timeline, entry):
                found.append(entry)
        return found

    first, main = _first_taught(timeline) if days else {}, timeline.track.main_scene(timeline.by_id)
    return {
        each: [
            entry
            for scene in list(days)
            if scene == main or len(days[scene]) >= MIN_SCENE_DAYS or (each, scene) in first
            for entry in around(scene, first.get((each, scene)))
        ]
        for each in classes
    }


def _has_photo(timeline: Timeline, entry: Entry) -> bool:
    facts = timeline.store.facts
    return not is_pruned(facts, facts.index.fact(entry.id))


def _first_taught(timeline: Timeline) -> dict[tuple[str, str | None], Entry]:
    """For each class and scene, the frame nearest in time to its first lesson there."""
    facts, entries = timeline.store.facts, list(timeline)
    roll, first = Roll(facts, CLASS), dict[tuple[str, str | None], Entry]()
    for lesson in facts.all(LESSON):
        entry = timeline.keyed(lesson.key)
        if entry is None and (time := time_of(facts, lesson.value["shot"])):
            clock = timeline.clock(time)
            if entries[0].clock <= clock <= entries[-1].clock + NEAR:
                entry = min(entries, key=lambda each: abs(each.clock - clock))
        for each in filter(None, map(roll.current, lesson.value["classes"])):
            if entry and entry.clock <= first.get(key := (each, timeline.scene_of(entry)), entry).clock:
                first[key] = entry
    return first


class Freezer:
    def __init__(self, analyst: Analyst, timeline: Timeline) -> None:
        self._analyst, self._timeline, self._store = analyst, timeline, timeline.store
        self._labels: dict[str, Mask | None] = {}

    def layers(self, class_id: str, entries: Sequence[Entry]) -> Iterator[Layer]:
        """One for each set of the frames whose views are linked."""
        while entries:
            view = entries[0].view
            moves = [(each, self._timeline.move(each.view, view)) for each in entries]
            linked = [(each.id, move) for each, move in moves if move is not None]
            if png := self._cached(class_id, view, linked):
                # Another processor makes a few pixels differently from the same lessons and frames.
                source = self._analyst.engine.results.stamps()[LABELS], class_id, [each for each, _ in linked]
                yield Layer(png, view, (mask_id(png), digest(VERSION, *source)))
            entries = [each for each, move in moves if move is None]

    def _cached(self, class_id: str, view: int, linked: list[tuple[str, Array]]) -> bytes:
        engine = self._analyst.engine
        key = f"regions/{digest(engine.name, station_key(self._timeline.station['name']), class_id, view)}"
        frames = [(each, move.round(6).tolist()) for each, move in linked]
        stamp = digest(VERSION, engine.results.stamps()[LABELS], frames)
        if (png := self._store.derived.get(key, stamp)) is None:
            failures = engine.feedback.failures
            png = self._agreed(class_id, linked)
            if failures == engine.feedback.failures and all(
                each is not None for each in self._labels.values()
            ):
                self._store.derived.put([(key, stamp, png)])
        return png

    def _agreed(self, class_id: str, linked: list[tuple[str, Array]]) -> bytes:
        """Where most frames show the class, less its edge. Empty if that is too little."""
        learned = self._analyst.lessons.learned()
        if learned is None or class_id not in learned.classes:
            return b""
        maps = [(each, labels, move) for each, move in linked if (labels := self._labelled(each)) is not None]
        if not maps:
            return b""
        (height, width), facts = maps[0][1].shape, self._store.facts
        number, size = learned.classes.index(class_id), (width, height)
        votes = np.zeros((height, width), np.uint16)
        for _, labels, move in maps:
            votes += moved(labels == number, move, size)
        agreed = votes > len(maps) / 2
        for frame_id, _, move in maps:  # what a person annotated is never outvoted
            if lesson := facts.get(LESSON, content_of(facts.index.fact(frame_id).value)):
                truth = self._analyst.lessons.truth(lesson.value)
                agreed = agreed & ~moved(truth != UNKNOWN, move, size) | moved(truth == number, move, size)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SHAVED_PX + 1,) * 2)
        mask = cv2.erode(agreed.astype(np.uint8), disc) > 0
        return to_png(mask) if mask.mean() >= MIN_SHARE else b""

    def _labelled(self, frame_id: str) -> Mask | None:
        if frame_id not in self._labels:
            self._labels[frame_id] = None
            with self._analyst.engine.feedback.one_file():
                shot = self._store.facts.index.fact(frame_id).value
                image = image_of(self._store, shot, MASK_WIDTH * MASK_WIDTH * 3 // 4)
                size = MASK_WIDTH, max(1, round(MASK_WIDTH * image.shape[0] / image.shape[1]))
                sight = self._analyst.sighting(shot).sight
                self._labels[frame_id] = self._analyst.lessons.label_map(
                    content_of(shot), sight, image, size, guess=False
                )
        return self._labels[frame_id]
