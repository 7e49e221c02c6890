"""The default engine's place recognition. docs/methods/places.md gives the method."""

from vision.places.atlas import NOTHING_TAUGHT, Atlas, Candidate, Recognition
from vision.places.landmarks import describe, keep

__all__ = ["NOTHING_TAUGHT", "Atlas", "Candidate", "Recognition", "describe", "keep"]
