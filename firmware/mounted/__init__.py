"""A camera that is fixed in place for a season."""

from firmware.mounted.replaying import replayed
from firmware.mounted.running import once, run

__all__ = ["once", "replayed", "run"]
