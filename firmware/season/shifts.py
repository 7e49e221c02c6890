"""The views of a fixed camera: when it moved, and by how much. docs/methods/shifts.md"""

import logging
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.frames.selecting import when
from firmware.season.course import Aim, Course, Seen, between_px
from firmware.season.following import ROUGH_PX, is_weakly_registered
from firmware.season.ledger import Ledger
from firmware.season.left_out import UNREADABLE
from firmware.season.measuring import turned_deg
from firmware.season.rulings import ruling_of, same_views
from firmware.season.stations import frames_of
from store.fact import Fact
from store.records import VERDICT
from store.store import Store
from vision.arrays import Array

STRAY = "stray"
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class View:
    start: int  # how many frames came before it
    first: Fact
    time: datetime | None
    scene: str  # the same for views that can be laid on each other
    from_reference: Array  # (3, 3), in shares of width and height, from the first photo of its scene
    moved_px: float | None = 0.0  # from the view before, at 640x480; None if that could not be measured
    turned_deg: float | None = None  # from the view before, by the IMU
    is_drift: bool = False


class Track:
    """Frames are named by their fact ids."""

    def __init__(self, store: Store, ledger: Ledger, course: Course) -> None:
        self.store, self.ledger, self.course = store, ledger, course
        self._entry = lru_cache(1)(ledger.entry)  # callers ask several things of a frame in a row

    @cached_property
    def _has_verdicts(self) -> bool:
        return self.store.facts.count(VERDICT) > 0

    @cached_property
    def moves(self) -> list[View]:
        """Each view that lasted, after the first."""
        return [view for view in self._lasting[1:] if view.moved_px != 0]

    @cached_property
    def views(self) -> list[View]:
        """Oldest first; none while there is no clear frame. A frame off its view has one of its own."""
        views = {view.start: view for view in self._lasting}
        for frame_id in frames_of(self.store, self.ledger.station_name):
            entry = self._entry(frame_id)
            if not entry or not entry["aim"] or entry["off_px"] < ROUGH_PX or self.flags_of(frame_id):
                continue
            number, at = entry["number"], self._settled_at(entry["number"])
            aim, view = self.course["views"][at]["aim"], self._lasting[at]
            if ROUGH_PX <= between_px(aim, entry["aim"]) < math.inf:
                jolt = entry["aim"]["matrix"] @ np.linalg.inv(aim["matrix"])
                views[number] = replace(view, start=number, from_reference=jolt @ view.from_reference)
                views.setdefault(number + 1, replace(view, start=number + 1))
        return [views[start] for start in sorted(views)]

    def view_of(self, frame_id: str) -> int:
        """Its place in `views`. A frame that came after this track was made counts to the last."""
        return max(bisect_right(self.views, self._number(frame_id), key=lambda view: view.start) - 1, 0)

    def main_scene(self, frame_ids: Iterable[str]) -> str | None:
        """That of most of these frames. It need not be the first: a camera is often tried out at home."""
        scenes = Counter(view.scene for view in self.views)
        if len(scenes) > 1:
            scenes = Counter(self.views[self.view_of(each)].scene for each in frame_ids if self._entry(each))
        return max(reversed(scenes), key=scenes.__getitem__, default=None)

    def flags_of(self, frame_id: str) -> list[str]:
        """A frame that shows somewhere else is a stray, until enough such frames make a scene."""
        entry = self._entry(frame_id)
        if entry is None or entry["number"] >= self.course["count"]:
            return [STRAY]
        flags, facts = entry["seen"]["flags"], self.store.facts
        if self._has_verdicts and ruling_of(facts, facts.index.fact(frame_id)).is_good:
            return [each for each in flags if each == UNREADABLE]
        if flags:
            return flags
        if not (aim := entry["aim"]):  # pruned, and what it was measured against is gone
            return []
        view = self.course["views"][self._settled_at(entry["number"])]
        return [] if aim["origin"] == view["aim"]["origin"] else [STRAY]

    def _number(self, frame_id: str) -> int:
        return entry["number"] if (entry := self._entry(frame_id)) else self.course["count"]

    def _settled_at(self, number: int) -> int:
        return max(bisect_right(self.course["views"], number, key=lambda view: view["start"]) - 1, 0)

    def _jump_px(self, *frame_ids: str) -> float | None:
        """From one frame to the next, which leaves out any creep since the view before was settled."""
        entries = filter(None, map(self._entry, frame_ids))
        aims = [each["aim"] for each in entries if each["aim"] and not is_weakly_registered(each["seen"])]
        return between_px(*aims) if len(aims) == 2 and aims[0]["origin"] == aims[1]["origin"] else None

    @cached_property
    def _lasting(self) -> list[View]:
        facts, settled, views = self.store.facts, self.course["views"], list[View]()
        aims = [each["aim"] for each in settled]
        for earlier, later in same_views(facts):
            if aims and STRAY not in self.flags_of(earlier.id) + self.flags_of(later.id):
                aims = _joined(
                    aims, *sorted(self._settled_at(self._number(each.id)) for each in (earlier, later))
                )
        for view, aim, before in zip(settled, aims, aims[:1] + aims, strict=False):
            first, moved_px = facts.index.fact(view["first"]), between_px(before, aim)
            last = view["before"] and facts.index.fact(view["before"])
            if last and ROUGH_PX <= moved_px < math.inf:
                moved_px = self._jump_px(last.id, first.id) or moved_px
            views.append(
                View(
                    view["start"],
                    first,
                    when(self.store, first),
                    aim["origin"],
                    np.array(aim["matrix"]),
                    round(moved_px, 3) if math.isfinite(moved_px) else None,
                    turned_deg(self.store, last.value, first.value) if last else None,
                    view["is_drift"],
                )
            )
        return views


def _joined(aims: list[Aim], earlier: int, later: int) -> list[Aim]:
    """With the later view made the same as the earlier. If it is of another scene, all of that follows."""
    kept, lost = aims[earlier], aims[later]
    if kept["origin"] == lost["origin"]:
        return [*aims[:later], kept, *aims[later + 1 :]]
    link = np.linalg.inv(lost["matrix"]) @ kept["matrix"]
    return [
        Aim(origin=kept["origin"], matrix=(each["matrix"] @ link).tolist())
        if each["origin"] == lost["origin"]
        else each
        for each in aims
    ]


def track(analyst: Analyst, station_name: str) -> Track:
    """Measures the frames that are new, and logs the moves that they show."""
    store = analyst.engine.store
    ledger = Ledger(store, station_name)
    logged, was_unseen = {view["first"] for view in ledger.known()["views"]}, ledger.known()["unseen"]
    found = Track(store, ledger, ledger.caught_up(analyst.engine))
    if any(view["first"] not in logged for view in found.course["views"]):
        for view in found.moves:
            if view.first.id not in logged:
                at = f" at {view.time.isoformat(timespec='seconds')}" if view.time else ""
                log.info("%s: %s%s", station_name, told(view), at)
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


def told(view: View) -> str:
    verb = "drifted" if view.is_drift else "moved"
    what = "changed past measuring" if view.moved_px is None else f"{verb} by {view.moved_px:.1f} px"
    return f"the view {what}" + ("" if view.turned_deg is None else f" (IMU: {view.turned_deg:.1f} degrees)")
