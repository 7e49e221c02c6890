"""Labelling after Wang, Schindler and Essa (UbiComp 2012). See docs/methods/horizon-paper.md."""

from vision.paper.labels.labeller import Labeller
from vision.paper.labels.learner import learn, study
from vision.paper.labels.settings import Horizon, Settings

__all__ = ["Horizon", "Labeller", "Settings", "learn", "study"]
