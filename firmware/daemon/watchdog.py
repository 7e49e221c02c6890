"""Telling systemd that the daemon is up, and then that it is not hung. Elsewhere this does nothing."""

import logging
import os
import re
import socket
import time
from contextlib import suppress

PROVING_S = 3.0  # so that a release which dies on its first photo is not taken for a good one
LONGEST_REPAIR_S = 4 * 3600

log = logging.getLogger(__name__)


class Watchdog:
    def __init__(self) -> None:
        self._address = re.sub("^@", "\0", os.environ.get("NOTIFY_SOCKET", ""))
        self._period_s = int(os.environ.get("WATCHDOG_USEC", 60_000_000)) / 1e6 / 4
        self._due_s = time.monotonic() + PROVING_S

    def report(self, hung: list[str], faults: dict[str, str]) -> None:
        if not self._address or time.monotonic() < self._due_s:
            return
        self._due_s = time.monotonic() + self._period_s
        if hung:
            log.error("no progress in %s; leaving it to the watchdog", ", ".join(hung))
        else:
            self._send(
                "READY=1\nWATCHDOG=1\nSTATUS=Running"
                + "".join(f"; {part} needs attention" for part in faults)
            )

    def allow_for_repair(self) -> None:
        """systemd would otherwise cut the check of a large store short at every start."""
        self._send(f"EXTEND_TIMEOUT_USEC={LONGEST_REPAIR_S * 10**6}\nSTATUS=Checking the store")

    def _send(self, state: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.setblocking(False)
                channel.sendto(state.encode(), self._address)
