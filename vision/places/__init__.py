"""The default engine's place recognition. docs/methods/places.md gives the method."""

from vision.places.atlas import Atlas, Candidate, Recognition
from vision.places.landmarks import describe, keep

VERSION = 5  # raise when bundles or answers change

__all__ = ["VERSION", "Atlas", "Candidate", "Recognition", "describe", "keep"]
