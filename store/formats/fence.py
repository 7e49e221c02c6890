"""Keeps the readers inside a folder that others can write to, whatever its links and files point at."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fence:
    top: Path  # with no link in it
    allows: Callable[[Path], bool]  # is asked about each file that a reader would look at


_fence: ContextVar[Fence | None] = ContextVar("fence", default=None)


@contextmanager
def fenced(fence: Fence) -> Iterator[None]:
    """In this block and thread, `walk` and `find_file` see only what the fence allows."""
    token = _fence.set(fence)
    try:
        yield
    finally:
        _fence.reset(token)


def is_fenced() -> bool:
    return _fence.get() is not None


def is_in_reach(path: Path) -> bool:
    fence = _fence.get()
    return fence is None or fence.allows(path)


def top_of(folder: Path) -> Path:
    """Files named inside a fence are read as they would be in a walk of all of it."""
    fence = _fence.get()
    return fence.top if fence and folder.is_relative_to(fence.top) else folder
