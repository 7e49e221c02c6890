"""Fit the model to a set of lessons."""

from collections.abc import Sequence

import numpy as np

from vision.arrays import UNKNOWN, Bundle
from vision.labels.lesson import Lesson


def learn(lessons: Sequence[Lesson], class_count: int) -> Bundle:
    gram, moment = np.eye(312), np.zeros((312, class_count))
    for lesson in sorted(lessons, key=lambda lesson: lesson.key):
        bundle = lesson.load()
        classes = np.array(lesson.classes, int)[bundle["classes"]]
        features = bundle["features"][classes != UNKNOWN].astype(np.float32)
        gram += features.T @ features
        moment += features.T @ np.eye(class_count)[classes[classes != UNKNOWN]]
    return {"weights": np.ascontiguousarray(np.linalg.solve(gram, moment), np.float32)}
