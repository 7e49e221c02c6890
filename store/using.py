"""Who has a store open. A repair swaps its files, so it must be alone."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from store.errors import LookbackError

PATIENCE_S = 3.0


class InUseError(LookbackError):
    pass


@contextmanager
def using(folder: Path, alone: bool = False) -> Iterator[None]:
    """The lock is on the folder itself, so it writes nothing, and ends with the process."""
    if sys.platform == "win32":  # which itself refuses to move a file that is open
        yield
        return
    import fcntl

    descriptor, give_up_s = os.open(folder, os.O_RDONLY), time.monotonic() + PATIENCE_S
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
                break
            except BlockingIOError:
                if time.monotonic() > give_up_s:
                    raise InUseError(f"{folder}: is in use. Stop the daemon, and try again") from None
                time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)
