"""The paper engine, as the firmware drives it."""

from collections.abc import Sequence

from vision.arrays import Bundle, Image, Mask
from vision.geometry import Pose
from vision.labels import Lesson
from vision.paper import labels
from vision.paper.glance import LONG_PX, SHORT_PX, Glance


class PaperMethod:
    pixels = LONG_PX * SHORT_PX

    def __init__(self, settings: labels.Settings) -> None:
        self._settings = settings

    def look(self, image: Image, pose: Pose) -> Glance:
        return Glance(image, pose)

    def study(self, image: Image, pose: Pose, mask: Mask) -> Bundle:
        return labels.study(Glance(image, pose), mask, self._settings.texture)

    def learn(self, lessons: Sequence[Lesson], class_count: int, memo: Bundle) -> Bundle:
        return labels.learn(lessons, class_count, memo, self._settings.texture)

    def labeller(self, model: Bundle) -> labels.Labeller:
        return labels.Labeller(model, self._settings.horizon)
