"""What a daemon does before it opens its store: make sure that it is the only one, and mend any damage."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import lmdb
from filelock import FileLock, Timeout

from drivers.clock import BOOT_ID
from firmware.daemon.watchdog import Watchdog
from store.errors import DamageError, LookbackError
from store.repair import repair
from store.store import Store, claim

LOCK, MARK = "run.lock", "run.unfinished"
SMALL_LOG_BYTES = 1_000_000  # such a store is checked at every start, as that costs next to nothing

log = logging.getLogger(__name__)


@contextmanager
def in_sole_charge(folder: Path) -> Iterator[Callable[[], None]]:
    """Call what it gives once the run has ended well. Otherwise the next run checks the store."""
    with suppress(DamageError):
        claim(folder)  # before anything is written there
    try:
        held = FileLock(folder / LOCK, timeout=0, mode=0o660).acquire()
    except Timeout:
        raise LookbackError(f"{folder}: another daemon is running on this store. Stop it first") from None
    with held:
        mark, boot = folder / MARK, BOOT_ID.read_bytes() if BOOT_ID.exists() else b""
        # The mark of an earlier boot means a power cut, which harms nothing.
        crashed = mark.exists() and mark.read_bytes() in (boot, b"")
        with suppress(OSError):  # a full card
            mark.write_bytes(boot)
        if crashed or _is_small(folder) or not _opens(folder):
            _mend(folder)
        yield lambda: mark.unlink(missing_ok=True)


def _is_small(folder: Path) -> bool:
    return (folder / "facts.log").exists() and 0 < (folder / "facts.log").stat().st_size < SMALL_LOG_BYTES


def _opens(folder: Path) -> bool:
    with suppress(DamageError, lmdb.Error), Store(folder) as store:
        return store.facts.index.summary().log_bytes <= store.facts.log.size()
    return False


def _mend(folder: Path) -> None:
    Watchdog().allow_for_repair()
    try:
        report = repair(folder, photos=False)
    except (LookbackError, OSError) as error:  # the store may still do for capture
        log.warning("the store could not be checked and repaired: %s", error)
        return
    for line in report.done:
        log.warning("%s", line)
    for line in report.lost:
        log.error("%s", line)
