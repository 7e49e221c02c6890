"""The default engine's labeller: lessons in, a class for each part of a photo out."""

from vision.labels.labelling import Labeller, Labelling
from vision.labels.learner import learn
from vision.labels.lesson import Lesson, study

__all__ = ["Labeller", "Labelling", "Lesson", "learn", "study"]
