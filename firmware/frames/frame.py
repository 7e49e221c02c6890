"""One frame with all that is derived of it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from firmware.analysis.engine import Engine
from firmware.analysis.labelling import class_names
from firmware.analysis.results import FLAGS, LABELS
from firmware.frames.north import Bearing, bearing, declination
from firmware.frames.shots import calibration_of, measured_bearing, pose_of, pose_under
from firmware.frames.timekeeping import Times, tracked_of
from firmware.places.visiting import CONFIRMED, Placed
from firmware.upkeep.revisions import revision_of
from store.fact import Fact
from store.needs import kept_of
from store.records import PLACE, PRUNED, TRACKED, VERDICT, VISIT, Shot
from store.register import Register
from vision.geometry import Pose
from vision.quality import MARKED_BAD

UNKNOWN_CLASS = "unknown"


@dataclass(slots=True)
class Frame:
    fact: Fact  # its key is the frame_id that users see
    shot: Shot
    time: datetime | None  # with no offset, the local time of a camera that did not say its zone
    is_time_doubtful: bool
    position: tuple[float, float] | None
    accuracy_m: float | None
    hfov_deg: float
    pitch_deg: float | None
    roll_deg: float | None
    heading_deg: float | None  # magnetic
    bearing: Bearing | None
    placed: Placed | None
    place: str | None  # its name
    view: str  # the view of its place that a person filed it under
    note: str
    shares: dict[str, float] | None  # by class name, with "unknown"; None if the photo could not be read
    flags: list[str]  # such as "dark". A flagged frame stays out of summaries
    has_photo: bool
    revision: str  # of the teaching behind its shares; a pruned frame's stays as it was

    @property
    def is_visit(self) -> bool:
        """A fixed camera stays where it is, so its frames are visits only if a person says so."""
        return bool(self.placed and ("station" not in self.shot or self.placed.how == CONFIRMED))


class Reader:
    """Makes frames by the teaching that stood when it was made."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._store, facts = engine, engine.store, engine.store.facts
        self.stamps, self.revision = engine.results.stamps(), revision_of(engine.store)
        self.classes = class_names(engine.store)
        self._wanted = {part: self.stamps[part] for part in (LABELS, FLAGS)}
        self._times, self._place_name = Times(facts), cache(Register(facts, PLACE).name)
        self._calibrations: dict[str, Any] = {}
        self._any_tracked, self._any_pruned = facts.count(TRACKED), facts.count(PRUNED)
        self._any_verdict = facts.count(VERDICT)

    def is_current(self) -> bool:
        return (self.stamps, self.revision) == (self._engine.results.stamps(), revision_of(self._store))

    def by_name(self, by_id: dict[str, float]) -> dict[str, float]:
        """Shares by class name, with what is left as unknown."""
        shares = {name: by_id[key] for key, name in self.classes.items() if key in by_id}
        shares[UNKNOWN_CLASS] = max(0.0, 1 - sum(shares.values()))
        return shares

    def frame(self, fact_id: str, placed: Placed | None) -> Frame:
        facts = self._store.facts
        fact, result = facts.index.fact(fact_id), self._engine.results.get(fact_id, self._wanted)
        shot, tracked = fact.value, tracked_of(facts, fact) if self._any_tracked else {}
        time, is_time_doubtful = self._times.of(shot, tracked)
        position, (pose, setting) = position_of(shot, tracked), self._pose(shot)
        if (
            not position
            and "station" in shot
            and (site := self._times.station(shot["station"]).get("position"))
        ):
            position = site[0], site[1]
        (pitch_deg, roll_deg, _), heading_deg = pose.angles_deg(), None
        if (north := measured_bearing(shot, pose)) and north.north == "magnetic":
            heading_deg, where = north.degrees, position or setting.get("site")
            north = bearing(heading_deg, declination(setting.get("declination_deg"), where, time))
        visit = facts.get(VISIT, fact.key) if placed and placed.how == CONFIRMED else None
        kept = kept_of(facts, fact) if self._any_pruned else None
        verdict = facts.get(VERDICT, fact.key) if self._any_verdict else None
        return Frame(
            fact=fact,
            shot=shot,
            time=time,
            is_time_doubtful=is_time_doubtful,
            position=position,
            accuracy_m=None if "position" in tracked else shot.get("accuracy_m"),
            hfov_deg=pose.hfov_deg,
            pitch_deg=pitch_deg,
            roll_deg=roll_deg,
            heading_deg=heading_deg,
            bearing=north,
            placed=placed,
            place=self._place_name(placed.place) if placed else None,
            view=visit.value["view"] if visit else "",
            note=visit.value["note"] if visit else "",
            shares=self.by_name(result[LABELS]) if LABELS in result else None,
            flags=result.get(FLAGS, []) if verdict is None else [] if verdict.value else [MARKED_BAD],
            has_photo=not kept,
            revision=kept["revision"] if kept else self.revision,
        )

    def _pose(self, shot: Shot) -> tuple[Pose, Any]:
        """With the calibration in force, which is empty for an imported photo."""
        if (key := shot.get("calibration")) is None:
            return pose_of(self._store, shot), {}
        if key not in self._calibrations:
            with self._engine.feedback.one_file():
                self._calibrations[key] = calibration_of(self._store, shot)
        setting = self._calibrations.get(key)
        return (pose_under(setting, shot.get("attitude")), setting) if setting else (Pose(), {})


def position_of(shot: Shot, tracked: dict[str, Any]) -> tuple[float, float] | None:
    position = tracked.get("position", shot.get("position"))
    return (position[0], position[1]) if position else None
