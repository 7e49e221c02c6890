"""Taking photos, and the worker that stores them, so that the camera never waits for the card."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, Queue
from threading import Event
from typing import Any

from drivers.devices import Exposure, Pixels
from firmware.device import Device
from firmware.feedback import Feedback
from firmware.workers import GRACE_S, Workers
from store.checksum import digest
from store.fact import Draft, Fact
from store.records import FRAME, has_pose
from store.store import Store

MOST_WAITING = 4  # exposures between the camera and the card
FIRST_RETRY_S, LAST_RETRY_S = 0.5, 30.0
LONGEST_CAPTURE_S = LONGEST_COMMIT_S = 60.0


class Capture:
    def __init__(
        self,
        store: Store,
        device: Device,
        workers: Workers,
        feedback: Feedback,
        on_small: Callable[[str, Pixels], None],
    ) -> None:
        self._store, self._device, self._workers = store, device, workers
        self._feedback, self._on_small = feedback, on_small
        self._waiting: Queue[tuple[Exposure, Future[Fact]]] = Queue(MOST_WAITING)
        self.extra: Any = {}  # what the mode adds to each shot
        self.stored = 0
        self.latest = ""  # the fact id of the last frame stored
        self.news = Event()

    def take(self, moving: bool = False) -> Future[Fact] | None:
        """Take a photo now. The future gives its frame once that is safe; None if the camera failed."""
        exposure = None
        with (
            self._workers.step(LONGEST_CAPTURE_S),
            self._feedback.one_file(),
            self._device.faults.of("camera"),
        ):
            exposure = self._device.rig.camera.capture(moving)
        return self.submit(exposure) if exposure else None

    def take_surely(self, moving: bool = False) -> Future[Fact] | None:
        """As `take`, but a live camera that fails is tried until it works or the daemon stops."""
        pause_s = FIRST_RETRY_S
        while not (frame := self.take(moving)) and self._device.rig.clock.live:
            if self._feedback.stop.wait(pause_s):
                break
            pause_s = min(2 * pause_s, LAST_RETRY_S)
        return frame

    def submit(self, exposure: Exposure) -> Future[Fact]:
        frame: Future[Fact] = Future()
        self._waiting.put((exposure, frame))
        if not self._device.rig.clock.live:
            self._waiting.join()  # time must not move on before this frame has its pose
        return frame

    def keep(self, shot_last: Event, stop: Event) -> None:
        """Store each exposure, until the camera has finished or hung and none is left."""
        failure, running_s = None, time.monotonic()

        def finished() -> bool:
            return shot_last.is_set() or (stop.is_set() and time.monotonic() > running_s + GRACE_S - 1)

        while not (finished() and self._waiting.empty()):
            try:
                exposure, frame = self._waiting.get(timeout=0.25)
            except Empty:
                pass
            else:
                self._workers.ask_for_time()
                try:
                    with self._workers.step(LONGEST_COMMIT_S):
                        frame.set_result(self._commit(exposure))
                except Exception as error:  # go on draining, or the camera's worker would wait for ever
                    failure = error
                    frame.set_exception(error)
                    stop.set()
                self._waiting.task_done()
            if not stop.is_set():
                running_s = time.monotonic()
        if failure:
            raise failure

    def _commit(self, exposure: Exposure) -> Fact:
        facts = self._store.facts
        shot = self._device.shot_of(exposure, self._store.photos.put(exposure.jpeg))
        shot |= self.extra
        key = secrets.token_hex(12)
        if exposure.source:  # the same frame each time that it is replayed, unless its recording is corrected
            key = digest(shot["moment"]["boot"], float(exposure.monotonic_s), exposure.source)
            before = facts.index.history(FRAME, key)
            if before and (before[-1].value in (None, shot) or has_pose(before[-1].value) > has_pose(shot)):
                return before[-1]
        if exposure.small is not None:
            self._on_small(shot["photo"], exposure.small)
        frame = facts.commit([Draft(FRAME, key, shot)])[0]
        self.latest = frame.id
        self.stored += 1
        self.news.set()
        return frame
