"""Apply a model to a photo."""

from vision.arrays import Bundle
from vision.labels.cells import describe
from vision.labels.labelling import Labelling
from vision.sight import Sight


class Labeller:
    def __init__(self, model: Bundle) -> None:
        self._model = model

    def label(self, sight: Sight) -> Labelling:
        scores = describe(sight) @ self._model["weights"]
        return Labelling(sight.levelled, scores)
