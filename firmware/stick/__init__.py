"""Getting the work home on a USB stick, or through the synced folder. See docs/stick.md."""

from firmware.stick.copying import Copied, copy_home
from firmware.stick.pairing import StickError, is_paired, pair, sticks, unpair

__all__ = ["Copied", "StickError", "copy_home", "is_paired", "pair", "sticks", "unpair"]
