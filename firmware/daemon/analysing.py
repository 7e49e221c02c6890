"""The analysis worker: new frames first, then the jobs that wait for them, then old frames."""

import time
from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from firmware.analysis.model import NoModelError
from firmware.daemon.backlog import Backlog
from firmware.daemon.strain import is_strained, rest_s
from store.database import BAD_PAGE

if TYPE_CHECKING:
    from firmware.daemon.running import Daemon

IDLE_S = 1.0  # how soon an idle daemon sees what another process has put in the store
MODEL_RETRY_S = 5.0


class Analysis:
    def __init__(self, daemon: "Daemon") -> None:
        self._daemon, self._faults = daemon, daemon.device.faults
        self._backlog = Backlog(daemon.analyst.engine.results)
        self.jobs: dict[str, Callable[[], object]] = {}  # by part

    def run(self, stored_last: Event) -> None:
        daemon = self._daemon
        daemon.analyst.engine.feedback.on_progress = daemon.workers.extend
        while not daemon.stop.is_set():
            daemon.capture.news.clear()
            finished = stored_last.is_set()  # read first, so that no frame comes after the last look
            strained, start_s = is_strained(daemon.rig.system, self._faults), time.monotonic()
            if work := self._next(strained, finished):
                try:
                    work()
                except NoModelError as error:
                    if finished and not daemon.stop.is_set():
                        raise
                    self._wait_for_model(error, stored_last)
                if strained:
                    daemon.stop.wait(rest_s(time.monotonic() - start_s))
            elif finished:
                return
            else:
                daemon.capture.news.wait(IDLE_S)

    def _next(self, strained: bool, finished: bool) -> Callable[[], None] | None:
        if frame_id := self._backlog.next():
            return partial(self._analyse, frame_id)
        if self.jobs:
            return self._do_job
        if not strained and (frame_id := self._old_frame(finished)):
            return partial(self._analyse, frame_id)
        return None

    def _old_frame(self, finished: bool) -> str | None:
        daemon = self._daemon
        if not daemon.rig.clock.live:
            return self._backlog.next_old(stale_too=True) if finished else None
        on_battery = daemon.rig.system is not None and daemon.settings.power.on_battery
        return self._backlog.next_old(stale_too=not on_battery)

    def _analyse(self, frame_id: str) -> None:
        daemon = self._daemon
        # A bad page is repaired by the next start. A replay can be run again, so any failure ends it.
        unless = (NoModelError, *BAD_PAGE) if daemon.rig.clock.live else (Exception,)
        with daemon.guarded("analysis", unless=unless), daemon.analyst.engine.feedback.one_file():
            daemon.analyst.analyse(frame_id)
        self._faults.end("model")

    def _do_job(self) -> None:
        part = next(iter(self.jobs.copy()))
        with self._daemon.guarded(part):  # before it leaves `jobs`, so that it is always seen to be at work
            self.jobs.pop(part)()

    def _wait_for_model(self, error: NoModelError, stored_last: Event) -> None:
        self._faults.begin("model", f"frames are being stored, and will be analysed later: {error}")
        stored_last.wait(MODEL_RETRY_S)
        self._backlog.start_again()
