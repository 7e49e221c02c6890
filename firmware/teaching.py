"""Teaching. Every way in, be it a command, a file or the demo, ends in these few functions."""

import base64
from collections.abc import Sequence
from functools import cached_property

from store.checksum import digest
from store.errors import BadFileError
from store.fact import Draft, Fact
from store.facts import Action
from store.formats.annotation import Annotation
from store.names import fold, tidy
from store.records import CLASS, LESSON, PLACE, VIEW, Lesson, Shot, View, content_of, has_pose, shots_in
from store.register import Register
from store.store import Store

MOST_CLASSES = 200  # a label map has one byte a pixel


class Teacher:
    """One act of teaching, however many lessons and views it brings. Methods say if anything changed."""

    def __init__(self, store: Store) -> None:
        self._facts = store.facts
        self._action = Action()

    @cached_property
    def _places(self) -> Register:
        return Register(self._facts, PLACE)

    def lesson(self, shot: Shot, annotation: Annotation) -> bool:
        """Teach what parts of a photo show, in place of any earlier lesson on that photo."""
        key = content_of(shot)
        standing = self._facts.get(LESSON, key)
        shot = _with_known_pose(shot, standing)
        taught_as = digest(annotation.digest, shot.get("pose"))
        if any(
            fact == standing or self._facts.index.is_undone(fact)
            for fact in self._same(LESSON, key, taught_as)
        ):
            return False
        register = Register(self._facts, CLASS)
        new = sum(register.find(name) is None for name in annotation.classes)
        if self._facts.index.summary().used.get(CLASS, 0) + new > MOST_CLASSES:
            raise BadFileError(shot["source"], f"its lesson would make more than {MOST_CLASSES} classes")
        classes = [register.enrol(name) for name in annotation.classes]
        mask = base64.b64encode(annotation.to_png()).decode()
        self._commit(LESSON, key, Lesson(shot=shot, classes=classes, mask=mask, taught_as=taught_as))
        return True

    def withdraw_lesson(self, key: str) -> bool:
        if standing := self._facts.get(LESSON, key):
            self._commit(LESSON, key, None)
        return bool(standing)

    def view(self, place: str, name: str, shots: Sequence[Shot]) -> bool:
        """Teach a view of a place, from one photo or a TBL pair. A photo shows one place at most."""
        key = content_of(shots[0])
        standing = self._facts.get(VIEW, key)
        shots = [_with_known_pose(shot, standing) for shot in shots]
        taught_as = digest(fold(place), fold(name), [(content_of(shot), shot.get("pose")) for shot in shots])
        same = self._same(VIEW, key, taught_as)
        if any(standing in (None, fact) or self._facts.index.is_undone(fact) for fact in same):
            return False
        self._commit(
            VIEW,
            key,
            View(place=self._places.enrol(place), name=tidy(name), shots=shots, taught_as=taught_as),
        )
        return True

    def _commit(self, kind: str, key: str, value: object) -> None:
        self._facts.commit([Draft(kind, key, value)], self._action)

    def _same(self, kind: str, key: str, taught_as: str) -> list[Fact]:
        """The times that just this was taught before. What was then taken back must not return."""
        history = self._facts.index.history(kind, key)
        return [fact for fact in history if fact.value and fact.value["taught_as"] == taught_as]


def _with_known_pose(shot: Shot, standing: Fact | None) -> Shot:
    """A photo that comes again without its pose file keeps the pose that it had."""
    earlier = [each for each in shots_in(standing) if each["photo"] == shot["photo"]] if standing else []
    return earlier[0] if earlier and has_pose(earlier[0]) and not has_pose(shot) else shot


def annotation_of(lesson: Lesson) -> Annotation:
    """A stored lesson's mask, with ids for its classes."""
    return Annotation.from_png(tuple(lesson["classes"]), base64.b64decode(lesson["mask"]))
