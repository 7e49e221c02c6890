"""Apply a model to a photo."""

from vision.arrays import Bundle
from vision.labels.labelling import Labelling
from vision.sight import Sight


class Labeller:
    def __init__(self, model: Bundle) -> None:
        self._model = model

    def label(self, sight: Sight) -> Labelling:
        return Labelling(self._model, sight)
