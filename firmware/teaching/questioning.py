"""What to ask the user. `Teacher.dab` takes an answer, and `skip` a refusal."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import Learned, NoLessonsError, class_names
from firmware.drawing import pictures
from firmware.frames.shots import image_of, pose_of
from firmware.teaching.teacher import DAB_RADIUS, annotation_of, check_spot
from store.errors import LookbackError
from store.fact import Draft
from store.facts import Action
from store.needs import is_pruned
from store.records import FRAME, LESSON, SKIP, Shot, content_of
from store.store import Store
from vision import arrays, labels, questions
from vision.arrays import UNKNOWN, Mask
from vision.labels.labelling import Evidence

POOL_FRAMES = 32  # looked at for one batch of questions
MOST_LISTED = 20_000  # to draw them from. Frames' keys are digests or random, so the first are a fair sample
MOST_GUESSES = 5
PICTURE_SIDE_PX = 800


@dataclass(frozen=True)
class Question:
    frame_id: str
    shot: Shot
    x: float  # shares of the photo's width, height and width, as `Teacher.dab` takes them
    y: float
    radius: float
    guesses: list[str]  # class names, likeliest first
    known: bool  # False if the spot is like nothing taught
    worth: float  # compares questions of one batch

    @property
    def text(self) -> str:
        return f"Is this {self.guesses[0]}?" if self.known else f"What is this? Perhaps {self.guesses[0]}."


class Questioner:
    def __init__(self, analyst: Analyst) -> None:
        self._engine, self._lessons, self._store = analyst.engine, analyst.lessons, analyst.engine.store

    def about(self, frame_id: str, shot: Shot, count: int = 1) -> list[Question]:
        """The best questions on one stored photo. `frame_id` is only handed back."""
        learned = self._learned()
        return self._questions(learned, [(frame_id, shot)], [self._survey(learned, shot)], count)

    def at(self, frame_id: str, shot: Shot, x: float, y: float) -> Question:
        """The guesses for a spot that the user chose."""
        check_spot(x, y)
        learned = self._learned()
        evidence = self._evidence(learned, shot)[0]
        nearest = np.hypot(*(evidence.points - (x, y)).T).argmin()
        guesses = self._named(
            learned, evidence.taught[np.argsort(-evidence.votes[:, nearest], kind="stable")]
        )
        return Question(frame_id, shot, x, y, DAB_RADIUS, guesses, bool(evidence.margin[nearest] > 0), 0.0)

    def best(self, count: int = 1) -> list[Question]:
        """The best questions on a sample of the store's frames. Each answer or skip draws a new sample."""
        learned = self._learned()
        return self._questions(learned, *self._pool(learned), count)

    def photos(self, count: int = 1) -> list[tuple[str, Shot]]:
        """The frames most worth annotating in full, best first, each with its id."""
        frames, surveys = self._pool(self._learned())
        return [frames[i] for i in questions.choose_photos(surveys, count)]

    def _learned(self) -> Learned:
        if (learned := self._lessons.learned()) is None:
            raise NoLessonsError(self._store)
        return learned

    def _pool(self, learned: Learned) -> tuple[list[tuple[str, Shot]], list[questions.Survey]]:
        index, feedback = self._store.facts.index, self._engine.feedback
        listed, digests = list(islice(index.standing_ids(FRAME), MOST_LISTED)), index.summary().digests
        draw = random.Random(digests.get(LESSON, 0) ^ digests.get(SKIP, 0))
        frames, surveys = {}, []
        drawn = map(index.fact, draw.sample(listed, len(listed)))
        pool = list(islice((each for each in drawn if not is_pruned(self._store.facts, each)), POOL_FRAMES))
        for frame in feedback.progress(pool, "Looking"):
            with feedback.one_file():
                if content_of(frame.value) not in frames:
                    surveys.append(self._survey(learned, frame.value))
                    frames[content_of(frame.value)] = frame.key, frame.value
        return list(frames.values()), surveys

    def _survey(self, learned: Learned, shot: Shot) -> questions.Survey:
        evidence, image = self._evidence(learned, shot)
        return questions.survey(evidence, image, self._closed(shot, image.shape[:2]))

    def _evidence(self, learned: Learned, shot: Shot) -> tuple[Evidence, arrays.Image]:
        if not isinstance(learned.labeller, labels.Labeller):
            raise LookbackError(
                f"questions need the default engine, not {self._engine.name}. The answers teach every engine"
            )
        method = self._engine.method
        image = image_of(self._store, shot, method.pixels)
        evidence = learned.labeller.label(method.look(image, pose_of(self._store, shot))).evidence()
        if evidence is None:
            raise LookbackError(f"{self._store.folder}: its lessons mark too little to learn from")
        return evidence, image

    def _closed(self, shot: Shot, shape: tuple[int, ...]) -> Mask:
        """Where the user has annotated or skipped."""
        lesson = self._store.facts.get(LESSON, content_of(shot))
        closed = annotation_of(lesson.value).mask != UNKNOWN if lesson else np.zeros(shape, bool)
        for x, y in _skipped(self._store, shot):
            closed[round(y * (closed.shape[0] - 1)), round(x * (closed.shape[1] - 1))] = True
        return closed.astype(np.uint8)

    def _questions(
        self, learned: Learned, frames: list[tuple[str, Shot]], surveys: list[questions.Survey], count: int
    ) -> list[Question]:
        return [
            Question(
                *frames[it.survey],
                it.x,
                it.y,
                DAB_RADIUS,
                self._named(learned, it.ranked),
                it.known,
                it.worth,
            )
            for it in questions.choose(surveys, count)
        ]

    def _named(self, learned: Learned, numbers: Iterable[int]) -> list[str]:
        names = class_names(self._store)
        return [names[learned.classes[each]] for each in islice(numbers, MOST_GUESSES)]


def ringed(store: Store, question: Question) -> Image.Image:
    """The question over its photo, with a ring just outside the spot."""
    photo = Image.fromarray(image_of(store, question.shot, PICTURE_SIDE_PX**2 // 2))
    photo = ImageOps.contain(photo, (PICTURE_SIDE_PX, PICTURE_SIDE_PX))
    draw, centre = ImageDraw.Draw(photo), (question.x * photo.width, question.y * photo.height)
    draw.circle(centre, question.radius * photo.width + 7, outline=pictures.INK, width=7)
    draw.circle(centre, question.radius * photo.width + 5, outline=pictures.HORIZON, width=3)
    return pictures.captioned(photo, question.text)


def skip(store: Store, shot: Shot, x: float, y: float) -> None:
    """Never ask about this spot again. Undo takes it back."""
    check_spot(x, y)
    store.facts.commit([Draft(SKIP, content_of(shot), [*_skipped(store, shot), [x, y]])], Action())


def _skipped(store: Store, shot: Shot) -> list[list[float]]:
    return fact.value if (fact := store.facts.get(SKIP, content_of(shot))) else []
