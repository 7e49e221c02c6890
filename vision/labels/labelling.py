"""One photo's labels, as shares or as a map."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import UNKNOWN, Array, Image, Mask
from vision.geometry import Size
from vision.level import CELL_PX, Levelled


@dataclass(frozen=True, eq=False)
class Labelling:
    levelled: Levelled
    scores: Array

    def _best(self, floor: float) -> Array:
        scores = np.column_stack([self.scores, np.full(len(self.scores), floor)])
        return np.reshape(scores.argmax(axis=1), self.levelled.cell_centres().shape[:2])

    def shares(self) -> Array:
        best = self._best(0.4)[self.levelled.inside(self.levelled.cell_centres())]
        return np.bincount(best, minlength=self.scores.shape[1] + 1) / len(best)

    def full_map(self, image: Image, size: Size, guess: bool) -> Mask:
        best = self._best(-9 if guess else 0.4)
        best = np.where(best == self.scores.shape[1], UNKNOWN, best).astype(np.uint8)
        warp = self.levelled.photo_from_canvas * np.array(size)[:, None] @ np.diag([CELL_PX, CELL_PX, 1])
        warp[:, 2] += warp[:, :2].sum(axis=1) / 2 - 0.5
        full = cv2.warpAffine(best, warp, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(full, np.uint8)
