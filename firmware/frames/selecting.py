"""Frames with all that is derived of them. Every export and report reads these."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache, cached_property
from typing import Any

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import class_names
from firmware.analysis.results import FLAGS, LABELS
from firmware.analysis.results import PLACE as PLACE_PART
from firmware.frames.north import Bearing, bearing, declination
from firmware.frames.shots import calibration_of, measured_bearing, pose_of, pose_under
from firmware.frames.timekeeping import mended, time_of
from firmware.places.visiting import CONFIRMED, Placed, places_of
from firmware.upkeep.revisions import revision_of
from store.checksum import digest, to_json
from store.fact import Fact
from store.needs import kept_of
from store.records import FRAME, PLACE, PRUNED, TRACKED, VISIT, Calibration, Shot
from store.register import Register
from store.store import Store
from vision.geometry import Pose

UNKNOWN_CLASS = "unknown"
HELD_FRAMES = 2000  # so many are made only once, however many passes there are


@dataclass(frozen=True)
class Selection:
    """Days are the frame's own where it has an offset, and else UTC's; both ends count."""

    since: date | None = None
    until: date | None = None
    place: str | None = None  # its id

    def has_time(self, time: datetime | None) -> bool:
        if time is None:
            return self.since is self.until is None
        return (self.since or date.min) <= time.date() <= (self.until or date.max)


@dataclass(frozen=True)
class Frame:
    fact: Fact  # its key is the frame_id that users see
    time: datetime | None  # with no offset, the local time of a camera that did not say its zone
    is_time_doubtful: bool
    position: tuple[float, float] | None
    pose: Pose
    bearing: Bearing | None
    placed: Placed | None
    place: str | None  # its name
    shares: dict[str, float] | None  # by class name, with "unknown"; None if the photo could not be read
    flags: list[str]  # such as "dark". A flagged frame stays out of summaries
    has_photo: bool
    revision: str = ""  # of the teaching behind its shares; a pruned frame's stays as it was
    heading_deg: float | None = None  # magnetic
    accuracy_m: float | None = None  # of the position
    view: str = ""  # the view of its place that a person filed it under
    note: str = ""

    @property
    def is_visit(self) -> bool:
        """A fixed camera stays where it is, so its frames are visits only if a person says so."""
        return bool(self.placed and ("station" not in self.shot or self.placed.how == CONFIRMED))

    @property
    def shot(self) -> Shot:
        shot: Shot = self.fact.value
        return shot


class Frames:
    """A selection, oldest first. It can be gone through many times, and holds little for each frame."""

    def __init__(self, analyst: Analyst, selection: Selection | None = None, catch_up: bool = True) -> None:
        self.analyst, self.store, self.selection = analyst, analyst.engine.store, selection or Selection()
        facts, results = self.store.facts, analyst.engine.results
        wanted = facts.all(FRAME)
        if self.selection.since or self.selection.until:
            wanted = (each for each in wanted if self.selection.has_time(when(self.store, each)))
        ids = in_time_order(self.store, wanted)
        while True:  # again if something is taught meanwhile, so that all rows come from the same lessons
            self.stamps, self.revision = results.stamps(), revision_of(self.store)
            if catch_up:
                analyst.catch_up(ids)
            self.classes, self._place_name = class_names(self.store), cache(Register(facts, PLACE).name)
            if (self.stamps, self.revision) == (results.stamps(), revision_of(self.store)):
                break
        rows = zip(ids, places_of(results, {PLACE_PART: self.stamps[PLACE_PART]}, ids), strict=True)
        only = self.selection.place
        self._rows = [
            (each, placed) for each, placed in rows if not only or (placed and placed.place == only)
        ]
        self._held: list[Frame] = []
        self._calibrations: dict[str, Calibration] = {}
        self._any_tracked, self._any_pruned = facts.count(TRACKED), facts.count(PRUNED)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Frame]:
        for row, (each, placed) in enumerate(self._rows):
            if row < len(self._held):
                yield self._held[row]
                continue
            frame = self._frame(self.store.facts.index.fact(each), placed)
            if row < HELD_FRAMES:
                self._held.append(frame)
            yield frame

    @cached_property
    def ids(self) -> set[str]:
        """Their fact ids."""
        return {each for each, _ in self._rows}

    def with_progress(self, doing: str) -> Iterator[Frame]:
        return self.analyst.engine.feedback.progress(self, doing)

    def __contains__(self, frame: object) -> bool:
        return isinstance(frame, Frame) and frame.fact.id in self.ids

    def kept(self, key: str, stamp: str, make: Callable[[], Any], has_photo: bool = True) -> Any:
        """What was made of a photo, from derived data or else now. None if the photo is not to be had."""
        derived, stamp = self.store.derived, digest(stamp)
        if stored := derived.get(key, stamp):
            return json.loads(stored)
        with self.analyst.engine.feedback.one_file():
            if has_photo:
                derived.put([(key, stamp, to_json(value := make()))])
                return value
        return None

    def by_name(self, by_id: dict[str, float]) -> dict[str, float]:
        """Shares by class name, with what is left as unknown."""
        shares = {name: by_id[key] for key, name in self.classes.items() if key in by_id}
        return shares | {UNKNOWN_CLASS: max(0.0, 1 - sum(shares.values()))}

    def _frame(self, fact: Fact, placed: Placed | None) -> Frame:
        store, shot, engine = self.store, fact.value, self.analyst.engine
        result, tracked = (
            engine.results.get(fact.id, {part: self.stamps[part] for part in (LABELS, FLAGS)}),
            (_tracked(store, fact) if self._any_tracked else {}),
        )
        time, position = _time(store, shot, tracked), tracked.get("position", shot.get("position"))
        pose, heading_deg, north = Pose(), None, None
        with engine.feedback.one_file():
            if (key := shot.get("calibration")) and key not in self._calibrations:
                self._calibrations[key] = calibration_of(store, shot)
            setting: Any = self._calibrations.get(key, {})
            pose = pose_under(setting, shot.get("attitude")) if key else pose_of(store, shot)
            north = measured_bearing(shot, pose)
            if north and north.north == "magnetic":
                heading_deg, where = north.degrees, position or setting.get("site")
                north = bearing(heading_deg, declination(setting.get("declination_deg"), where, time))
        visit = store.facts.get(VISIT, fact.key) if placed and placed.how == CONFIRMED else None
        kept = kept_of(store.facts, fact) if self._any_pruned else None
        return Frame(
            fact,
            time,
            "moment" in shot and "time" not in tracked and not mended(store.facts, shot["moment"])["trusted"],
            position and (position[0], position[1]),
            pose,
            north,
            placed,
            placed and self._place_name(placed.place),
            self.by_name(result[LABELS]) if LABELS in result else None,
            result.get(FLAGS, []),
            has_photo=not kept,
            revision=kept["revision"] if kept else self.revision,
            heading_deg=heading_deg,
            accuracy_m=None if "position" in tracked else shot.get("accuracy_m"),
            view=visit.value["view"] if visit else "",
            note=visit.value["note"] if visit else "",
        )


def when(store: Store, frame: Fact) -> datetime | None:
    return _time(store, frame.value, _tracked(store, frame))


def _time(store: Store, shot: Shot, tracked: dict[str, Any]) -> datetime | None:
    return datetime.fromisoformat(tracked["time"]) if "time" in tracked else time_of(store.facts, shot)


def in_time_order(store: Store, frames: Iterable[Fact]) -> list[str]:
    """Their fact ids. Those with no time come last."""

    def order(frame: Fact) -> tuple[datetime, str]:
        time = when(store, frame) or datetime.max
        return time if time.tzinfo else time.replace(tzinfo=UTC), frame.id

    return [fact_id for _, fact_id in sorted(map(order, frames))]


def _tracked(store: Store, frame: Fact) -> dict[str, Any]:
    return fact.value if (fact := store.facts.get(TRACKED, frame.key)) else {}
