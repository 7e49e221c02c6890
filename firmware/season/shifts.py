"""The views of a fixed camera: when it moved, and by how much. docs/methods/shifts.md"""

import logging
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.frames.selecting import when
from firmware.season.course import Course, Seen, between_px
from firmware.season.ledger import Ledger
from firmware.season.measuring import turned_deg
from store.fact import Fact
from store.store import Store
from vision.arrays import Array

STRAY = "stray"
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class View:
    first: Fact
    time: datetime | None
    scene: str  # the same for views that can be laid on each other
    from_reference: Array  # (3, 3), in shares of width and height, from the first photo of its scene
    moved_px: float | None  # from the view before, at 640x480; None if that could not be measured
    turned_deg: float | None  # from the view before, by the IMU
    is_drift: bool


class Track:
    """Frames are named by their fact ids."""

    def __init__(self, store: Store, ledger: Ledger, course: Course) -> None:
        self.store, self.ledger, self.course = store, ledger, course
        self._starts, self._accepted = [view["start"] for view in course["views"]], set(course["accepted"])
        self._entry = lru_cache(1)(ledger.entry)  # callers ask several things of a frame in a row

    @cached_property
    def views(self) -> list[View]:
        """Oldest first; none while there is no clear frame."""
        return [self.view(number) for number in range(len(self._starts))]

    def view(self, number: int) -> View:
        settled, fact = self.course["views"], self.store.facts.index.fact
        view, aim = settled[number], settled[number]["aim"]
        first, moved_px = fact(view["first"]), between_px(settled[number - 1]["aim"], aim) if number else 0.0
        return View(
            first,
            when(self.store, first),
            aim["origin"],
            np.array(aim["matrix"]),
            moved_px if math.isfinite(moved_px) else None,
            turned_deg(self.store, fact(view["before"]).value, first.value) if view["before"] else None,
            view["is_drift"],
        )

    def view_of(self, frame_id: str) -> int:
        """Its place in `views`. A frame that came after this track was made counts to the last."""
        entry = self._entry(frame_id)
        return max(bisect_right(self._starts, entry["number"] if entry else self.course["count"]) - 1, 0)

    def main_scene(self, frame_ids: Iterable[str]) -> str | None:
        """That of most of these frames. It need not be the first: a camera is often tried out at home."""
        scenes = Counter(view.scene for view in self.views)
        if len(scenes) > 1:
            scenes = Counter(self.views[self.view_of(each)].scene for each in frame_ids if self._entry(each))
        return max(reversed(scenes), key=scenes.__getitem__, default=None)

    def flags_of(self, frame_id: str) -> list[str]:
        """The first frames after a move are strays until enough of them agree."""
        entry = self._entry(frame_id)
        if entry is None or entry["number"] >= self.course["count"]:
            return [STRAY]
        if flags := entry["seen"]["flags"]:
            return flags
        number, run = entry["number"], entry["run"]
        is_early = not self._starts or number < self._starts[0]
        is_hidden = any(start <= number < end for start, end in self.course["hidden"])
        return [STRAY] if is_early or is_hidden or (run is not None and run not in self._accepted) else []


def track(analyst: Analyst, station_name: str) -> Track:
    """Measures the frames that are new, and logs the moves that they show."""
    store = analyst.engine.store
    ledger = Ledger(store, station_name)
    logged, was_unseen = {view["first"] for view in ledger.known()["views"]}, ledger.known()["unseen"]
    found = Track(store, ledger, ledger.caught_up(analyst.engine.feedback))
    for number, settled in enumerate(found.course["views"]):
        if number and settled["first"] not in logged:
            log.info("%s: %s", station_name, _told(found.view(number)))
    if found.course["unseen"] and not was_unseen:
        log.info(
            "%s: the view has not been seen for a day. If there is no snow, look at the camera", station_name
        )
    return found


def kept_for(track: Track, frame_id: str) -> Seen | None:
    """What to keep of a frame whose photo is about to go."""
    entry = track.ledger.entry(frame_id)
    return entry["seen"] if entry else None


def needed_photos(track: Track) -> set[str]:
    """The digests of the photos that must stay: keyframes, and the evidence for each move."""
    pending = [frame for run in track.course["runs"] for frame in run["frames"]]
    return {track.store.facts.index.fact(each).value["photo"] for each in track.course["needed"] + pending}


def _told(view: View) -> str:
    verb = "drifted" if view.is_drift else "moved"
    told = "changed past measuring" if view.moved_px is None else f"{verb} by {view.moved_px:.1f} px"
    at = f" at {view.time.isoformat(timespec='seconds')}" if view.time else ""
    return f"the view {told}{at}" + (
        "" if view.turned_deg is None else f" (IMU: {view.turned_deg:.1f} degrees)"
    )
