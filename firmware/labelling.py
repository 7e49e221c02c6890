"""The labeller that a store's lessons make, kept up to date."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from firmware import bundles
from firmware.engine import Engine
from firmware.results import LABELS
from firmware.shots import image_of, pose_of
from firmware.teaching import annotation_of
from store.checksum import digest
from store.errors import DamageError
from store.records import CLASS, LESSON
from store.store import Store
from vision import labels
from vision.arrays import Bundle
from vision.engines import Labeller
from vision.versions import VERSIONS

ID_BYTES = 12


@dataclass(frozen=True)
class Learned:
    classes: list[str]  # the id of each of the labeller's classes
    labeller: Labeller
    whole: bool  # no lesson was unreadable


class Lessons:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        self._stamp = ""
        self._learned: Learned | None = None

    def learned(self) -> Learned | None:
        """What the lessons that stand now teach; None if there are none."""
        while (stamp := self._engine.results.stamps()[LABELS]) != self._stamp:
            self._learned, self._stamp = None, ""  # let go of the old model before making the new
            if self._store.facts.count(LESSON):
                derived, key, whole = self._store.derived, f"{self._engine.name}/labeller", True
                if (model := bundles.load(derived, key, stamp)) is None:
                    model, whole = self._learn()
                    if whole and stamp == self._engine.results.stamps()[LABELS]:
                        model = bundles.save(derived, key, stamp, model)
                classes = [row.tobytes().hex() for row in model.pop("class_ids")]
                self._learned = Learned(classes, self._engine.method.labeller(model), whole)
            self._stamp = stamp
        return self._learned

    def _learn(self) -> tuple[Bundle, bool]:
        taught = []
        for fact_id in self._engine.feedback.progress(
            list(self._store.facts.index.standing_ids(LESSON)), "Learning"
        ):
            with self._engine.feedback.one_file():
                fact = self._store.facts.index.fact(fact_id)
                self._studied(fact_id)
                taught.append((digest(fact.key, fact.value["mask"]), fact.value["classes"], fact_id))
        if not taught:
            raise DamageError(f"{self._store.folder}: none of its lessons can be read")
        whole = len(taught) == self._store.facts.count(LESSON)
        classes = sorted({each for _, ids, _ in taught for each in ids})
        lessons = [
            labels.Lesson(key, [classes.index(each) for each in ids], partial(self._studied, fact_id))
            for key, ids, fact_id in taught
        ]
        class_ids = np.frombuffer(bytes.fromhex("".join(classes)), np.uint8).reshape(-1, ID_BYTES)
        return self._engine.method.learn(lessons, len(classes)) | {"class_ids": class_ids}, whole

    def _studied(self, fact_id: str) -> Bundle:
        engine, store = self._engine, self._store
        fact = store.facts.index.fact(fact_id)

        def study() -> Bundle:
            shot = fact.value["shot"]
            image = image_of(store, shot, engine.method.pixels)
            return engine.method.study(image, pose_of(store, shot), annotation_of(fact.value).mask)

        stamp = digest(VERSIONS[engine.name].labels, fact_id)
        return bundles.cached(store.derived, f"{engine.name}/lessons/{fact.key}", stamp, study)


def class_names(store: Store) -> dict[str, str]:
    """Each class's name by its id, in the order of the names."""
    return dict(sorted(((fact.key, fact.value) for fact in store.facts.all(CLASS)), key=lambda item: item[1]))
