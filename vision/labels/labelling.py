"""Apply a model to a photo, and give its labels as cells or as a map."""

from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import UNKNOWN, Array, Bundle, Image, Mask
from vision.geometry import Size
from vision.labels.context import Context
from vision.labels.decision import Decision, decide
from vision.labels.edges import Edges
from vision.labels.features import FINE_CELLS, grid_points, grid_size
from vision.labels.neighbours import settle
from vision.labels.scores import Scored, score
from vision.sight import Sight

ANCHORS = 20 * 15


class Evidence(NamedTuple):
    """What the labeller makes of a photo's anchors."""

    points: Array  # (points, 2): x and y as shares of the photo's size
    votes: Array  # (taught classes, points); the highest wins
    margin: Array  # above 0 where the point is known
    features: Array  # (points, channels)
    taught: Array  # the class of each row of votes


class Labelling:
    def __init__(self, model: Bundle, sight: Sight) -> None:
        self._model = model
        self._sight = sight
        self._taught = model["taught"]
        if len(self._taught):
            size = sight.levelled.photo_size
            self._anchors = score(model, sight, grid_points(grid_size(size, ANCHORS)))
            self._context = Context(self._anchors, sight.levelled)

    def evidence(self) -> Evidence | None:
        """None if nothing is taught."""
        if not len(self._taught):
            return None
        votes, margin = self._decide(self._anchors)
        return Evidence(self._anchors.points, votes, margin, self._anchors.features, self._taught)

    def cells(self) -> Mask:
        """The class of each anchor (rows, columns)."""
        shape = grid_size(self._sight.levelled.photo_size, ANCHORS)[::-1]
        if (found := self.evidence()) is None:
            return np.full(shape, UNKNOWN, np.uint8)
        classes = np.where(found.margin > 0, found.taught[found.votes.argmax(axis=0)], UNKNOWN)
        return classes.astype(np.uint8).reshape(shape)

    def full_map(self, image: Image, size: Size, guess: bool) -> Mask:
        """A class for each pixel of the photo at `size`; `image` is the photo at any size.

        With `guess`, no pixel is UNKNOWN unless nothing at all was taught.
        """
        if not len(self._taught):
            return np.full(size[::-1], UNKNOWN, np.uint8)
        columns, rows = grid_size(self._sight.levelled.photo_size, FINE_CELLS)
        votes, margin = self._decide(score(self._model, self._sight, grid_points((columns, rows))))
        present = np.unique(votes.argmax(axis=0))
        edges = Edges(image, size)
        classes = self._taught[present][
            edges.winners(settle(edges.image, votes[present].reshape(-1, rows, columns)))
        ]
        if not guess:
            classes[edges.snap(margin.reshape(rows, columns)) <= 0] = UNKNOWN
        return np.asarray(cv2.resize(classes, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)

    def _decide(self, scored: Scored) -> Decision:
        return decide(self._model, self._context.judge(scored), scored.colours)


class Labeller:
    def __init__(self, model: Bundle) -> None:
        self._model = model

    def label(self, sight: Sight) -> Labelling:
        return Labelling(self._model, sight)
