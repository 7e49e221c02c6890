"""What an engine does, and the engines that there are."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from vision import labels, places
from vision.arrays import Array, Bundle, Image, Mask
from vision.depth import Depth
from vision.geometry import Pose, Size
from vision.level import WORKING_PIXELS
from vision.network import Network
from vision.sight import Sight, look


class Labelling(Protocol):
    def cells(self) -> Mask:
        """A coarse map of the photo, which costs little."""

    def full_map(self, image: Image, size: Size, guess: bool) -> Mask: ...


class Labeller(Protocol):
    def label(self, sight: Any) -> Labelling: ...


class Atlas(Protocol):
    def recognize(self, query: Bundle, site: Array | None = None, error_m: float = 0.0) -> places.Recognition:
        """`site` is the query's latitude, longitude and heading, each NaN if unknown."""

    def look_alike(self, view: Bundle, place: str) -> str | None:
        """Another place that a stored view of `place` could be taken for."""


class Method(Protocol):
    """An engine's arithmetic. Its bundles are kept by the store, and its sights are its own affair."""

    pixels: int  # photos are decoded at no less than this

    def look(self, image: Image, pose: Pose) -> Any:
        """The work on a photo that labels and places share."""

    def study(self, image: Image, pose: Pose, mask: Mask) -> Bundle: ...

    def learn(self, lessons: Sequence[labels.Lesson], class_count: int, memo: Bundle) -> Bundle:
        """`memo` is the method's own, from one call to the next: it may save work, and changes no result."""

    def labeller(self, model: Bundle) -> Labeller: ...

    def describe(self, sight: Any, depth: Depth | None = None, ignored: Array | None = None) -> Bundle:
        """A view's landmarks, with at least `points` (x and y from 0 to 1), `depth` and a `gist` of bytes.

        `ignored` is a coarse map of the photo, true where it shows sky or things that move.
        """

    def keep(self, query: Bundle) -> Bundle:
        """The compact form of a description, for storing."""

    def atlas(self, gists: Array, names: Sequence[str], load: Callable[[int], Bundle], sites: Array) -> Atlas:
        """Each stored view has a row: its gist, its place and its site. `load` reads the rest of it."""


class DefaultMethod:
    pixels = WORKING_PIXELS

    def __init__(self, network: Callable[[], Network]) -> None:
        self._network = network

    def look(self, image: Image, pose: Pose) -> Sight:
        return look(self._network(), image, pose)

    def study(self, image: Image, pose: Pose, mask: Mask) -> Bundle:
        return labels.study(self._network(), image, pose, mask)

    def learn(self, lessons: Sequence[labels.Lesson], class_count: int, memo: Bundle) -> Bundle:
        return labels.learn(lessons, class_count, memo)

    def labeller(self, model: Bundle) -> labels.Labeller:
        return labels.Labeller(model)

    describe = staticmethod(places.describe)
    keep = staticmethod(places.keep)

    def atlas(self, gists: Array, names: Sequence[str], load: Callable[[int], Bundle], sites: Array) -> Atlas:
        return places.Atlas(gists, names, load, sites)


def method_of(engine: str, network: Callable[[], Network]) -> Method:
    """`engine` is one of the names in vision.versions."""
    if engine == "default":
        return DefaultMethod(network)
    from vision.paper.labels import Settings
    from vision.paper.method import PaperMethod

    return PaperMethod({"paper": Settings(), "paper-quick": Settings(texture=False)}[engine])
