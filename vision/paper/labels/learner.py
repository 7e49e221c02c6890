"""From lessons to a table of labelled patches."""

from collections.abc import Sequence

import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle, Mask
from vision.labels import Lesson
from vision.paper.glance import Glance
from vision.paper.labels.patches import COLOUR_BINS, class_counts, colour_counts, zones_of
from vision.paper.labels.texture import WORDS, learn_codebook, surface_of, word_counts

CODEBOOK_LESSONS = 16
LEAST_COVER = 0.25  # of the class's best-covered patch in the same lesson


def study(glance: Glance, mask: Mask, texture: bool) -> Bundle:
    """Texture waits for the codebook, so the grey photo is kept: its descriptors would be 12 times larger."""
    bundle = {
        "colours": colour_counts(glance),
        "zones": zones_of(glance),
        "cover": class_counts(glance, mask),
    }
    return bundle | (surface_of(glance) if texture else {})


def learn(lessons: Sequence[Lesson], class_count: int, memo: Bundle, texture: bool) -> Bundle:
    """`memo` keeps the codebook and each lesson's words for as long as they hold."""
    lessons = sorted(lessons, key=lambda lesson: lesson.id)
    model = {"class_count": np.array([class_count])}
    if not lessons:
        nothing = np.zeros(0, np.uint8)
        return model | {"classes": nothing, "zones": nothing, "colours": nothing.reshape(0, COLOUR_BINS)}
    if texture:
        _refresh(memo, lessons)
        model["codebook"] = memo["codebook"]
    parts = [_taught_patches(lesson, class_count, memo if texture else None) for lesson in lessons]
    return model | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _refresh(memo: Bundle, lessons: Sequence[Lesson]) -> None:
    # Ids are hashes, so the lowest are a fair sample, and one that a further lesson seldom changes.
    sources = lessons[:CODEBOOK_LESSONS]
    ids = np.array([lesson.id for lesson in sources])
    if not np.array_equal(memo.get("sources", []), ids):
        memo.clear()
        memo.update(codebook=learn_codebook([lesson.load() for lesson in sources]), sources=ids)
    for gone in memo.keys() - {"codebook", "sources", *(lesson.key for lesson in lessons)}:
        del memo[gone]


def _taught_patches(lesson: Lesson, class_count: int, memo: Bundle | None) -> Bundle:
    bundle = lesson.load()
    classes = _patch_classes(bundle["cover"], lesson.classes, class_count)
    taught = classes != UNKNOWN
    part = {
        "classes": classes[taught],
        "zones": bundle["zones"][taught],
        "colours": bundle["colours"][taught],
    }
    if memo is not None:
        if lesson.key not in memo:
            memo[lesson.key] = _annotated_words(bundle, memo["codebook"])
        part["words"] = memo[lesson.key][taught]
    return part


def _annotated_words(bundle: Bundle, codebook: Array) -> Array:
    annotated = np.flatnonzero(bundle["cover"].any(axis=1))
    words = np.zeros((len(bundle["cover"]), WORDS), np.uint8)
    if len(annotated):
        words[annotated] = word_counts(bundle, codebook, annotated)
    return words


def _patch_classes(cover: Array, numbers: Sequence[int], class_count: int) -> Array:
    """Each patch's commonest class; UNKNOWN where a stroke only grazes it."""
    merged = np.zeros((len(cover), class_count), np.int64)
    for pixels, number in zip(cover.T, numbers, strict=False):
        if number != UNKNOWN:
            merged[:, number] += pixels
    classes = merged.argmax(axis=1)
    enough = merged.max(axis=1) > LEAST_COVER * merged.max(axis=0)[classes]
    return np.where(enough, classes, UNKNOWN).astype(np.uint8)
