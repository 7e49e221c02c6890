"""Status and receipts. Each is written only when it has changed, to spare the card and the sync."""

import json
import time
from pathlib import Path

from firmware.daemon.running import Daemon
from firmware.inbox.ledger import Receipt
from store.disk import write_whole
from store.formats.table import write_table
from store.records import FRAME, LESSON, PLACE
from store.register import Roll

STATUS, RECEIPTS = "status.json", "receipts.csv"
STATUS_S = 60.0  # from one to the next, unless a receipt or a fault has changed


class Outbox:
    def __init__(self, daemon: Daemon, folder: Path) -> None:
        self._daemon, self._folder = daemon, folder
        self._receipts: list[Receipt] | None = None
        self._refused = 0
        self._status: dict[str, object] = {}
        self._status_due_s = 0.0

    def write(self, receipts: list[Receipt] | None, last: bool) -> None:
        if receipts is None:  # the inbox has not been listed yet
            return
        news = receipts is not self._receipts and receipts != self._receipts
        if news or not (self._folder / RECEIPTS).exists():
            rows = sorted(receipts, key=lambda receipt: receipt.taken)  # what needs a person comes first
            write_table(
                self._folder / RECEIPTS,
                ("file", "status", "note"),
                ((file, "taken" if taken else "refused", note) for file, taken, note in rows),
            )
            self._refused = sum(not receipt.taken for receipt in receipts)
        self._receipts = receipts
        self._write_status(len(receipts), news or last)

    def _write_status(self, files: int, at_once: bool) -> None:
        daemon, path, now_s = self._daemon, self._folder / STATUS, time.monotonic()
        facts, faults = daemon.store.facts, daemon.device.faults.now()
        faults.pop("outbox", None)
        if not (at_once or now_s > self._status_due_s or faults != self._status.get("faults")):
            return
        status: dict[str, object] = {
            "frames": facts.count(FRAME),
            "lessons": facts.count(LESSON),
            "places": Roll(facts, PLACE).count(),
            "files_taken": files - self._refused,
            "files_refused": self._refused,
            "faults": faults,
        }
        if status != self._status or not path.exists():
            write_whole(path, json.dumps(status, indent=2).encode() + b"\n")
        self._status, self._status_due_s = status, now_s + STATUS_S
