"""The paper's variants. Each use of the horizon is a price on matching across it."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from vision.arrays import Array
from vision.paper.labels.patches import ABOVE, BELOW, ON, ZONES

SMALL_PENALTY, LARGE_PENALTY = 0.1, 0.2
BARRED = 2.0  # similarities lie between 0 and 1, so no likeness makes up for this


class Horizon(Enum):
    IGNORED = auto()  # the baselines
    RETRIEVAL_SETS = auto()
    CONCATENATION = auto()
    PENALTY = auto()


class Settings(NamedTuple):
    horizon: Horizon = Horizon.RETRIEVAL_SETS
    texture: bool = True

    def penalties(self) -> Array:
        """What a match loses, by the zone asked about (rows) and the zone taught (columns)."""
        # A third histogram with one full bin adds 1 to the sum of intersections where the zones agree.
        # Similarity here is the mean over the other histograms, so that 1 is divided by their number.
        concatenated = 1 / (2 if self.texture else 1)
        near, far = {
            Horizon.IGNORED: (0.0, 0.0),
            Horizon.RETRIEVAL_SETS: (BARRED, 2 * BARRED),  # finite, for when a zone has no lessons
            Horizon.CONCATENATION: (concatenated, concatenated),
            Horizon.PENALTY: (SMALL_PENALTY, LARGE_PENALTY),
        }[self.horizon]
        table = np.zeros((ZONES, ZONES))  # a patch with no pose matches any other freely
        table[ON, [ABOVE, BELOW]] = near
        table[ABOVE, BELOW] = far
        return table + table.T
