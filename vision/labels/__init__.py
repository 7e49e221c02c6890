"""The default engine's labeller: lessons in, a class for each part of a photo out."""

from vision.labels.labeller import Labeller
from vision.labels.labelling import Labelling
from vision.labels.learner import learn
from vision.labels.lesson import Lesson, study

VERSION = 5  # raise it when a cached bundle or an answer changes

__all__ = ["VERSION", "Labeller", "Labelling", "Lesson", "learn", "study"]
