"""Give each patch of a photo the class of its nearest taught patch."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle, Image, Mask
from vision.geometry import Size
from vision.paper.glance import Glance
from vision.paper.labels.neighbours import Neighbours, histograms_of
from vision.paper.labels.patches import colour_counts, grid_of, zones_of
from vision.paper.labels.settings import Horizon, Settings
from vision.paper.labels.texture import surface_of, word_counts


@dataclass(frozen=True, eq=False)
class Labelling:
    classes: Mask  # (rows, columns) of patches
    class_count: int
    blank: bool = False

    def cells(self) -> Mask:
        return self._answer(guess=False)

    def full_map(self, image: Image, size: Size, guess: bool) -> Mask:
        return np.asarray(
            cv2.resize(self._answer(guess), size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8
        )

    def _answer(self, guess: bool) -> Mask:
        return np.full_like(self.classes, UNKNOWN) if self.blank and not guess else self.classes


class Labeller:
    def __init__(self, model: Bundle, horizon: Horizon) -> None:
        self._codebook = model.get("codebook")
        self._class_count = int(model["class_count"][0])
        self._penalties = Settings(horizon, texture=self._codebook is not None).penalties()
        self._neighbours = Neighbours(model)

    def label(self, sight: Glance) -> Labelling:
        penalties = self._penalties[zones_of(sight)]
        # A zone that costs a whole unit more than the cheapest taught one cannot win, so it is not searched.
        cheapest = penalties[:, self._neighbours.zones].min(axis=1, keepdims=True, initial=np.inf)
        matches = self._neighbours.search(describe(sight, self._codebook), penalties < cheapest + 1)
        classes = matches.winners(penalties).reshape(grid_of(sight.working))
        return Labelling(classes, self._class_count, sight.is_blank)


def describe(glance: Glance, codebook: Array | None) -> Array:
    """Each patch's histograms; with no codebook, of colour alone."""
    patches = {"colours": colour_counts(glance)}
    if codebook is not None:
        patches["words"] = word_counts(surface_of(glance), codebook, np.arange(len(patches["colours"])))
    return histograms_of(patches)
