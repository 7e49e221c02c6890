"""Raise a number when an engine's bundles or answers change, and stores make theirs again.

Kept apart from the engines, so that telling what is stale does not load them.
"""

from typing import NamedTuple


class Versions(NamedTuple):
    labels: int
    places: int


VERSIONS = {
    "default": Versions(labels=7, places=7),
    "paper": Versions(labels=2, places=1),
    "paper-quick": Versions(labels=2, places=1),
}
FLAGS_VERSION = 2  # of vision/quality.py
REGISTRATION_VERSION = 4  # of vision/registration/, and of how firmware/season follows a view
BANNER_VERSION = 1  # of vision/banners.py
