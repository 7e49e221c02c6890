"""The visits to each view, laid on its first photo and compared over the area that they all show."""

import base64
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from firmware.analysis.results import LABELS, PLACE
from firmware.frames.frame import UNKNOWN_CLASS, Frame
from firmware.frames.selecting import Frames
from firmware.frames.shots import image_of, pose_of
from firmware.frames.timekeeping import Times
from firmware.places.visiting import likeliest_view, views_of
from store.fact import Fact
from store.names import fold
from store.records import Shot, content_of
from vision.arrays import Array, shares_of
from vision.flow import moved, pixel_grid
from vision.registration import TRACKING_PIXELS, Photo, register
from vision.versions import REGISTRATION_VERSION

GRID = 120, 160  # rows and columns of the points of the first photo at which visits are compared
LEAST_OVERLAP = 0.5  # of one visit with the first photo
LEAST_COMMON = 0.25  # a visit that would leave the others less of the first photo is left out
# Matches in a small part of the view, and not in its foreground, are a skyline seen from somewhere else.
# Either is enough: a step aside loses the foreground, and a view that is mostly sky has little spread.
LEAST_SPREAD, LEAST_FOREGROUND = 0.5, 0.3
SAME_SEASON = 0.85  # with less likeness, the foreground may only have changed
NOT_ALIGNED = "could not be aligned with the first photo"
TOO_LITTLE = "shows too little of the first photo"
NO_PHOTO = "its photo is gone"


@dataclass(frozen=True, eq=False)
class Visit:
    frame: Frame
    to_first: Array | None  # (3, 3), a homography in shares of width and height; None if not aligned
    shares: dict[str, float] | None  # of the common area, by class name, with "unknown"
    left_out: str  # why it has no shares


@dataclass(frozen=True, eq=False)
class Comparison:
    place: str  # its name
    view: str
    first: Shot  # the view's first photo, which need not be a frame
    first_time: tuple[datetime | None, bool]  # and whether it is doubtful
    first_shares: dict[str, float] | None
    common: Array  # GRID: the points of the first photo that each visit with shares shows
    visits: list[Visit]  # oldest first

    @property
    def common_area(self) -> float:
        """As a share of the first photo."""
        return float(self.common.mean())


def compared_visits(frames: Frames) -> Iterator[Comparison]:
    """For each place and view that has a visit, in the order of their names."""
    visited: dict[str, list[Frame]] = {}
    for frame in frames.visits():
        if frame.placed:
            visited.setdefault(frame.placed.place, []).append(frame)
    for place, visits in sorted(visited.items(), key=lambda item: fold(item[1][0].place or "")):
        views = {fold(name): facts[0] for name, facts in views_of(frames.store, place).items()}
        names = [_view_of(frames, frame, place, views) for frame in visits]
        for name, first in sorted(views.items()):
            if here := [frame for frame, view in zip(visits, names, strict=True) if view == name]:
                yield _View(frames, first).compare(here)


def _view_of(frames: Frames, frame: Frame, place: str, views: dict[str, Fact]) -> str:
    if (said := fold(frame.view)) in views:
        return said
    analyst, likeliest = frames.analyst, None
    if len(views) > 1:
        likeliest = frames.kept(
            f"view/{frame.fact.id}",
            frames.stamps[PLACE] + place,
            lambda: fold(likeliest_view(analyst, place, analyst.sighting(frame.shot)).value["name"]),
            frame.has_photo,
        )
    return likeliest or next(iter(views), "")


class _View:
    def __init__(self, frames: Frames, first: Fact) -> None:
        self._frames, self._fact, self._first = frames, first, first.value["shots"][0]
        self._points = (pixel_grid(GRID).reshape(-1, 2) + 0.5) / GRID[::-1]

    def compare(self, frames: list[Frame]) -> Comparison:
        progress = self._frames.analyst.engine.feedback.progress
        found = [self._aligned(frame) for frame in progress(frames, "Aligning")]
        left_out = [why or ", ".join(frame.flags) for frame, (_, why) in zip(frames, found, strict=True)]
        usable = {row: to for row, (to, _) in enumerate(found) if to is not None and not left_out[row]}
        overlaps = {row: self._shown(to_first).mean() for row, to_first in usable.items()}
        common = np.ones(len(self._points), bool)
        for row in sorted(usable, key=lambda row: -overlaps[row]):
            narrowed = common & self._shown(usable[row])
            if overlaps[row] < LEAST_OVERLAP or narrowed.mean() < LEAST_COMMON:
                left_out[row] = TOO_LITTLE
            else:
                common = narrowed
        visits = []
        for row, frame in enumerate(progress(frames, "Comparing")):
            shares = None
            if not left_out[row]:
                points = self._in_visit(usable[row])[common]
                shares = self._shares(frame.fact, frame.shot, points, frame.has_photo)
            visits.append(Visit(frame, found[row][0], shares, "" if shares else left_out[row] or NO_PHOTO))
        first_shares = self._shares(self._fact, self._first, self._points[common], has_photo=True)
        place, name = frames[0].place or "", self._fact.value["name"]
        time = Times(self._frames.store.facts).of(self._first, {})
        return Comparison(place, name, self._first, time, first_shares, common.reshape(GRID), visits)

    def _photo(self, shot: Shot) -> Photo:
        engine = self._frames.analyst.engine
        return Photo(
            image_of(engine.store, shot, TRACKING_PIXELS), engine.network, pose_of(engine.store, shot)
        )

    @cached_property
    def _first_photo(self) -> Photo:
        return self._photo(self._first)

    def _aligned(self, frame: Frame) -> tuple[Array | None, str]:
        def measure() -> list[list[float]]:
            first = self._first_photo
            if (found := register(first, self._photo(frame.shot))) is None:
                return []
            foreground = found.foreground(pose_of(self._frames.store, self._first), first.size)
            if found.likeness > SAME_SEASON and found.spread < LEAST_SPREAD and foreground < LEAST_FOREGROUND:
                return []
            return list(np.linalg.inv(found.second_from_first).tolist())

        if frame.shot["photo"] == self._first["photo"]:
            return np.eye(3), ""
        rows = self._frames.kept(
            f"aligned/{frame.fact.id}",
            f"{REGISTRATION_VERSION}/{self._first['photo']}",
            measure,
            frame.has_photo,
        )
        return (np.array(rows), "") if rows else (None, NO_PHOTO if rows is None else NOT_ALIGNED)

    def _in_visit(self, to_first: Array) -> Array:
        return moved(np.linalg.inv(to_first), self._points)

    def _shown(self, to_first: Array) -> Array:
        return np.asarray((abs(self._in_visit(to_first) - 0.5) < 0.5).all(axis=1))

    def _shares(self, fact: Fact, shot: Shot, points: Array, has_photo: bool) -> dict[str, float] | None:
        frames, analyst = self._frames, self._frames.analyst
        if (learned := analyst.lessons.learned()) is None:
            return {UNKNOWN_CLASS: 1.0}

        def label() -> list[Any]:
            seen = analyst.sighting(shot)
            cells = analyst.lessons.cells(learned, content_of(shot), seen.sight, seen.image)
            return [learned.classes, cells.shape, base64.b64encode(zlib.compress(cells.tobytes())).decode()]

        if not (kept := frames.kept(f"cells/{fact.id}", frames.stamps[LABELS], label, has_photo)):
            return None
        classes, shape, packed = kept
        cells = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8).reshape(shape)
        columns, rows = (points * shape[::-1]).astype(int).T
        shares = shares_of(cells[rows, columns], len(classes))[:-1].tolist()
        return frames.reader.by_name(dict(zip(classes, shares, strict=True)))
