"""From a photo to its labels and its place, and from a stored frame to its stored result."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from firmware.analysis import last_steps
from firmware.analysis.engine import Engine
from firmware.analysis.labelling import Lessons
from firmware.analysis.moving import moving_classes
from firmware.analysis.placing import Views
from firmware.analysis.results import FLAGS, LABELS, PLACE, PROVISIONAL
from firmware.frames.shots import image_of, pose_of, site_of
from store.fact import Fact
from store.records import Shot, content_of
from vision.arrays import Array, Bundle, Image, Mask, shares_of
from vision.depth import Depth
from vision.geometry import Pose
from vision.places import NOTHING_TAUGHT, Recognition
from vision.quality import flags_of

RECENT_VIEWS = 16  # a walk meets the same few candidates frame after frame


class Analyst:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.lessons = Lessons(engine)
        self.views = Views(engine)
        self._offered: dict[str, Image] = {}
        self._view = lru_cache(RECENT_VIEWS)(
            lambda view: self.views.described(engine.store.facts.index.fact(view))
        )
        self._moving: tuple[str, set[str]] = "", set()

    def offer(self, photo: str, small: Image) -> None:
        """A small copy of the newest photo, which saves decoding it."""
        self._offered = {photo: small}

    def sighting(self, shot: Shot) -> "Sighting":
        store = self.engine.store
        if (image := self._offered.pop(shot["photo"], None)) is None:
            image = image_of(store, shot, self.engine.method.pixels)
        return Sighting(
            self, image, pose_of(store, shot), content_of(shot), shot.get("position"), shot.get("accuracy_m")
        )

    def moving(self) -> set[str]:
        """The ids of the classes that are no landmarks."""
        if (stamp := self.engine.results.stamps()[PLACE]) != self._moving[0]:
            self._moving = stamp, moving_classes(self.engine.store.facts)
        return self._moving[1]

    def analyse(self, frame_id: str) -> None:
        """Bring one frame's result up to date."""
        results = self.engine.results
        # Read first: if a lesson arrives meanwhile, the result is then stale and not falsely current.
        stamps = results.stamps()
        stale = results.stale_parts(frame_id, stamps)
        if not stale:
            return
        parts: dict[str, Any] = {part: {} for part in stale}
        learned = self.lessons.learned() if LABELS in stale else None
        known = self.views.known() if PLACE in stale else None
        if learned or known or FLAGS in stale:
            frame = self.engine.store.facts.index.fact(frame_id)
            seen = self.sighting(frame.value)
            if FLAGS in stale:
                parts[FLAGS] = flags_of(seen.image)
            if learned:
                parts[LABELS] = seen.shares()
            if known:
                answer = self.place_of(frame, seen)
                parts[PLACE] = {"sure": answer.place, "leaning": answer.leaning}
        for part, source in ((LABELS, learned), (PLACE, known)):
            if source and not source.whole:
                stamps[part] += PROVISIONAL
        results.put(frame_id, stamps, parts)

    def place_of(self, frame: Fact, seen: "Sighting") -> Recognition:
        """In a close call, the last steps walked give the frame its depth."""
        store, query = self.engine.store, seen.query()
        answer = seen.recognize(query)
        close = "moment" in frame.value and last_steps.could_change(
            self.views.known(), self._view, query, answer
        )
        depth = last_steps.walked_depth(store, frame) if close else None
        return seen.recognize(seen.query(depth)) if depth else answer

    def catch_up(self, frame_ids: Iterable[str] | None = None) -> None:
        if pending := list(self.engine.results.pending(frame_ids)):
            deque(self.engine.feedback.each(self.analyse, pending, "Analysing"), 0)


class Sighting:
    """One photo. Its labels and its place share one pass of the network."""

    def __init__(
        self,
        analyst: Analyst,
        image: Image,
        pose: Pose,
        content: str = "",
        position: Sequence[float] | None = None,
        accuracy_m: float | None = None,
    ) -> None:
        self._analyst, self._content, self._position = analyst, content, position
        self.image, self.pose, self._error_m = image, pose, accuracy_m or 0.0
        # Not cached properties: in Python 3.11 all instances would wait for one lock.
        self._sight: Any = None
        self._cells: tuple[list[str], Mask] | None = None

    @property
    def sight(self) -> Any:
        if self._sight is None:
            self._sight = self._analyst.engine.method.look(self.image, self.pose)
        return self._sight

    def shares(self) -> dict[str, float]:
        """Each class's share of the picture, by its id. The rest is unknown."""
        classes, cells = self._labelled
        return dict(zip(classes, shares_of(cells, len(classes))[:-1].round(6).tolist(), strict=True))

    def query(self, depth: Depth | None = None) -> Bundle:
        return self._analyst.engine.method.describe(self.sight, depth, self._ignored())

    def recognize(self, query: Bundle | None = None) -> Recognition:
        if (known := self._analyst.views.known()) is None:
            return NOTHING_TAUGHT
        return known.atlas.recognize(query or self.query(), site_of(self._position, self.pose), self._error_m)

    @property
    def _labelled(self) -> tuple[list[str], Mask]:
        lessons = self._analyst.lessons
        if self._cells is None and (learned := lessons.learned()):
            self._cells = learned.classes, lessons.cells(learned, self._content, self.sight, self.image)
        return self._cells or ([], np.zeros((1, 1), np.uint8))

    def _ignored(self) -> Array | None:
        if not (moving := self._analyst.moving()):
            return None
        classes, cells = self._labelled
        return np.isin(cells, [number for number, each in enumerate(classes) if each in moving])
