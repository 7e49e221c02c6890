"""Place recognition after Teo, Li, Cheong and Sun. See docs/methods/ordinal-paper.md."""

from vision.paper.places.atlas import Atlas
from vision.paper.places.scene import describe
from vision.paper.places.settings import Measure, Settings

__all__ = ["Atlas", "Measure", "Settings", "describe"]
