"""A fixed camera's course, kept among the derived data and brought up to date with its frames."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from typing import Any, TypedDict

import numpy as np

from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.frames.selecting import in_time_order, when
from firmware.season.course import Aim, Course, Seen, Step, between_px, new_course
from firmware.season.following import advance, is_weakly_registered, wait_for_clearing
from firmware.season.left_out import UNREADABLE
from firmware.season.measuring import Measurer, has_turned
from firmware.season.rulings import ruling_of
from firmware.season.stations import frames_of
from store.checksum import digest, to_json
from store.fact import Fact
from store.records import (
    CLOCK,
    DELETION,
    FRAME,
    MEND,
    MOVE,
    PRUNED,
    STATION,
    TRACKED,
    VERDICT,
    names_in,
    station_key,
)
from store.store import Store
from vision.quality import FOGGED, MARKED_BAD
from vision.versions import FLAGS_VERSION, REGISTRATION_VERSION

FAR_PX = 1e4  # JSON has no infinity
CHECKPOINT_EVERY = 128  # frames
MOST_NEWS_BYTES = 1 << 20  # of the log; past that, listing the camera's frames is as quick and holds less


class Entry(TypedDict):
    number: int  # how many frames came before it
    seen: Seen
    aim: Aim | None
    off_px: float  # from the view that was in force; 0 if that is unsure


class Progress(TypedDict):
    course: Course
    chain: str  # a digest of the frames taken in, with their times
    newest: str | None
    unread: dict[str, int]  # photos that could not be read, and when each file was last written


class Ledger:
    def __init__(self, store: Store, station_name: str) -> None:
        self._store, self.station_name, self._key = store, station_name, station_key(station_name)
        self._summary = store.facts.index.summary()
        self.stamp = digest(REGISTRATION_VERSION, FLAGS_VERSION, self._summary.digests.get(MEND, 0))
        self._unsaved: dict[str, Any] = {}
        self._head = self._get("head")

    def key(self, name: str) -> str:
        return f"shift/{self._key}/{name}"

    def entry(self, frame_id: str) -> Entry | None:
        entry: Entry | None = self._get(frame_id)
        return entry

    def known(self) -> Course:
        """As the last call left it, until `caught_up` is called."""
        course: Course = self._head["progress"]["course"] if self._head else new_course()
        return course

    def caught_up(self, engine: Engine) -> Course:
        removals = [self._summary.digests.get(kind, 0) for kind in (DELETION, TRACKED, VERDICT, MOVE)]
        progress, frame_ids = self._appended(removals) or self._rewound()
        measurer, feedback = Measurer(engine), engine.feedback
        if frame_ids:
            self._drop_checkpoint_after(progress["course"]["count"])
        for frame_id in feedback.progress(frame_ids, "Following the view"):
            self._take(progress, self._store.facts.index.fact(frame_id), measurer, feedback)
            if (count := progress["course"]["count"]) % CHECKPOINT_EVERY == 0:
                # With no head, an interrupted call is taken up from its last checkpoint.
                self._drop_checkpoint_after(count)
                self._save({f"checkpoint/{count}": progress, "head": None})
        head = {"progress": progress, "log_bytes": self._summary.log_bytes, "removals": removals}
        if frame_ids or head != self._head:
            self._save({"head": head})
        return progress["course"]

    def _drop_checkpoint_after(self, count: int) -> None:
        """The entries before it are about to change. An undo could make it seem to fit them again."""
        self._unsaved[f"checkpoint/{(count // CHECKPOINT_EVERY + 1) * CHECKPOINT_EVERY}"] = None

    def _appended(self, removals: list[int]) -> tuple[Progress, list[str]] | None:
        """If all that has happened is that later frames came: where to go on from, and those frames."""
        head, facts = self._head, self._store.facts
        if not head or head["removals"] != removals or not self._is_unmended(head["progress"]):
            return None
        if not 0 <= self._summary.log_bytes - head["log_bytes"] <= MOST_NEWS_BYTES:
            return None
        new = []
        for fact in self._facts_since(head["log_bytes"]):
            if fact.kind == CLOCK and self._get(f"boot/{fact.key}"):
                return None
            if fact.kind == FRAME and facts.index.history(FRAME, fact.key) != [fact]:
                return None
            if fact.kind == FRAME and (STATION, self._key) in names_in(fact) and facts.get(FRAME, fact.key):
                new.append(fact)
        if (newest := head["progress"]["newest"]) is None:
            return None
        first, *later = in_time_order(self._store, [facts.index.fact(newest), *new])
        return (head["progress"], later) if first == newest and newest not in later else None

    def _facts_since(self, log_bytes: int) -> Iterator[Fact]:
        while True:
            some, reached = self._store.facts.since(log_bytes)
            yield from some
            if reached == log_bytes:
                return
            log_bytes = reached

    def _rewound(self) -> tuple[Progress, list[str]]:
        """The last point up to which the frames are as they were, and the frames after it."""
        frame_ids, chain = frames_of(self._store, self.station_name), ""
        progress = Progress(course=new_course(), chain=chain, newest=None, unread={})
        latest = self._head and self._head["progress"]
        for count, frame_id in enumerate(frame_ids, 1):
            chain = self._chained(chain, self._store.facts.index.fact(frame_id))
            is_latest = latest and latest["chain"] == chain
            if is_latest or count % CHECKPOINT_EVERY == 0:
                saved = latest if is_latest else self._get(f"checkpoint/{count}")
                if not saved or saved["chain"] != chain or not self._is_unmended(saved):
                    break
                progress = saved
        return progress, frame_ids[progress["course"]["count"] :]

    def _take(self, progress: Progress, frame: Fact, measurer: Measurer, feedback: Feedback) -> None:
        store, course, shot = self._store, progress["course"], frame.value
        has_photo, seen, turned = store.photos.path(shot["photo"]).exists(), None, None
        time_s, ruling = self._time_s(frame), ruling_of(store.facts, frame)
        with feedback.one_file():
            if course["last"]:
                turned = has_turned(store, store.facts.index.fact(course["last"]["frame"]).value, shot)
            pruned = None if has_photo else store.facts.get(PRUNED, frame.key)
            if ruling.is_good is False:
                seen = Seen(flags=[MARKED_BAD])
            elif pruned:
                seen = pruned.value.get("shift")
                if not seen or MARKED_BAD in seen["flags"]:  # that ruling has been taken back
                    seen = Seen(flags=pruned.value.get("flags") or [])
            else:
                seen = measurer.seen(course, frame, time_s, turned, ruling)
        if seen is None:
            seen, progress["unread"][shot["photo"]] = (
                Seen(flags=[UNREADABLE]),
                self._written_ns(shot["photo"]),
            )
        entry = Entry(number=course["count"], seen=seen, aim=self._aim(course, frame, seen), off_px=0.0)
        if entry["aim"]:
            if course["views"] and not is_weakly_registered(seen):
                entry["off_px"] = min(between_px(course["views"][-1]["aim"], entry["aim"]), FAR_PX)
            step = Step(
                frame=frame.id,
                aim=entry["aim"],
                seen=seen,
                time_s=time_s,
                has_photo=has_photo,
                has_turned=turned,
            )
            advance(course, step, ruling.has_moved)
        elif FOGGED in seen["flags"]:
            wait_for_clearing(course)
        course["count"] += 1
        progress["chain"], progress["newest"] = self._chained(progress["chain"], frame), frame.id
        self._unsaved[frame.id] = entry
        if "moment" in shot:
            self._unsaved[f"boot/{shot['moment']['boot']}"] = True

    def _aim(self, course: Course, frame: Fact, seen: Seen) -> Aim | None:
        if (against := seen.get("against")) is None:
            return None
        if against == frame.id:
            return Aim(origin=against, matrix=seen["step"])
        base = next((each["aim"] for each in course["keyframes"] if each["frame"] == against), None)
        if base is None and self._stands_before(against, frame) and (entry := self.entry(against)):
            base = entry["aim"]
        if base is None:
            return None
        matrix = np.array(seen["step"]) @ base["matrix"]
        return Aim(origin=base["origin"], matrix=(matrix / matrix[2, 2]).tolist())

    def _stands_before(self, frame_id: str, frame: Fact) -> bool:
        """What a pruned frame was measured against may since have been deleted, or given another time."""
        facts = self._store.facts
        if (other := facts.index.find(frame_id)) is None or facts.get(FRAME, other.key) != other:
            return False
        return in_time_order(self._store, [other, frame])[0] == frame_id

    def _time_s(self, frame: Fact) -> float | None:
        time = when(self._store, frame)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else None

    def _chained(self, chain: str, frame: Fact) -> str:
        return digest(chain, frame.id, self._time_s(frame), ruling_of(self._store.facts, frame))

    def _is_unmended(self, progress: Progress) -> bool:
        return all(self._written_ns(photo) == then for photo, then in progress["unread"].items())

    def _written_ns(self, photo: str) -> int:
        with suppress(OSError):
            return self._store.photos.path(photo).stat().st_mtime_ns
        return 0

    def _get(self, name: str) -> Any:
        if name in self._unsaved:
            return self._unsaved[name]
        stored = self._store.derived.get(self.key(name), self.stamp)
        return stored and json.loads(stored)

    def _save(self, more: dict[str, Any]) -> None:
        values, self._unsaved = self._unsaved | more, {}
        self._store.derived.put(
            (self.key(name), self.stamp, to_json(value)) for name, value in values.items()
        )
