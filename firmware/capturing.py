"""The daemon's two capture workers: one takes photos when they are due, the other stores them."""

import logging
import secrets
from collections.abc import Iterable
from queue import Empty, Queue
from threading import Event

from drivers.devices import DeviceError, Exposure, Rig
from firmware.feedback import Feedback
from firmware.tracking import Tracker
from store.checksum import digest
from store.fact import Draft
from store.records import CALIBRATION, FRAME, Attitude, Calibration, Moment, Shot, has_pose
from store.store import Store

MOST_WAITING = 4  # exposures between the camera and the card
POSE_WAIT_S = 0.25  # several drains of the IMU's FIFO; after that the frame is stored with no pose

log = logging.getLogger(__name__)


class Capture:
    def __init__(self, store: Store, rig: Rig, tracker: Tracker, feedback: Feedback) -> None:
        self._store, self._rig, self._tracker, self._feedback = store, rig, tracker, feedback
        self._waiting: Queue[Exposure] = Queue(MOST_WAITING)
        self._calibration = Calibration(hfov_deg=rig.hfov_deg, camera_from_imu=rig.camera_from_imu.tolist())
        self._calibration_key = digest(self._calibration)
        self.stored = 0
        self.latest = ""  # the fact id of the last frame stored
        self.news = Event()

    def shoot(self, schedule: Iterable[float], stop: Event) -> None:
        clock = self._rig.clock
        for due_s in schedule:
            clock.wait_until(due_s, stop)
            if stop.is_set():
                return
            try:
                with self._feedback.one_file():
                    self._waiting.put(self._rig.camera.capture())
            except DeviceError as error:
                log.warning("camera: %s", error)
            if not clock.live:
                self._waiting.join()  # time must not move on before this frame has its pose

    def keep(self, shot_last: Event, stop: Event) -> None:
        """Store each exposure, until the camera has finished and none is left."""
        failure = None
        while not (shot_last.is_set() and self._waiting.empty()):
            try:
                exposure = self._waiting.get(timeout=0.1)
            except Empty:
                continue
            try:
                self._commit(exposure)
            except Exception as error:  # go on draining, or the camera's worker would wait for ever
                failure = error
                stop.set()
            self._waiting.task_done()
        if failure:
            raise failure

    def _commit(self, exposure: Exposure) -> None:
        clock, facts, at_s = self._rig.clock, self._store.facts, exposure.monotonic_s
        utc_s, trusted = clock.wall_time(at_s)
        shot = Shot(
            photo=self._store.photos.put(exposure.jpeg),
            source=exposure.source,
            moment=Moment(boot=clock.boot_id, monotonic_s=at_s, utc_s=utc_s, trusted=trusted),
            calibration=self._calibration_key,
        )
        if attitude := self._tracker.attitude_at(at_s, POSE_WAIT_S if clock.live else None):
            shot["attitude"] = Attitude(
                world_from_imu=list(attitude.world_from_imu),
                gyro_only=list(attitude.gyro_only),
                has_heading=attitude.has_heading,
                settled=attitude.settled,
                epoch=attitude.epoch,
            )
        key = secrets.token_hex(12)
        if exposure.source:  # the same frame each time that it is replayed, unless its recording is corrected
            key = digest(clock.boot_id, float(at_s), exposure.source)
            before = [fact.value for fact in facts.index.history(FRAME, key)]
            if before and (before[-1] in (None, shot) or has_pose(before[-1]) > has_pose(shot)):
                return
        drafts = [Draft(FRAME, key, shot)]
        if not self.stored and not facts.get(CALIBRATION, self._calibration_key):
            drafts.insert(0, Draft(CALIBRATION, self._calibration_key, self._calibration))
        self.latest = facts.commit(drafts)[-1].id
        self.stored += 1
        self.news.set()
