"""The IMU worker: it feeds the attitude filter, and answers for the pose at a given time."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition, Event

import numpy as np

from drivers.devices import Floats, Imu
from firmware.daemon.faults import Faults
from firmware.daemon.workers import Workers
from store.records import Attitude, Calibrated
from vision.pose_history import PoseHistory

RETRY_S = 1.0
LONGEST_READ_S = 30.0
COLUMNS = {"gyro": slice(1, 4), "accelerometer": slice(4, 7), "compass": slice(7, 10)}


def corrected(samples: Floats, calibrated: Calibrated) -> Floats:
    """A compass that was never calibrated mostly shows the device's own iron, so it is left out."""
    samples, offsets = samples.copy(), calibrated.get("offsets", {})
    for sensor, offset in offsets.items():
        matrix = calibrated.get("matrices", {}).get(sensor, np.eye(3))
        samples[:, COLUMNS[sensor]] = (samples[:, COLUMNS[sensor]] - offset) @ np.transpose(matrix)
    if "compass" not in offsets:
        samples[:, COLUMNS["compass"]] = np.nan
    return samples


class Tracker:
    def __init__(self, imu: Imu | None, faults: Faults, first_epoch: int = 0) -> None:
        self._imu, self._faults = imu, faults
        self._history = PoseHistory(first_epoch=first_epoch)
        self._calibrated: Calibrated | None = None  # None for samples that need no correction
        self._listeners: list[Callable[[Floats], object]] = []
        self._until_s = -math.inf
        self._news = Condition()

    def run(self, workers: Workers, done: Event) -> None:
        try:
            while self._imu and not done.is_set():
                batch = None
                with workers.step(LONGEST_READ_S), self._faults.of("IMU"):
                    batch = self._imu.read()
                if batch is None:
                    with self._news:
                        self._news.notify_all()
                    done.wait(RETRY_S)
                else:
                    self._add(batch.samples, batch.until_s)
        finally:
            self._add(np.empty((0, 10)), math.inf)  # nobody is left waiting for samples

    def recalibrate(self, calibrated: Calibrated) -> None:
        with self._news:
            self._calibrated = calibrated
            self._history.restart()

    @contextmanager
    def listening(self, listener: Callable[[Floats], object]) -> Iterator[None]:
        """Hand over each batch of samples as the IMU gave it. The listener must be quick."""
        with self._news:
            self._listeners.append(listener)
        try:
            yield
        finally:
            with self._news:
                self._listeners.remove(listener)

    def attitude_at(self, monotonic_s: float, timeout_s: float | None) -> Attitude | None:
        """Waits for the samples round that time, which may still be in the chip's FIFO."""
        with self._news:
            self._news.wait_for(
                lambda: self._until_s >= monotonic_s or "IMU" in self._faults.now(), timeout_s
            )
            if (found := self._history.at(monotonic_s)) is None:
                return None
        return Attitude(
            world_from_imu=list(found.world_from_imu),
            gyro_only=list(found.gyro_only),
            has_heading=found.has_heading,
            settled=found.settled,
            epoch=found.epoch,
        )

    def turning_deg_per_s(self, span_s: float) -> float:
        with self._news:
            return 0.0 if "IMU" in self._faults.now() else self._history.turning_deg_per_s(span_s)

    def _add(self, samples: Floats, until_s: float) -> None:
        with self._news:
            if len(samples):
                for listener in self._listeners:
                    listener(samples)
                self._history.add(
                    samples if self._calibrated is None else corrected(samples, self._calibrated)
                )
            self._until_s = until_s
            self._news.notify_all()
