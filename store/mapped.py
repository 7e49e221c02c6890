"""Keeps a pass over a whole store from holding all of it in memory."""

import ctypes
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from store import heap
from store.store import Store

EVERY_S = 0.1


@contextmanager
def few_pages_mapped(store: Store) -> Iterator[None]:
    """Each page of LMDB that is read counts as this process's until it is given back: 2 kB a frame.

    Given back, it is ordinary file cache, and is mapped again when next read. So this is safe at any moment,
    while the store stays open. Only Linux has the means.
    """
    done, ranges = Event(), _mapped_ranges(store)

    def give_back() -> None:
        while ranges and not done.wait(EVERY_S):
            libc = ctypes.CDLL(None)
            for start, end in ranges:
                libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
            heap.trim()  # of what each stage of a job has freed

    (thread := Thread(target=give_back, name="pages")).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _mapped_ranges(store: Store) -> list[tuple[int, int]]:
    """The first and last address of each of its databases."""
    if sys.platform != "linux":
        return []
    files = {os.fsencode(path.resolve()) for path in store.facts.databases.glob("*/data.mdb")}
    maps = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_bytes().splitlines())
    spans = (each[0].split(b"-") for each in maps if each[1] == b"r--s" and each[-1] in files)
    return [(int(start, 16), int(end, 16)) for start, end in spans]
