"""Room on the card: the reserve, and what a really full card does to a worker."""

import errno
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import fmean
from threading import Event

from firmware.daemon.workers import Workers
from store.errors import LookbackError
from store.records import FRAME
from store.store import Store

RETRY_S = 10.0
SAMPLED_FRAMES = 48
BESIDE_A_PHOTO_BYTES = 10_000  # an allowance for its fact, its results and the file's last block
FULL = "the card is full, so capture is paused. Nothing was deleted: make room, and it goes on"


class NoRoomError(LookbackError):
    pass


def spare_bytes(folder: Path, reserve_mb: int) -> int:
    return shutil.disk_usage(folder).free - reserve_mb * 1_000_000


def pause_message(reserve_mb: int) -> str:
    return (
        f"less than {reserve_mb} MB is free, so capture is paused. "
        "Nothing was deleted: make room, and it goes on"
    )


def is_full(error: BaseException) -> bool:
    """By its words, as LMDB's errors have no number."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))


def frame_bytes(store: Store) -> float | None:
    """What a frame has lately cost."""
    sizes = []
    for frame in islice(store.facts.index.newest(FRAME), SAMPLED_FRAMES):
        with suppress(OSError):
            sizes.append(store.photos.path(frame.value["photo"]).stat().st_size)
    return fmean(sizes) + BESIDE_A_PHOTO_BYTES if sizes else None


class PatientWorkers(Workers):
    """One that meets a full card starts again a little later, where any other failure stops them all."""

    def __init__(self, stop: Event, on_full: Callable[[], None]) -> None:
        super().__init__(stop)
        self._on_full = on_full

    def start(self, name: str, work: Callable[[], None], *ended: Event) -> None:
        def patiently() -> None:
            while True:
                try:
                    return work()
                except Exception as error:
                    if not is_full(error):
                        raise
                self._on_full()
                if self._stop.wait(RETRY_S):
                    return None

        super().start(name, patiently, *ended)
