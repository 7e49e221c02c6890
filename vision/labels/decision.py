"""Weigh a verdict against what was taught: which class, and is it like anything taught at all?"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array, Bundle
from vision.labels import kernel
from vision.labels.context import Verdict
from vision.labels.features import colour_code

FULL_CONFIDENCE = 0.65  # more proves nothing: a lone class scores 1 everywhere
DISTANCE_WEIGHT = 1.0
ODDNESS_WEIGHT = 1.8
ALLOWANCE = 0.11
SPARSE_ALLOWANCE = 0.41  # among few examples, even a taught thing is far from the nearest
CLEAR_CONFIDENCE = 0.84  # a model's usual best score on its own examples, if its classes are distinct
CROWDING_GAIN = 1.5
MOST_CROWDING_ALLOWANCE = 0.2
USUAL_STRANGENESS = 0.5  # of the most familiar quarter of a new photo from the teaching's camera
MOST_SHIFT = 0.2
SAME_DISTANCE = 0.4
# In the colour code, where 0.1 is 20 units of lightness, or grey against a faint tint.
COLOUR_TOLERANCE = 0.3
PLAIN_COLOUR_TOLERANCE = 0.12

# In CIELAB units, over a whole frame.
DARK_LIGHTNESS = 10.0
PLAIN_SPREAD = 5.0
BLANK_SPREAD = 1.0
BLANK_CHROMA = 10.0


class Decision(NamedTuple):
    votes: Array  # (taught classes, points); the highest wins
    margin: Array  # above 0 where the point is known


def decide(model: Bundle, verdict: Verdict, colours: Array) -> Decision:
    """For points spread over a whole photo, with these colours."""
    votes, trust = verdict.votes, model["trust_in_axes"]
    if is_dark(colours):
        return Decision(votes, np.full_like(verdict.distance, -1))
    margin = np.minimum(verdict.confidence, FULL_CONFIDENCE) + _allowance(model)
    strangeness = DISTANCE_WEIGHT * verdict.distance

    mismatch = _colour_mismatch(model, colours)
    if _spread(colours) > PLAIN_SPREAD:
        strangeness += ODDNESS_WEIGHT * trust * verdict.oddness
        strangeness -= trust * _shift(strangeness)
        mismatch /= COLOUR_TOLERANCE**2
    else:
        # The network sets each cell against its whole frame, so all plain frames look alike to it, and
        # all look odd. Colour is what tells them apart.
        mismatch /= PLAIN_COLOUR_TOLERANCE**2
        votes = votes - mismatch
    margin -= strangeness
    if is_plain_grey(colours):
        # A covered lens or a failed exposure, unless a lesson looked just the same.
        margin = np.minimum(margin, SAME_DISTANCE - verdict.distance)
    return Decision(votes, np.minimum(margin, 1 - mismatch[votes.argmax(axis=0), np.arange(len(colours))]))


def is_dark(colours: Array) -> bool:
    """Of CIELAB colours (points, 3) spread over a whole frame."""
    return bool(np.count_nonzero(colours[:, 0] > DARK_LIGHTNESS) < 0.01 * len(colours))


def is_plain_grey(colours: Array) -> bool:
    return bool(_spread(colours) < BLANK_SPREAD and np.hypot(*colours[:, 1:].mean(axis=0)) < BLANK_CHROMA)


def _spread(colours: Array) -> float:
    return float(cv2.meanStdDev(colours[None])[1].max())


def _allowance(model: Bundle) -> Array:
    """Classes that are many or alike share their scores, so a low score says less."""
    crowding = CROWDING_GAIN * (CLEAR_CONFIDENCE - model["usual_confidence"])
    sparseness = SPARSE_ALLOWANCE * (1 - model["trust_in_axes"]) ** 2
    allowance: Array = ALLOWANCE + sparseness + crowding.clip(0, MOST_CROWDING_ALLOWANCE)
    return allowance


def _shift(strangeness: Array) -> float:
    """How much another lens or light has made the whole photo strange. Bounded: all of it may be new."""
    quarter = len(strangeness) // 4
    return min(max(float(np.partition(strangeness, quarter)[quarter]) - USUAL_STRANGENESS, 0), MOST_SHIFT)


def _colour_mismatch(model: Bundle, colours: Array) -> Array:
    """The squared distance from each colour to the nearest seen in each class (taught classes, points)."""
    likeness = kernel.log_likeness(model["palette"], colour_code(colours))
    palettes = pairwise([0, *model["palette_ends"].tolist()])
    return np.array([-2 * likeness[start:end].max(axis=0) for start, end in palettes])
