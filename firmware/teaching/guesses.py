"""Guesses that go out for correction. The store remembers each, since editors drop the marks in a file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from firmware.teaching.teacher import named_annotation
from store.checksum import digest
from store.fact import Draft
from store.formats.annotation import Annotation
from store.formats.writing import Picture, Writer
from store.records import CLASS, GUESS, LESSON
from store.register import Register
from store.store import Store
from vision.arrays import Mask


def write_labelme_guess(
    store: Store, folder: Path, picture: Picture, mask: Mask, classes: Sequence[str]
) -> Path:
    """Put one photo and its guess in a folder. Raises BadFileError if a person's file is in the way."""
    return write_guess(store, Writer(folder, "labelme", classes), picture, mask)


def write_guess(store: Store, writer: Writer, picture: Picture, mask: Mask) -> Path:
    photo = hashlib.sha256(picture.data).hexdigest()
    lesson = store.facts.get(LESSON, photo)
    taught = named_annotation(lesson.value, Register(store.facts, CLASS)) if lesson else None
    if writer.form != "labelme":  # whose shapes keep their own marks
        guess = Annotation.of(writer.classes, mask)
        if not guess.classes and writer.form == "png":  # all black, which saved as RGB reads as class 0
            guess = Annotation.of(writer.classes, np.zeros_like(mask))
        if not (taught and taught.digest == guess.digest) and not was_guessed(store, photo, guess):
            store.facts.commit([Draft(GUESS, _key(photo, guess), True)])
    return writer.write(picture, mask, as_guess=True, taught=taught)


def was_guessed(store: Store, photo: str, annotation: Annotation) -> bool:
    return store.facts.get(GUESS, _key(photo, annotation)) is not None


def _key(photo: str, annotation: Annotation) -> str:
    """A mask of several classes is known even beside a recoded photo. A plain one could be anyone's."""
    return digest(annotation.digest, photo if len(annotation.classes) < 2 else "")
