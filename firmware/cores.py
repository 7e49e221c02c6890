"""Using every core for a long job. Threads will do where the work is in libraries that let go of the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
R = TypeVar("R")
MOST_CORES = 8  # beyond this, writing the results in order is what takes the time
LEAST_MEMORY_BYTES = 1_500_000_000  # each core holds a photo, which a Zero 2 W has no room for


def usable_cores() -> int:
    if (
        hasattr(os, "sysconf")
        and os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < LEAST_MEMORY_BYTES
    ):
        return 1
    return min(
        MOST_CORES, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )


def ahead(
    work: Callable[[T], R], items: Iterable[T], cores: int, pool: "Executor | None" = None
) -> Iterator[Callable[[], R]]:
    """For each item in order, a call that gives its result or raises. The next few are under way."""
    if cores == 1:
        yield from (partial(work, item) for item in items)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool, started = pool or ThreadPoolExecutor(cores), deque[Callable[[], R]]()
    try:
        for item in items:
            started.append(pool.submit(work, item).result)
            if len(started) > 2 * cores:
                yield started.popleft()
        yield from started
    finally:
        pool.shutdown(cancel_futures=True)
