"""Giving freed memory back to the system."""

import ctypes
import sys


def trim() -> None:
    """glibc keeps what a program has freed. Elsewhere this does nothing."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
