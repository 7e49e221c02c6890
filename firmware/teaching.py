"""Teaching. Every way in, be it a command, a file or the demo, ends in these few functions."""

import base64
from collections.abc import Sequence
from functools import cached_property

from store.checksum import digest
from store.errors import BadFileError
from store.fact import Draft, Fact
from store.facts import Action, Facts
from store.formats.annotation import Annotation
from store.names import fold, tidy
from store.records import CLASS, LESSON, PLACE, VIEW, Lesson, Shot, View, content_of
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
        taught_as = digest(annotation.digest, shot.get("pose"))
        if self._is_known(LESSON, content_of(shot), taught_as):
            return False
        drafts: list[Draft] = []
        register = Register(self._facts, CLASS)
        classes = [register.enrol(name, drafts) for name in annotation.classes]
        if len(register.names) > MOST_CLASSES:
            raise BadFileError(shot["source"], f"its lesson would make more than {MOST_CLASSES} classes")
        mask = base64.b64encode(annotation.to_png()).decode()
        lesson = Lesson(shot=shot, classes=classes, mask=mask, taught_as=taught_as)
        self._facts.commit([*drafts, Draft(LESSON, content_of(shot), lesson)], self._action)
        return True

    def view(self, place: str, name: str, shots: Sequence[Shot]) -> bool:
        """Teach a view of a place, from one photo or a TBL pair. A photo shows one place at most."""
        taught_as = digest(fold(place), fold(name), [(content_of(shot), shot.get("pose")) for shot in shots])
        if self._is_known(VIEW, content_of(shots[0]), taught_as):
            return False
        drafts: list[Draft] = []
        place_id = self._places.enrol(place, drafts)
        view = View(place=place_id, name=tidy(name), shots=list(shots), taught_as=taught_as)
        drafts.append(Draft(VIEW, content_of(shots[0]), view))
        before = self._facts.get(VIEW, content_of(shots[0]))
        if before and (left := before.value["place"]) != place_id and len(views_of(self._facts, left)) == 1:
            drafts.append(self._places.strike(left))  # its only view was filed under the wrong name
        self._facts.commit(drafts, self._action)
        return True

    def forget(self, fact: Fact) -> bool:
        self._facts.commit([Draft(fact.kind, fact.key, None)], self._action)
        return True

    def _is_known(self, kind: str, key: str, taught_as: str) -> bool:
        """Whether it stands already, or was taken back and so must not return."""
        standing = self._facts.get(kind, key)
        index = self._facts.index
        same = [
            fact for fact in index.history(kind, key) if fact.value and fact.value["taught_as"] == taught_as
        ]
        return any(standing in (None, fact) or index.is_undone(fact) for fact in same)


def annotation_of(lesson: Lesson) -> Annotation:
    """A stored lesson's mask, with ids for its classes."""
    return Annotation.from_png(tuple(lesson["classes"]), base64.b64decode(lesson["mask"]))


def views_of(facts: Facts, place: str) -> list[Fact]:
    """Oldest first."""
    return sorted(
        (view for view in facts.all(VIEW) if view.value["place"] == place), key=lambda view: view.id
    )
