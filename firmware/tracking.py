"""The daemon's IMU worker: it feeds the attitude filter, and answers for the pose at a given time."""

import logging
import math
from threading import Condition, Event

from drivers.devices import DeviceError, Imu
from vision.attitude import Attitude
from vision.pose_history import PoseHistory

RETRY_S = 0.5

log = logging.getLogger(__name__)


class Tracker:
    def __init__(self, imu: Imu | None) -> None:
        self._imu = imu
        self._history = PoseHistory()
        self._until_s = -math.inf
        self._news = Condition()

    def run(self, done: Event) -> None:
        try:
            while self._imu and not done.is_set():
                try:
                    batch = self._imu.read()
                except DeviceError as error:
                    log.warning("IMU: %s", error)
                    done.wait(RETRY_S)
                    continue
                with self._news:
                    if len(batch.samples):
                        self._history.add(batch.samples)
                    self._until_s = batch.until_s
                    self._news.notify_all()
        finally:
            with self._news:
                self._until_s = math.inf  # nobody is left waiting for samples
                self._news.notify_all()

    def attitude_at(self, monotonic_s: float, timeout_s: float | None) -> Attitude | None:
        """Waits for the samples round that time, which may still be in the chip's FIFO."""
        with self._news:
            self._news.wait_for(lambda: self._until_s >= monotonic_s, timeout_s)
            return self._history.at(monotonic_s)
