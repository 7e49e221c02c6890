"""The labeller that a store's lessons make, kept up to date."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import cv2
import numpy as np

from firmware.analysis import bundles
from firmware.analysis.engine import Engine
from firmware.analysis.results import LABELS
from firmware.frames.shots import image_of, pose_of
from firmware.teaching.teacher import annotation_of
from store import records
from store.checksum import digest
from store.errors import DamageError, LookbackError
from store.records import CLASS, LESSON
from store.register import Register, Roll
from store.store import Store
from vision.arrays import UNKNOWN, Bundle, Image, Mask, size_of
from vision.engines import Labeller
from vision.geometry import Size
from vision.labels import Lesson

ID_BYTES = 12


class NoLessonsError(LookbackError):
    def __init__(self, store: Store) -> None:
        super().__init__(f"{store.folder}: has no lessons yet. Import some, or start with `lookback dab`")


@dataclass(frozen=True)
class Taught:
    classes: list[str]  # the id of each class that a lesson shows
    lessons: list[Lesson]
    fact_ids: list[str]  # of the lessons
    whole: bool  # no lesson was unreadable


@dataclass(frozen=True)
class Learned:
    classes: list[str]  # the id of each of the labeller's classes
    labeller: Labeller
    whole: bool


class Lessons:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        self._lock = Lock()  # the daemon's workers share one
        self._stamp = ""
        self._learned: Learned | None = None
        self._studied: dict[str, tuple[str, list[str]]] = {}  # content hash and class ids, by fact id

    def learned(self) -> Learned | None:
        """What the lessons that stand now teach; None if they teach nothing."""
        with self._lock:
            while (stamp := self._engine.results.stamps()[LABELS]) != self._stamp:
                self._learned, self._stamp = None, ""  # let go of the old model before making the new
                self._learned, self._stamp = self._load_or_learn(stamp), stamp
            return self._learned

    def taught(self) -> Taught:
        """The lessons that stand now, each studied and ready to learn from."""
        feedback, roll = self._engine.feedback, Roll(self._store.facts, CLASS)
        standing = list(self._store.facts.index.standing_ids(LESSON))
        new = [each for each in standing if each not in self._studied]
        self._studied.update(feedback.each(self._prepare, new, "Learning"))
        self._studied = {each: self._studied[each] for each in standing if each in self._studied}
        if standing and not self._studied:
            raise DamageError(f"{self._store.folder}: none of its lessons can be read")
        shown = set().union(*(ids for _, ids in self._studied.values()))
        classes = sorted(filter(None, {roll.current(each) for each in shown}))
        numbers = dict(zip(shown, _numbers(shown, roll, classes), strict=True))
        lessons = [
            Lesson(key, [numbers[each] for each in ids], partial(self._bundle, fact_id))
            for fact_id, (key, ids) in self._studied.items()
        ]
        return Taught(classes, lessons, list(self._studied), len(lessons) == len(standing))

    def study(self, key: str) -> None:
        """Do the slow part of learning one lesson, ahead of need."""
        if fact := self._store.facts.get(LESSON, key):
            self._prepare(fact.id)

    def truth(self, lesson: records.Lesson) -> Mask:
        """A lesson's mask, in the labeller's class numbers."""
        classes = learned.classes if (learned := self.learned()) else []
        numbers = np.full(256, UNKNOWN, np.uint8)
        numbers[: len(lesson["classes"])] = _numbers(
            lesson["classes"], Roll(self._store.facts, CLASS), classes
        )
        truth: Mask = numbers[annotation_of(lesson).mask]
        return truth

    def label_map(self, content: str, sight: Any, image: Image, size: Size, guess: bool) -> Mask:
        """A class for each pixel of a photo. What the user annotated on that very photo wins."""
        if (learned := self.learned()) is None:
            return np.full(size[::-1], UNKNOWN, np.uint8)
        mask = learned.labeller.label(sight).full_map(image, size, guess)
        if lesson := self._store.facts.get(LESSON, content):
            truth = cv2.resize(self.truth(lesson.value), size, interpolation=cv2.INTER_NEAREST_EXACT)
            np.copyto(mask, truth, where=truth != UNKNOWN)
        return mask

    def cells(self, learned: Learned, content: str, sight: Any, image: Image) -> Mask:
        """A cheap map of a photo, in which the user's own annotation also wins."""
        if self._store.facts.get(LESSON, content) is None:
            return learned.labeller.label(sight).cells()
        return self.label_map(content, sight, image, size_of(image), guess=False)

    def _load_or_learn(self, stamp: str) -> Learned | None:
        engine, key, whole = self._engine, f"{self._engine.name}/labeller", True
        if (model := bundles.load(self._store.derived, key, stamp)) is None:
            taught = self.taught()
            if not taught.classes:
                return None
            ids = np.frombuffer(bytes.fromhex("".join(taught.classes)), np.uint8).reshape(-1, ID_BYTES)
            model, whole = self._learn(taught) | {"class_ids": ids}, taught.whole
            if whole and stamp == engine.results.stamps()[LABELS]:
                model = bundles.save(self._store.derived, key, stamp, model)
        classes = [row.tobytes().hex() for row in model.pop("class_ids")]
        return Learned(classes, engine.method.labeller(model), whole)

    def _learn(self, taught: Taught) -> Bundle:
        engine = self._engine
        kept_as = f"{engine.name}/memo", engine.results.basis(LABELS)
        memo = bundles.load(self._store.derived, *kept_as) or {}
        model = engine.method.learn(taught.lessons, len(taught.classes), memo)
        if memo:
            bundles.save(self._store.derived, *kept_as, memo)
        return model

    def _prepare(self, fact_id: str) -> tuple[str, list[str]]:
        fact = self._store.facts.index.fact(fact_id)
        if not self._store.derived.has_large(*self._kept_as(fact.key, fact_id)):
            self._bundle(fact_id)
        return digest(fact.key, fact.value["taught_as"], fact.value["mask"]), fact.value["classes"]

    def _bundle(self, fact_id: str) -> Bundle:
        method, store = self._engine.method, self._store
        fact = store.facts.index.fact(fact_id)

        def study() -> Bundle:
            shot = fact.value["shot"]
            return method.study(
                image_of(store, shot, method.pixels), pose_of(store, shot), annotation_of(fact.value).mask
            )

        return bundles.cached(store.derived, *self._kept_as(fact.key, fact_id), study)

    def _kept_as(self, content: str, fact_id: str) -> tuple[str, str]:
        return f"{self._engine.name}/lessons/{content}", digest(self._engine.results.basis(LABELS), fact_id)


def _numbers(ids: Iterable[str], roll: Roll, classes: list[str]) -> list[int]:
    """Where each id, after merges, stands among `classes`; UNKNOWN if it was removed."""
    return [classes.index(now) if (now := roll.current(each)) in classes else UNKNOWN for each in ids]


def class_names(store: Store) -> dict[str, str]:
    """Each class's name by its id, in the order of the names."""
    return Register(store.facts, CLASS).live()
