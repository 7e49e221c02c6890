"""Processes that share a long job, each with its own analyst on the same store.

Label maps and lessons take many small steps, between which threads would queue for the GIL.
"""

import os
import signal
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import parent_process
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from threading import Thread
from typing import TypeVar

from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from store.errors import LookbackError
from store.store import Store

T = TypeVar("T")
R = TypeVar("R")
FEWEST_ITEMS = 32  # any fewer are done before a process has started
ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # or they would import from the folder that the user is in
    "PYTHONWARNINGS": "ignore:resource_tracker",  # that it has tidied up after a kill
    # glibc would give back each photo's arrays, and spend a tenth of the time on asking for them again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


def each(
    analyst: Analyst, work: Callable[[Analyst, T], R], items: Collection[T], doing: str
) -> Iterator[tuple[T, R]]:
    """As `Feedback.each`. `work` and its results must pickle."""
    engine = analyst.engine
    # Of a read-only store, each process would make its own copy.
    if engine.feedback.cores == 1 or len(items) < FEWEST_ITEMS or engine.store.facts.is_read_only:
        yield from engine.feedback.each(partial(work, analyst), items, doing)
        return
    engine.provide_model()
    with processes(engine.feedback.cores) as pool:
        yield from engine.feedback.each(abroad(engine, work), items, doing, pool)


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """None starts before it has work. They are spawned, as LMDB does not survive a fork."""
    os.environ.update(ENVIRONMENT)
    pool = ProcessPoolExecutor(count, _Spawning(), _enlist)
    try:
        yield pool
    except BrokenExecutor as error:
        raise LookbackError("a worker process was killed, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


def abroad(engine: Engine, work: Callable[[Analyst, T], R]) -> Callable[[T], R]:
    """`work`, for one of the `processes`."""
    return partial(_do, (engine.store.folder, engine.name, engine.model_folder), work)


def _do(where: tuple[Path, str, Path], work: Callable[[Analyst, T], R], item: T) -> R:
    return work(_analyst(*where), item)


@cache
def _analyst(store: Path, engine: str, model_folder: Path) -> Analyst:
    return Analyst(Engine(Store(store), engine, Feedback(), model_folder, fetch=False))


class _Deaf(SpawnProcess):
    def start(self) -> None:
        """Ctrl-C is the parent's to handle. The child inherits this, so it holds while that still imports."""
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            super().start()
        finally:
            signal.signal(signal.SIGINT, handler)


class _Spawning(SpawnContext):
    Process = _Deaf


def _enlist() -> None:
    Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
