"""Teaching. Every way in, be it a command, a file or the demo, ends in these few functions."""

import base64
from collections.abc import Sequence
from functools import cached_property, reduce

from firmware.teaching.naming import MOST_CLASSES, checked
from store.checksum import digest
from store.errors import BadFileError, LookbackError
from store.fact import Draft, Fact
from store.facts import Action
from store.formats.annotation import NOT_CLASSES, Annotation, overlaid
from store.formats.photo import decode
from store.names import fold, tidy
from store.records import (
    CLASS,
    LESSON,
    PLACE,
    REFUSAL,
    VIEW,
    VISIT,
    Dab,
    Lesson,
    Shot,
    View,
    Visit,
    content_of,
    has_pose,
    shots_in,
)
from store.register import Register
from store.store import Store

DAB_RADIUS = 0.025


class Teacher:
    """One act of teaching, however many lessons and views it brings. Methods say if anything changed."""

    def __init__(self, store: Store) -> None:
        self._store, self._facts = store, store.facts
        self._action = Action()

    @cached_property
    def _places(self) -> Register:
        return Register(self._facts, PLACE)

    def lesson(self, shot: Shot, annotation: Annotation, insist: bool = False) -> bool:
        """Teach what parts of a photo show, in place of any earlier file's lesson on that photo.

        What was undone or removed does not return, unless a person insists.
        """
        key = content_of(shot)
        standing = self._facts.get(LESSON, key)
        shot = _with_known_pose(shot, standing)
        taught_as = digest(annotation.digest, shot.get("pose"))
        same = self._same(LESSON, key, taught_as)
        undone = same and self._facts.index.is_undone(same[-1])
        if standing in same or (not insist and (undone or self._facts.get(REFUSAL, digest(key, taught_as)))):
            return False
        dabs = standing.value.get("dabs", []) if standing else []
        self._teach(shot, reduce(overlaid, [*self._drawn(shot, dabs), annotation]), taught_as, dabs)
        return True

    def dab(self, shot: Shot, name: str, x: float, y: float, radius: float = DAB_RADIUS) -> None:
        """Add a disc of one class to a photo's lesson. x, y and the radius are shares of its size."""
        name, classes = checked(name, CLASS), Register(self._facts, CLASS)
        check_spot(x, y)
        self._check_room(classes, [name], shot)
        new = classes.enrol(name), x, y, radius
        layers, taught_as, dabs = self._drawn(shot, [new]), "", [new]
        if standing := self._facts.get(LESSON, content_of(shot)):
            layers.insert(0, named_annotation(standing.value, classes))
            # The file that the lesson came from is still known, so importing it again changes nothing.
            taught_as, dabs = standing.value["taught_as"], [*standing.value.get("dabs", []), new]
        self._teach(_with_known_pose(shot, standing), reduce(overlaid, layers), taught_as, dabs)

    def withdraw_lesson(self, key: str) -> bool:
        """For a file that has been emptied. Dabs were never its own, so they stay."""
        if not (standing := self._facts.get(LESSON, key)) or not standing.value["taught_as"]:
            return False
        shot, dabs = standing.value["shot"], standing.value.get("dabs", [])
        if drawn := self._drawn(shot, dabs):
            self._teach(shot, reduce(overlaid, drawn), "", dabs)
        else:
            self._commit(LESSON, key, None)
        return True

    def remove_lesson(self, lesson: Fact) -> None:
        self._commit(LESSON, lesson.key, None)
        self._commit(REFUSAL, digest(lesson.key, lesson.value["taught_as"]), True)

    def _drawn(self, shot: Shot, dabs: Sequence[Dab]) -> list[Annotation]:
        if not dabs:
            return []
        classes, size = Register(self._facts, CLASS), decode(self._store.photos.get(shot["photo"]), 1)[1]
        return [Annotation.dab(name, size, *disc) for key, *disc in dabs if (name := classes.name(key))]

    def _check_room(self, classes: Register, names: Sequence[str], shot: Shot) -> None:
        if classes.count() + sum(classes.find(name) is None for name in names) > MOST_CLASSES:
            raise BadFileError(shot["source"], f"its lesson would make more than {MOST_CLASSES} classes")

    def _teach(self, shot: Shot, annotation: Annotation, taught_as: str, dabs: Sequence[Dab]) -> None:
        register = Register(self._facts, CLASS)
        self._check_room(register, annotation.classes, shot)
        classes = [register.enrol(name) for name in annotation.classes]
        mask = base64.b64encode(annotation.to_png()).decode()
        lesson = Lesson(shot=shot, classes=classes, mask=mask, taught_as=taught_as)
        if dabs:
            lesson["dabs"] = list(dabs)
        self._commit(LESSON, content_of(shot), lesson)

    def view(self, place: str, name: str, shots: Sequence[Shot], insist: bool = False) -> bool:
        """Teach a view of a place, from one photo or a TBL pair. A photo shows one place at most."""
        key = content_of(shots[0])
        standing = self._facts.get(VIEW, key)
        shots = [_with_known_pose(shot, standing) for shot in shots]
        if standing and len(shots) == 1:
            shots += standing.value["shots"][1:]  # the photo's partner still gives its depth
        place, name = checked(place, PLACE), checked(name, VIEW)
        taught_as = digest(fold(place), fold(name), [(content_of(shot), shot.get("pose")) for shot in shots])
        same = self._same(VIEW, key, taught_as)
        if not insist and any(standing in (None, fact) or self._facts.index.is_undone(fact) for fact in same):
            return False
        self._commit(
            VIEW,
            key,
            View(place=self._places.enrol(place), name=tidy(name), shots=shots, taught_as=taught_as),
        )
        return True

    def visit(
        self, frame: Fact, place: str | None, view: str = "", note: str = "", learn: bool = True
    ) -> None:
        """Say at which place (an id) a frame was, if any. With `learn`, the place takes it as a view."""
        key = content_of(frame.value)
        drafts = [Draft(VISIT, frame.key, Visit(place=place, view=tidy(view), note=note))]
        standing = self._facts.get(VIEW, key)
        if standing and not standing.value.get("from_visit"):
            if (shown := self._places.current(standing.value["place"])) and shown != place:
                raise LookbackError(
                    f'this photo was taught as a view of "{self._places.name(shown)}". '
                    "To change that, mark it as a view of another place"
                )
        elif place and learn:
            learned = View(place=place, name=tidy(view), shots=[frame.value], taught_as="", from_visit=True)
            drafts.append(Draft(VIEW, key, learned))
        elif standing:
            drafts.append(Draft(VIEW, key, None))
        self._facts.commit(drafts, self._action)

    def _commit(self, kind: str, key: str, value: object) -> None:
        self._facts.commit([Draft(kind, key, value)], self._action)

    def _same(self, kind: str, key: str, taught_as: str) -> list[Fact]:
        """The times that just this was taught before. What was then taken back must not return."""
        history = self._facts.index.history(kind, key)
        return [fact for fact in history if fact.value and fact.value["taught_as"] == taught_as]


def check_spot(x: float, y: float) -> None:
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise LookbackError(f"{x:g} {y:g}: x and y are shares of the photo's width and height, from 0 to 1")


def _with_known_pose(shot: Shot, standing: Fact | None) -> Shot:
    """A photo that comes again without its pose file keeps the pose that it had."""
    earlier = [each for each in shots_in(standing) if each["photo"] == shot["photo"]] if standing else []
    return earlier[0] if earlier and has_pose(earlier[0]) and not has_pose(shot) else shot


def annotation_of(lesson: Lesson) -> Annotation:
    """A stored lesson's mask, with ids for its classes."""
    return Annotation.from_png(tuple(lesson["classes"]), base64.b64decode(lesson["mask"]))


def named_annotation(lesson: Lesson, classes: Register) -> Annotation:
    """A stored lesson's mask, with its classes as they are now called."""
    names = [classes.name(key) or NOT_CLASSES[0] for key in lesson["classes"]]
    return Annotation.of(names, annotation_of(lesson).mask)
