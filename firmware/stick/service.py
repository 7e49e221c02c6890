"""Copying with nobody at the keys: to a stick as it is plugged in, and to the outbox as the store grows."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from firmware.daemon.running import Daemon
from firmware.inbox.service import SyncedFolders
from firmware.stick.copying import copy_home, copy_out
from firmware.stick.pairing import is_paired, sticks
from store.errors import LookbackError

LOOK_S = 2.0
LEAST_REST_S = 60.0  # between copies to the outbox
REST_PER_WORK = 100  # so the photos and the tables each take 1% of the time, however large the store
MOST_RELABELLED_ON_BATTERY = 20

log = logging.getLogger(__name__)


def copy_by_itself(daemon: Daemon, until: Event, synced: SyncedFolders | None = None) -> None:
    served: set[Path] = set()
    outbox = _Outbox(daemon, synced)
    while daemon.rig.clock.live and not daemon.stop.is_set():
        present = sticks()
        if served.difference(present):
            served.intersection_update(present)
            daemon.device.faults.end("stick")
        for folder in present if _is_unattended(daemon) else ():
            if folder not in served:
                served.add(folder)
                _serve(daemon, folder)
        outbox.keep_up()
        if until.wait(LOOK_S):
            return


def _is_unattended(daemon: Daemon) -> bool:
    usable = daemon.rig.screen and daemon.rig.keys and "screen" not in daemon.device.faults.now()
    return not usable or daemon.settings.capture.mode not in ("auto", "handheld")


def _serve(daemon: Daemon, folder: Path) -> None:
    if not is_paired(daemon.store, folder):
        log.info("%s: is not paired, so it is left alone", folder)
        return
    with daemon.guarded("stick"):
        copied = copy_home(daemon.analyst, folder, daemon.analyst.engine.feedback)
        log.info("%s: %s", folder, " ".join(copied.lines()))


@dataclass
class _Pace:
    log_bytes: int = -1  # how far the last copy came
    due_s: float = 0.0


class _Outbox:
    def __init__(self, daemon: Daemon, synced: SyncedFolders | None) -> None:
        self._daemon, self._synced = daemon, synced
        self._photos, self._tables = _Pace(), _Pace()

    def keep_up(self) -> None:
        """The tables are written whole, so in a large store they must not set the pace for the photos."""
        daemon = self._daemon
        for pace in (self._photos, self._tables) if daemon.settings.sync.copy_results else ():
            state, start_s = daemon.store.facts.log.size(), time.monotonic()
            if state == pace.log_bytes or start_s < pace.due_s:
                continue
            with daemon.guarded("copy"):
                if self._synced is None:
                    raise LookbackError("copy_results is on, but there is no inbox, and so no outbox")
                if self._synced.inbox.is_dir():  # else its drive may be out
                    self._synced.outbox.mkdir(exist_ok=True)
                if not (tables := pace is self._tables) or self._can_afford_tables():
                    copy_out(daemon.analyst, self._synced.outbox, daemon.analyst.engine.feedback, tables)
                    pace.log_bytes = state
            pace.due_s = time.monotonic() + max(LEAST_REST_S, REST_PER_WORK * (time.monotonic() - start_s))

    def _can_afford_tables(self) -> bool:
        daemon = self._daemon
        on_battery = daemon.rig.system is not None and daemon.settings.power.on_battery
        return not on_battery or daemon.analyst.engine.results.count_pending() <= MOST_RELABELLED_ON_BATTERY
