"""How good is my teaching? Each photo is labelled by a labeller that never saw its lesson."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import NoLessonsError, class_names
from firmware.frames.shots import image_of, pose_of
from store.names import counted
from store.records import Lesson
from vision.arrays import UNKNOWN, Array, Bundle, size_of
from vision.engines import Labeller

MOST_LEFT_OUT_SINGLY = 40  # each costs one learning
FOLDS = 10
MOST_JUDGED = 200
FEW_PHOTOS = 5
NOTABLE_SHARE = 0.1  # of a class: a lesser fault is not worth advice
MOST_PAIRS = 3


@dataclass(frozen=True)
class Evaluation:
    names: list[str]  # of the classes, sorted
    photos: list[int]  # how many lessons show each
    areas: Array  # (true class, answer or unknown last), in photos' areas
    scheme: str

    def shares(self, row: int) -> Array | None:
        """What a class was called; None if it could not be judged."""
        total = self.areas[row].sum()
        return self.areas[row] / total if total else None

    def accuracy(self) -> float | None:
        """Over all the judged area. "Unknown" counts as wrong."""
        return float(self.areas.trace() / self.areas.sum()) if self.areas.any() else None

    def advice(self) -> Iterator[str]:
        """What to teach next."""
        names, called = self.names, np.zeros_like(self.areas)
        for row, (name, photos) in enumerate(zip(names, self.photos, strict=True)):
            if (shares := self.shares(row)) is not None:
                called[row] = shares
            elif photos == 0:
                yield f'"{name}" is on no photo yet. Mark it on two or more.'
            elif photos == 1:
                yield f'"{name}" is on only one photo, so it cannot be judged. Mark it on another.'
            else:
                yield f'"{name}" could not be judged. Mark it on another photo.'
        mixed = called[:, :-1] * (1 - np.eye(len(names)))
        for _ in range(MOST_PAIRS):
            true, said = divmod(int(mixed.argmax()), len(names))
            if mixed[true, said] >= NOTABLE_SHARE:
                yield (
                    f'{mixed[true, said]:.0%} of "{names[true]}" is called "{names[said]}". '
                    "Mark both on photos where they look alike."
                )
            mixed[true, said] = mixed[said, true] = 0
        for row in np.argsort(-called[:, -1], kind="stable"):
            if called[row, -1] >= NOTABLE_SHARE:
                yield (
                    f'{called[row, -1]:.0%} of "{names[row]}" is called unknown. '
                    "Mark it in more places, lights and distances."
                )
        if few := [f'"{names[row]}"' for row, n in enumerate(self.photos) if 1 < n < FEW_PHOTOS]:
            yield f"Fewer than {FEW_PHOTOS} photos show {', '.join(few)}, so those figures are rough."


def evaluate(analyst: Analyst) -> Evaluation:
    engine, taught = analyst.engine, analyst.lessons.taught()
    if not taught.classes:
        raise NoLessonsError(engine.store)
    count, shown = len(taught.classes), [set(each.classes) - {UNKNOWN} for each in taught.lessons]
    groups = left_out(shown)
    areas, judged = np.zeros((count, count + 1)), 0
    memo: Bundle = {}
    for group in engine.feedback.progress(groups, "Evaluating"):
        rest = [i for i in range(len(shown)) if i not in group and shown[i]]
        # A class that the rest never show cannot be got right, so it says nothing of the teaching.
        fair = sorted(set().union(*(shown[i] for i in rest)) & set().union(*(shown[i] for i in group)))
        if not fair:
            continue
        labeller = engine.method.labeller(engine.method.learn([taught.lessons[i] for i in rest], count, memo))
        for i in group:
            with engine.feedback.one_file():
                lesson = engine.store.facts.index.fact(taught.fact_ids[i]).value
                found = _confusion(analyst, labeller, lesson, count)[fair]
                areas[fair] += found
                judged += bool(found.any())

    total = sum(map(bool, shown))
    how = (
        "one photo at a time"
        if total <= MOST_LEFT_OUT_SINGLY
        else f"one of {FOLDS} groups of photos at a time"
    )
    scheme = f"Judged {judged} of {counted(total, 'photo')}, leaving out {how}."
    # Classes that are only listed get an empty row and column.
    names, photos = class_names(engine.store), Counter(each for own in shown for each in own)
    rows = [taught.classes.index(key) if key in taught.classes else -1 for key in names]
    areas = np.pad(areas, (0, 1))[np.ix_(rows, [*rows, count])]
    return Evaluation(list(names.values()), [photos[row] for row in rows], areas, scheme)


def left_out(shown: Sequence[set[int]]) -> list[set[int]]:
    """The groups of lessons to leave out in turn, given the classes that each lesson shows."""
    useful = [i for i, classes in enumerate(shown) if classes]
    if len(useful) <= MOST_LEFT_OUT_SINGLY:
        return [{i} for i in useful]
    seen: Counter[int] = Counter()
    turns = {}
    for i in useful:  # classes take turns, so that a rare one is judged too
        turns[i] = min(seen[each] for each in shown[i])
        seen.update(shown[i])
    judged = sorted(useful, key=turns.__getitem__)[:MOST_JUDGED]
    # Dealt in this order, the few photos of a rare class go to different groups.
    judged.sort(key=lambda i: min((seen[each], each) for each in shown[i]))
    return [set(judged[fold::FOLDS]) for fold in range(FOLDS)]


def _confusion(analyst: Analyst, labeller: Labeller, lesson: Lesson, count: int) -> Array:
    store, method = analyst.engine.store, analyst.engine.method
    truth, image = analyst.lessons.truth(lesson), image_of(store, lesson["shot"], method.pixels)
    labelling = labeller.label(method.look(image, pose_of(store, lesson["shot"])))
    said, marked = labelling.full_map(image, size_of(truth), False), truth != UNKNOWN
    pairs = truth[marked].astype(np.uint16) * (count + 1) + np.minimum(said[marked], count)
    return np.bincount(pairs, minlength=count * (count + 1)).reshape(count, -1) / truth.size
