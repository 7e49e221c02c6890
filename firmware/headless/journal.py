"""Follows the store, to tell of each arrival at a known place and of each mark that is safe on the card."""

import logging
from collections import deque
from itertools import islice
from threading import Event

from firmware.analysis import results
from firmware.daemon.running import Daemon
from firmware.frames.routes import AWAY_S
from firmware.frames.timekeeping import mended, time_of
from store.records import FRAME, PLACE, VISIT
from store.register import Register

LOOK_S = 0.25
MOST_WAITING = 20_000  # frames that analysis has yet to reach
LOOK_AHEAD = 8  # past frames whose analysis failed

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, daemon: Daemon, marked: Event) -> None:
        self._daemon, self._marked, self._facts = daemon, marked, daemon.store.facts
        self._read_to = self._facts.index.summary().log_bytes
        self._waiting: deque[str] = deque(maxlen=MOST_WAITING)
        self._place, self._seen_s, self._has_left = "", 0.0, True

    def run(self, ended: Event) -> None:
        while not (ended.wait(LOOK_S) or self._daemon.stop.is_set()):
            with self._daemon.guarded("journal"):
                self._read()
                while any(map(self._is_analysed, islice(self._waiting, LOOK_AHEAD))):
                    self._tell(self._waiting.popleft())

    def _read(self) -> None:
        arrived, self._read_to = self._facts.since(self._read_to)
        for fact in (each for each in arrived if each.value and not each.merged):
            if fact.kind == VISIT:
                self._marked.set()
            elif (
                fact.kind == FRAME
                and fact.value.get("moment", {}).get("boot") == self._daemon.rig.clock.boot_id
            ):
                self._waiting.append(fact.id)

    def _is_analysed(self, frame_id: str) -> bool:
        return self._daemon.store.derived.has(f"{results.PLACE}/{frame_id}")

    def _tell(self, frame_id: str) -> None:
        stored, shot = self._daemon.analyst.engine.results, self._facts.index.fact(frame_id).value
        place = stored.get(frame_id, stored.stamps()).get(results.PLACE, {}).get("sure")
        if place:
            moment = mended(self._facts, shot["moment"])
            if place != self._place or (self._has_left and moment["monotonic_s"] - self._seen_s > AWAY_S):
                # Analysis may be far behind, so the journal's own time will not do.
                when = f"{time_of(self._facts, shot):%Y-%m-%d %H:%M:%S %Z}"
                name = Register(self._facts, PLACE).name(place)
                log.info('Arrived at "%s" at %s%s', name, when, "" if moment["trusted"] else " (doubtful)")
            self._place, self._seen_s = place, moment["monotonic_s"]
        self._has_left = not place
