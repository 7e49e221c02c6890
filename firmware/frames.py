"""Frames with all that is derived of them. Every export and report reads these."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from firmware.analysis import Analyst
from firmware.labelling import class_names
from firmware.north import Bearing, bearing, declination
from firmware.results import FLAGS, LABELS
from firmware.shots import calibration_of, pose_of
from firmware.timekeeping import mended, time_of
from firmware.visiting import Placed, places_of
from store.fact import Fact
from store.records import FRAME, PLACE, PRUNED, TRACKED, Shot
from store.register import Register
from store.store import Store
from vision.geometry import Pose

UNKNOWN_CLASS = "unknown"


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

    @property
    def shot(self) -> Shot:
        shot: Shot = self.fact.value
        return shot


class Frames:
    """A selection, oldest first. It can be gone through many times, and holds little for each frame."""

    def __init__(self, analyst: Analyst, selection: Selection | None = None, catch_up: bool = True) -> None:
        self.analyst, self.store, self.selection = analyst, analyst.engine.store, selection or Selection()
        facts, results = self.store.facts, analyst.engine.results
        wanted = (each for each in facts.all(FRAME) if self.selection.has_time(when(self.store, each)))
        ids = in_time_order(self.store, wanted)
        while True:  # again if something is taught meanwhile, so that all rows come from the same lessons
            self.stamps = results.stamps()
            if catch_up:
                analyst.catch_up(ids)
            self.classes, self._places = class_names(self.store), Register(facts, PLACE)
            if self.stamps == results.stamps():
                break
        rows = zip(ids, places_of(results, self.stamps, ids), strict=True)
        only = self.selection.place
        self._rows = [
            (each, placed) for each, placed in rows if not only or (placed and placed.place == only)
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Frame]:
        return (self._frame(self.store.facts.index.fact(each), placed) for each, placed in self._rows)

    def _frame(self, fact: Fact, placed: Placed | None) -> Frame:
        store, shot, engine = self.store, fact.value, self.analyst.engine
        result, tracked = engine.results.get(fact.id, self.stamps), _tracked(store, fact)
        time, position = when(store, fact), tracked.get("position", shot.get("position"))
        pose, north = Pose(), None
        with engine.feedback.one_file():
            pose = pose_of(store, shot)
            setting: Any = calibration_of(store, shot) if "calibration" in shot else {}
            if (heading_deg := pose.angles_deg()[2]) is not None:
                where = position or setting.get("site")
                north = bearing(heading_deg, declination(setting.get("declination_deg"), where, time))
        shares = None
        if (by_id := result.get(LABELS)) is not None:
            shares = {name: by_id[key] for key, name in self.classes.items() if key in by_id}
            shares[UNKNOWN_CLASS] = max(0.0, 1 - sum(shares.values()))
        return Frame(
            fact,
            time,
            "moment" in shot and "time" not in tracked and not mended(store.facts, shot["moment"])["trusted"],
            position and (position[0], position[1]),
            pose,
            north,
            placed,
            placed and self._places.name(placed.place),
            shares,
            result.get(FLAGS, []),
            has_photo=not store.facts.get(PRUNED, fact.key),
        )


def when(store: Store, frame: Fact) -> datetime | None:
    time = _tracked(store, frame).get("time")
    return datetime.fromisoformat(time) if time else time_of(store.facts, frame.value)


def in_time_order(store: Store, frames: Iterable[Fact]) -> list[str]:
    """Their fact ids. Those with no time come last."""

    def order(frame: Fact) -> tuple[datetime, str]:
        time = when(store, frame) or datetime.max
        return time if time.tzinfo else time.replace(tzinfo=UTC), frame.id

    return [fact_id for _, fact_id in sorted(map(order, frames))]


def _tracked(store: Store, frame: Fact) -> dict[str, Any]:
    return fact.value if (fact := store.facts.get(TRACKED, frame.key)) else {}
