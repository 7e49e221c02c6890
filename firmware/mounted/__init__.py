"""A camera that is fixed in place for a season."""

from firmware.mounted.running import once, run

__all__ = ["once", "run"]
