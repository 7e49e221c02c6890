"""A name that is used again for another photo, whose annotation came first and so taught the old one."""

import cv2
import numpy as np

from firmware.teaching.teacher import Teacher, annotation_of, named_annotation
from store.fact import Fact
from store.formats.photo import decode
from store.records import CLASS, LESSON
from store.register import Register
from store.store import Store
from vision.arrays import Array, Mask

SIZE = (128, 96)
BEYOND_CHANCE = 0.18  # shapes drawn well inside things follow their own photo's edges less than a stranger's
CLEARLY = 0.05  # how much better outlines must fit one photo's edges than the other's, as a correlation
SAME_PICTURE = 0.9  # of the two photos' edges: the new one is then the old one, retouched


def take_back(store: Store, old_content: str, new_jpeg: bytes, is_soon: bool) -> bool:
    """If the old photo's latest annotation was drawn on the new one, put its lesson back as it was.

    The outlines tell which photo it was drawn on. Where they cannot, `is_soon` does.
    """
    facts = store.facts
    lesson = facts.get(LESSON, facts.index.key_from(LESSON, old_content) or "")
    if not (lesson and lesson.value["taught_as"]):
        return False
    old, new = _edges(store.photos.get(lesson.value["shot"]["photo"])), _edges(new_jpeg)

    def lead(fact: Fact) -> float:
        return _lead(annotation_of(fact.value).mask, old, new)

    if _correlation(old, new) > SAME_PICTURE or lead(lesson) < (-CLEARLY if is_soon else CLEARLY):
        return False
    for fact in reversed(facts.index.history(LESSON, lesson.key)):
        if facts.index.is_undone(fact):
            continue
        if not (fact.value and fact.value["taught_as"]):
            break
        # It may have been saved more than once before its photo came.
        if fact.value["taught_as"] != lesson.value["taught_as"] and lead(fact) < CLEARLY:
            earlier = named_annotation(fact.value, Register(facts, CLASS))
            Teacher(store).lesson(fact.value["shot"], earlier, insist=True)
            return True
    Teacher(store).withdraw_lesson(lesson.key)
    return True


def _lead(mask: Mask, old: Array, new: Array) -> float:
    """How much better a mask's outlines follow the new edges than the old. 0 if they follow neither."""
    small = cv2.resize(mask, SIZE, interpolation=cv2.INTER_NEAREST)
    outlines = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    to_old, to_new = _correlation(outlines, old), _correlation(outlines, new)
    return to_new - to_old if max(to_old, to_new) > BEYOND_CHANCE else 0.0


def _edges(jpeg: bytes) -> Array:
    image = cv2.resize(decode(jpeg, SIZE[0] * SIZE[1])[0], SIZE, interpolation=cv2.INTER_AREA)
    across, down = (cv2.Sobel(image, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))
    return np.asarray((across**2 + down**2).sum(axis=2) ** 0.25)  # so that faint edges count too


def _correlation(a: Array, b: Array) -> float:
    return float(np.corrcoef(a.ravel(), b.ravel())[0, 1]) if np.ptp(a * 1.0) and np.ptp(b) else 0.0
