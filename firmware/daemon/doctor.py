"""Testing each part of a device. A driver's error names the fix."""

import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from drivers.board import Board
from drivers.devices import Exposure
from drivers.errors import DeviceError
from firmware.analysis.analyst import Analyst, Sighting
from firmware.daemon import rigging
from firmware.frames.timekeeping import now
from firmware.settings import Settings
from store.errors import LookbackError
from store.formats.photo import decode
from store.records import DEVICE
from vision.geometry import Pose

LEAST_FREE_BYTES = 200e6
HOT_C = 80.0  # the board slows itself from here
GRAVITY_RANGE = (8.0, 11.6)  # m/s², with a cheap chip's offsets and a hand's tremor
IMU_READS = 8  # about 0.6 s. Counted, as a busy board may lose the samples of one
TIMED_FRAMES = 5


class Finding(NamedTuple):
    part: str
    text: str
    works: bool
    needed: bool


class Part(Protocol):
    def describe(self) -> str: ...

    def close(self) -> None: ...


class Doctor:
    def __init__(self, board: Board, settings: Settings, analyst: Analyst) -> None:
        self._board, self._settings, self._analyst = board, settings, analyst
        self._store = analyst.engine.store
        self._exposure: Exposure | None = None
        self._device_id, self._in_use = "", False

    def examine(self) -> Iterator[Finding]:
        board, settings = self._board, self._settings
        yield _tried("store", self._space, needed=True)
        yield _tried("camera", self._camera, needed=True)
        optional: dict[str, tuple[bool, Callable[[], str]]] = {
            "IMU": (settings.imu.enabled, self._imu),
            "keys": (settings.keys.enabled, partial(_described, rigging.keys_of(board, settings))),
            "screen": (settings.screen.enabled, partial(_described, rigging.screen_of(board, settings))),
            "GPS": (settings.gps.enabled, partial(_described, rigging.gps_of(board, settings))),
        }
        for part, (enabled, test) in optional.items():
            if not enabled:
                yield Finding(part, "turned off in the settings", True, False)
            elif part != "GPS" and self._in_use:
                yield Finding(part, "not tested, as whatever has the camera may be using it", False, False)
            else:
                yield _tried(part, test)
        if settings.imu.enabled and self._device_id:
            yield _tried("calibration", self._calibration)
        yield _tried("clock", self._clock)
        yield _tried("power", self._power)
        yield _tried("analysis", self._analysis, needed=True)

    def _space(self) -> str:
        free = shutil.disk_usage(self._store.folder).free
        if free < LEAST_FREE_BYTES:
            raise LookbackError(
                f"{self._store.folder} has only {free / 1e6:.0f} MB free. Make room on the card"
            )
        return f"{self._store.folder}, {free / 1e9:.1f} GB free"

    def _camera(self) -> str:
        with closing(rigging.camera_of(self._board, self._settings)) as camera:
            try:
                camera.open()
            except DeviceError as error:
                self._in_use = "in use" in str(error)
                raise
            self._exposure = camera.capture()
            self._device_id = rigging.device_id(self._board, camera)
            return camera.describe()

    def _imu(self) -> str:
        with closing(rigging.imu_of(self._board, self._settings)) as imu:
            found, batches = imu.describe(), [imu.read().samples for _ in range(IMU_READS)]
        if not len(samples := np.vstack(batches)):
            raise DeviceError(f"{found} answers, but sends no samples. Check its power wire")
        gravity = float(np.median(np.linalg.norm(samples[:, 4:7], axis=1)))
        if not GRAVITY_RANGE[0] < gravity < GRAVITY_RANGE[1]:
            raise DeviceError(
                f"{found} reads {gravity:.1f} m/s², not 9.8. If it was still, it is a faulty copy"
            )
        return found

    def _calibration(self) -> str:
        fact = self._store.facts.get(DEVICE, self._device_id)
        if not (fact and "camera_from_imu" in fact.value):
            raise LookbackError("frames have no horizon until you run `lookback calibrate`")
        return f"mounting known; field of view {fact.value.get('hfov_deg', 0):.1f}°"

    def _clock(self) -> str:
        if not now(self._store.facts, self._board.clock)["trusted"]:
            raise LookbackError("not trusted. Set it with `lookback clock TIME`, or fit an RTC or a GPS")
        return "trusted"

    def _power(self) -> str:
        temperature_c, under_voltage = self._board.system.health()
        if under_voltage:
            raise DeviceError("the voltage is low. Use a stronger supply or a shorter cable")
        if temperature_c is not None and temperature_c >= HOT_C:
            raise DeviceError(f"the board is at {temperature_c:.0f} °C. Shade it, or add a heat sink")
        return "no under-voltage reported" + ("" if temperature_c is None else f", {temperature_c:.0f} °C")

    def _analysis(self) -> str:
        """Times a frame on this board, with whatever has been taught."""
        analyst, spent_s = self._analyst, []
        noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
        for _ in range(1 + TIMED_FRAMES):  # the first loads the model
            start_s = time.perf_counter()
            image = decode(self._exposure.jpeg, analyst.engine.method.pixels)[0] if self._exposure else noise
            seen = Sighting(analyst, image, Pose())
            _ = seen.sight  # even with nothing taught
            seen.shares()
            seen.recognize()
            spent_s.append(time.perf_counter() - start_s)
        return f"{1000 * statistics.median(spent_s[1:]):.0f} ms a frame on this board"


def _described(part: Part) -> str:
    with closing(part):
        return part.describe()


def _tried(part: str, test: Callable[[], str], needed: bool = False) -> Finding:
    try:
        return Finding(part, test(), True, needed)
    except (DeviceError, LookbackError, OSError) as error:
        return Finding(part, str(error), False, needed)
