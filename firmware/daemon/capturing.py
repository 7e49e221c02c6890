"""Taking photos, and the worker that stores them, so that the camera never waits for the card."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, Queue
from threading import Event, Lock
from typing import Any

from drivers.devices import Exposure, Pixels
from firmware.daemon.device import Device
from firmware.daemon.space import FULL, NoRoomError, is_full, pause_message, spare_bytes
from firmware.daemon.workers import GRACE_S, Workers
from firmware.feedback import Feedback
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
        reserve_mb: Callable[[], int],
    ) -> None:
        self._reserve_mb = reserve_mb
        self._room = Lock()  # or a worker's older look at the card could overrule a newer
        self._is_full = False  # a write failed for want of room, and none has worked since
        self._store, self._device, self._workers = store, device, workers
        self._feedback, self._on_small = feedback, on_small
        self._waiting: Queue[tuple[Exposure, Any, Future[Fact]]] = Queue(MOST_WAITING)
        self.extra: Any = {}  # what the mode adds to each shot
        self.stored = 0
        self.latest = ""  # the fact id of the last frame stored
        self.news = Event()

    def has_room(self) -> bool:
        """Begins and ends the pause. A recording is never paused, as that would pass over its frames."""
        reserve_mb, faults = self._reserve_mb(), self._device.faults
        with self._room:
            if self._device.rig.clock.live and spare_bytes(self._store.folder, reserve_mb) < 0:
                self._is_full = False
                faults.begin("space", pause_message(reserve_mb))
                return False
            if not self._is_full:
                faults.end("space")
            return True

    def note_full(self) -> None:
        """The next photo is still tried: only a write can tell that there is room again."""
        with self._room:
            self._is_full = True
            self._device.faults.begin("space", FULL)

    def take(self, moving: bool = False) -> Future[Fact] | None:
        """Take a photo now. The future gives its frame once that is safe; None if none was taken."""
        if not self.has_room():
            return None
        exposure = None
        with (
            self._workers.step(LONGEST_CAPTURE_S),
            self._feedback.one_file(),
            self._device.faults.of("camera"),
        ):
            exposure = self._device.rig.camera.capture(moving)
        return self._submit(exposure) if exposure else None

    def take_surely(self, moving: bool = False) -> Future[Fact] | None:
        """As `take`, but a live camera that fails is tried until it works or the daemon stops."""
        pause_s = FIRST_RETRY_S
        while not (frame := self.take(moving)) and self._device.rig.clock.live:
            if not self.has_room() or self._feedback.stop.wait(pause_s):
                break
            pause_s = min(2 * pause_s, LAST_RETRY_S)
        return frame

    def _submit(self, exposure: Exposure) -> Future[Fact]:
        frame: Future[Fact] = Future()
        self._waiting.put((exposure, self.extra, frame))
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
                exposure, extra, frame = self._waiting.get(timeout=0.25)
            except Empty:
                pass
            else:
                self._workers.ask_for_time()
                try:
                    with self._workers.step(LONGEST_COMMIT_S):
                        frame.set_result(self._commit(exposure, extra))
                except Exception as error:  # go on draining, or the camera's worker would wait for ever
                    if is_full(error) and self._device.rig.clock.live:
                        self.note_full()
                        frame.set_exception(NoRoomError(FULL))
                    else:
                        failure = error
                        frame.set_exception(error)
                        stop.set()
                self._waiting.task_done()
            if not stop.is_set():
                running_s = time.monotonic()
        if failure:
            raise failure

    def _commit(self, exposure: Exposure, extra: Any) -> Fact:
        facts = self._store.facts
        shot = self._device.shot_of(exposure, self._store.photos.put(exposure.jpeg))
        shot |= extra
        key = secrets.token_hex(12)
        if exposure.source:  # the same frame each time that it is replayed, unless its recording is corrected
            key = digest(shot["moment"]["boot"], float(exposure.monotonic_s), exposure.source)
            before = facts.index.history(FRAME, key)
            if before and (before[-1].value in (None, shot) or has_pose(before[-1].value) > has_pose(shot)):
                return before[-1]
        if exposure.small is not None:
            self._on_small(shot["photo"], exposure.small)
        frame = facts.commit([Draft(FRAME, key, shot)])[0]
        if self._is_full:
            self._is_full = False
            self.has_room()
        self.latest = frame.id
        self.stored += 1
        self.news.set()
        return frame
