"""An engine at work on one store: what labelling, places and analysis share."""

from functools import cached_property
from pathlib import Path

from firmware import model
from firmware.feedback import Feedback
from firmware.results import Results
from store.store import Store
from vision.arrays import Image
from vision.geometry import Pose
from vision.level import WORKING_PIXELS
from vision.network import Network
from vision.sight import Sight, look


class Engine:
    pixels = WORKING_PIXELS  # photos are decoded at no less than this

    def __init__(self, store: Store, name: str, feedback: Feedback, model_folder: Path, fetch: bool) -> None:
        self.store, self.name, self.feedback = store, name, feedback
        self.results = Results(store, name)
        self._model_folder, self._fetch = model_folder, fetch

    @cached_property
    def network(self) -> Network:
        return Network(model.find(self._model_folder, self._fetch))

    def look(self, image: Image, pose: Pose) -> Sight:
        return look(self.network, image, pose)
