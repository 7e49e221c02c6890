"""The taught patch most like a given one, by histogram intersection, in each zone."""

from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle
from vision.paper.labels.patches import ZONES

KD_FOREST: dict[str, bool | int | float | str] = {"algorithm": 1, "trees": 4}
L1 = 2  # FLANN's number for the distance
CHECKS = 256  # taught patches compared for each one asked about


def histograms_of(patches: Bundle) -> Array:
    """Colour, and texture if there is any, with equal weights that sum to 1."""
    parts = [patches[name].astype(np.float32) for name in ("colours", "words") if name in patches]
    return np.hstack([part / (len(parts) * part.sum(axis=1, keepdims=True)) for part in parts])


class Matches(NamedTuple):
    similarity: Array  # (patches, ZONES); minus infinity where nothing was found
    classes: Array  # (patches, ZONES)

    def winners(self, penalties: Array) -> Array:
        classes: Array = self.classes[np.arange(len(penalties)), (self.similarity - penalties).argmax(axis=1)]
        return classes


class Neighbours:
    def __init__(self, model: Bundle) -> None:
        histograms = histograms_of(model)
        self.zones: list[int] = np.unique(model["zones"]).tolist()
        self._classes, self._indexes = {}, {}
        for zone in self.zones:
            members = model["zones"] == zone
            self._classes[zone] = model["classes"][members]
            cv2.setRNGSeed(1)  # the trees split at random
            self._indexes[zone] = cv2.flann.Index(histograms[members], KD_FOREST, L1)

    def search(self, histograms: Array, wanted: Array) -> Matches:
        """`wanted` (patches, ZONES) says where to look for each patch."""
        shape = len(histograms), ZONES
        matches = Matches(np.full(shape, -np.inf), np.full(shape, UNKNOWN, np.uint8))
        for zone, index in self._indexes.items():
            if (asked := wanted[:, zone]).any():
                rows, distances = index.knnSearch(histograms[asked], 1, params={"checks": CHECKS})
                # For histograms that each sum to 1, the intersection is 1 less half the L1 distance.
                matches.similarity[asked, zone] = 1 - distances[:, 0] / 2
                matches.classes[asked, zone] = self._classes[zone][rows[:, 0]]
        return matches
