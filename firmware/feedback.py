"""How long jobs tell the user about progress, and about the files that they had to pass over."""

import logging
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from firmware.cores import ahead
from store.errors import BadFileError, DamageError, LookbackError

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
R = TypeVar("R")
log = logging.getLogger(__name__)


class StoppedError(Exception):
    pass


class Feedback:
    def __init__(self, cores: int = 1) -> None:
        self.cores = cores
        self.failures = 0
        self.stop = Event()  # once set, the long jobs end early
        self.on_progress: Callable[[], None] = lambda: None

    def warn(self, message: str) -> None:
        log.warning("%s", message)

    def fail(self, error: Exception) -> None:
        """The job goes on, and the command will exit 1."""
        self.failures += 1
        log.error("%s", error)

    @contextmanager
    def one_file(self) -> Iterator[None]:
        """A bad file ends this block alone."""
        try:
            yield
        except (BadFileError, DamageError) as error:
            self.fail(error)

    def usable(self, found: Iterable[T | BadFileError]) -> list[T]:
        usable = []
        for item in found:
            if isinstance(item, BadFileError):
                self.fail(item)
            else:
                usable.append(item)
        return usable

    def needed(self, found: Sequence[T | BadFileError], paths: Iterable[Path]) -> list[T]:
        """As `usable`, for a job that makes no sense with no photo at all."""
        if not found:
            raise LookbackError(f"{', '.join(map(str, paths))}: no photos found")
        return self.usable(found)

    def each(
        self, work: Callable[[T], R], items: Collection[T], doing: str, pool: "Executor | None" = None
    ) -> Iterator[tuple[T, R]]:
        """Each item with its result, in order, on all cores. A bad file is told of, and left out."""
        results = ahead(work, items, self.cores, pool)
        for item, result in zip(self.progress(items, doing), results, strict=True):
            try:
                found = result()
            except (BadFileError, DamageError) as error:
                self.fail(error)
            else:
                yield item, found

    def progress(self, items: Collection[T], doing: str) -> Iterator[T]:
        """The items, with a bar on a terminal."""
        shown: Iterable[T] = items
        if sys.stderr.isatty():
            from tqdm import tqdm

            shown = tqdm(items, desc=doing, leave=False, unit="")
        for item in shown:
            if self.stop.is_set():
                raise StoppedError
            self.on_progress()
            yield item
