"""Decide what is like nothing taught."""

import numpy as np

from vision.arrays import Array, Bundle
from vision.labels.context import Verdict

FULL_CONFIDENCE = 0.65  # more proves nothing: a lone class scores 1 everywhere
DISTANCE_WEIGHT = 2.0
ODDNESS_WEIGHT = 3.5
ALLOWANCE = 0.36
SPARSE_ALLOWANCE = 0.4  # among few examples, even a taught thing is far from the nearest

# In CIELAB units, over a whole frame.
DARK_LIGHTNESS = 10.0
PLAIN_SPREAD = 5.0
BLANK_SPREAD = 1.0
BLANK_CHROMA = 10.0
SAME_DISTANCE = 0.25


def margin(model: Bundle, verdict: Verdict, frame_colours: Array) -> Array:
    """Above 0 for each point that is known. `frame_colours` are spread over the whole photo."""
    if np.mean(frame_colours[:, 0] > DARK_LIGHTNESS) < 0.01:
        return np.full_like(verdict.distance, -1)
    trust = model["trust_in_axes"]
    found: Array = np.minimum(verdict.confidence, FULL_CONFIDENCE) - DISTANCE_WEIGHT * verdict.distance
    found += ALLOWANCE + SPARSE_ALLOWANCE * (1 - trust) ** 2
    spread = frame_colours.std(axis=0).max()
    if spread > PLAIN_SPREAD:
        # The network sets each cell against its whole frame, so in a plain one even clear sky is odd.
        found -= ODDNESS_WEIGHT * trust * verdict.oddness
    elif spread < BLANK_SPREAD and np.hypot(*frame_colours[:, 1:].mean(axis=0)) < BLANK_CHROMA:
        # A covered lens or a failed exposure, unless a lesson looked just the same.
        found = np.minimum(found, SAME_DISTANCE - verdict.distance)
    return found
