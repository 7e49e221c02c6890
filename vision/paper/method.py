"""The paper engine, as the firmware drives it."""

from collections.abc import Callable, Sequence

from vision.arrays import Array, Bundle, Image, Mask
from vision.geometry import Pose
from vision.labels import Lesson
from vision.paper import labels, places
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

    describe = staticmethod(places.describe)

    def keep(self, query: Bundle) -> Bundle:
        return query  # its descriptors are bytes already

    def atlas(
        self, gists: Array, names: Sequence[str], load: Callable[[int], Bundle], sites: Array
    ) -> places.Atlas:
        return places.Atlas(names, load, places.Settings())
