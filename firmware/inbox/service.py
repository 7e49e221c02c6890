"""The daemon's two workers for synced folders. Whatever goes wrong in them is a fault, and no more."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

from firmware.daemon.running import Daemon, Mode, Service
from firmware.inbox.ledger import Receipt
from firmware.inbox.listing import Signature
from firmware.inbox.outbox import Outbox
from firmware.inbox.suggesting import Suggester
from firmware.inbox.taking import Taker
from firmware.inbox.watching import STEADY_S, Settling, Watcher
from firmware.settings import Sync

TICK_S = 0.5
RETRY_S = 10.0  # after a failure of the store, such as a full card
REPORT_S = 5.0
LAST_CALL_S = 4 * STEADY_S  # a daemon that is ending waits no longer for a file that keeps changing

log = logging.getLogger(__name__)


def synced_folders(
    sync: Sync, settings_file: Path, inbox: Path | None = None, outbox: Path | None = None
) -> "SyncedFolders | None":
    """Those given, else those of the settings, whose paths count from the settings file."""
    home = settings_file.parent
    if inbox is None:
        inbox = home / Path(sync.inbox or "inbox").expanduser()
        if not sync.inbox and not inbox.is_dir():
            return None
    inbox = inbox.resolve()
    outbox = outbox or (home / Path(sync.outbox).expanduser() if sync.outbox else inbox.parent / "outbox")
    outbox = outbox.resolve()
    return SyncedFolders(inbox, outbox / "outbox" if outbox == inbox else outbox)


class SyncedFolders:
    def __init__(self, inbox: Path, outbox: Path) -> None:
        self.inbox, self.outbox = inbox, outbox
        self._receipts: list[Receipt] | None = None
        self._caught_up, self._taken_last = Event(), Event()

    def services(self) -> dict[str, Service]:
        return {"inbox": self._take_in, "outbox": self._answer}

    def before(self, mode: Mode) -> Mode:
        """The mode, once the inbox has been taken in: a replay's results must not depend on a race."""

        def run(daemon: Daemon) -> None:
            while not (self._caught_up.wait(TICK_S) or daemon.stop.is_set()):
                pass
            mode(daemon)

        return run

    def _take_in(self, daemon: Daemon, ended: Event) -> None:
        taker = Taker(daemon.analyst, self.inbox, [self.outbox])
        try:
            with closing(Watcher(taker.top, taker.skipped)) as watcher:
                self._follow(daemon, _Rounds(taker, watcher, self._note), ended)
        finally:
            self._caught_up.set()
            self._taken_last.set()

    def _note(self, receipts: list[Receipt]) -> None:
        self._receipts = receipts

    def _follow(self, daemon: Daemon, rounds: "_Rounds", ended: Event) -> None:
        give_up_s, started_s = None, time.monotonic()
        while not daemon.stop.is_set():
            if ended.is_set() and give_up_s is None:
                give_up_s, rounds.busy = time.monotonic() + LAST_CALL_S, True
            busy, began_s = False, time.monotonic()
            with daemon.guarded("inbox", self.inbox):
                busy = rounds.run()
            # By when the round began, so that one slow listing is never the only one.
            if not busy or began_s > started_s + LAST_CALL_S:
                self._caught_up.set()
            if give_up_s is not None and (not busy or began_s > give_up_s):
                return
            if "inbox" in daemon.device.faults.now() and self.inbox.is_dir():
                ended.wait(RETRY_S)
            daemon.stop.wait(TICK_S)

    def _answer(self, daemon: Daemon, ended: Event) -> None:
        outbox, suggester = Outbox(daemon, self.outbox), Suggester(daemon, self.outbox)
        written, report_s = None, 0.0
        while not daemon.stop.is_set():
            last, receipts = ended.is_set() and self._taken_last.is_set(), self._receipts
            if last or receipts is not written or time.monotonic() > report_s:
                written, report_s = receipts, time.monotonic() + REPORT_S
                with daemon.guarded("outbox", self.outbox):
                    if self.inbox.is_dir():  # else its drive may be out, and we would write in its place
                        outbox.write(receipts, last)
                        if last or (self._caught_up.is_set() and daemon.rig.clock.live):
                            suggester.refresh()
            if last:
                return
            daemon.stop.wait(TICK_S)


class _Rounds:
    """One look at the inbox after another."""

    def __init__(self, taker: Taker, watcher: Watcher, note: Callable[[list[Receipt]], None]) -> None:
        self._taker, self._watcher, self._note = taker, watcher, note
        self._settling = Settling()
        self._files: dict[str, Signature] | None = None
        self.busy = True

    def run(self) -> bool:
        """Returns whether some files are still to be taken."""
        taker, busy, self.busy = self._taker, self.busy, True  # as it stays if this fails
        try:
            if not (self._watcher.has_news() or busy):
                self.busy = False
                return False
            files = taker.list_files()
        except OSError:
            self._watcher.close()
            raise
        news = taker.news(files)
        steady = self._settling.steady({name: files[name] for name in news})
        ready = {name: it for name, it in files.items() if name in steady or name not in news}
        if self._files is None:
            steady |= taker.waiting(ready)
        gone = (self._files or {}).keys() - files.keys()
        if steady or gone:
            taker.take(ready, steady, gone)
        if steady or gone or self._files is None or files.keys() != self._files.keys():
            self._note(taker.receipts(ready))
        self._files, self.busy = files, len(ready) < len(files)
        return self.busy
