"""Stands in for the picamera2 module. It refuses what the library refuses, and what it does not model."""

import atexit
import errno
import math
import time
from threading import Event
from typing import Any

import cv2
import numpy as np

from drivers.devices import Pixels
from drivers.fakes.camera_frames import CHIPS, Request, Scene, Size, colour_bars, stride_of

CONTROL_DELAY_FRAMES = 5
FOCUS_FRAMES = 12


class FakePicamera2:
    """Pass `lambda: fake` to PiCamera. The faults are attributes, to be set and cleared at any time."""

    def __init__(self, model: str = "imx219", scene: Scene = colour_bars, frame_s: float = 1 / 30) -> None:
        self.model, self.chip, self.scene, self.frame_s = model, CHIPS[model], scene, frame_s
        self.plugged = True
        self.busy = False  # another process has it
        self.hung = False  # no frames come
        self.free = Event()  # while this is clear, starting and stopping stick, as in the kernel
        self.free.set()
        self.memory_bytes = 256 << 20
        # What the automatics find. A lens position of None cannot be found.
        self.exposure_us, self.gains = 20_000.0, (1.9, 1.6)
        self.dioptres: float | None = 0.4
        # For a scene or a test to read.
        self.exposed_s = 0.0  # the middle of the latest frame's exposure
        self.metadata: dict[str, Any] = {}
        self.buffer_bytes = 0
        self.holder: _Camera | None = None
        self.Picamera2 = _Class(self)


class _Class:
    def __init__(self, fake: FakePicamera2) -> None:
        self._fake = fake

    def global_camera_info(self) -> list[dict[str, Any]]:
        return [{"Model": self._fake.model, "Num": 0}] if self._fake.plugged else []

    def __call__(self) -> "_Camera":
        fake = self._fake
        if not fake.plugged:
            raise RuntimeError("No camera number 0 found")
        if fake.busy or fake.holder:
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        fake.holder = _Camera(fake)
        atexit.register(fake.holder.close)
        return fake.holder


class _Camera:
    def __init__(self, fake: FakePicamera2) -> None:
        self._fake, self.started, self._job_queued = fake, False, False
        self.sensor_resolution = list(fake.chip.modes)[-1]
        self.camera_properties = {"Model": fake.model}
        self.camera_config: dict[str, Any] = {}
        names = ["AeExposureMode", "AwbEnable", "ColourGains"] + ["AfMode", "LensPosition"] * fake.chip.motor
        self.camera_controls: dict[str, Any] = dict.fromkeys(names, (None, None, None))
        self._controls: dict[str, Any] = {}
        self._pending: list[tuple[int, dict[str, Any]]] = []
        self._held: list[Request] = []

    def create_still_configuration(self, **config: Any) -> dict[str, Any]:
        if unknown := config.keys() - {"main", "lores", "raw", "sensor", "buffer_count", "queue"}:
            raise TypeError(f"unexpected keyword argument {unknown}")
        return {"lores": None, "sensor": {}, "buffer_count": 1} | config

    def configure(self, config: dict[str, Any]) -> None:
        fake, main = self._fake, config["main"]["size"]
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        streams = [config[name] for name in ("main", "lores") if config[name]]
        for stream in streams:
            if stream["format"] != "YUV420":
                raise RuntimeError("lores stream must be YUV, and the fake has no other main stream")
            if type(size := stream["size"]) is not tuple or size[0] % 2 or size[1] % 2:
                raise RuntimeError("width and height should be even")
            if size[0] > main[0] or size[1] > main[1]:
                raise RuntimeError("lores stream dimensions may not exceed main stream")
        wanted = config["sensor"].get("output_size", main)
        mode = min(fake.chip.modes, key=lambda each: math.dist(each, wanted))
        fake.buffer_bytes = config["buffer_count"] * sum(
            stride_of(stream["size"][0]) * stream["size"][1] * 3 // 2 for stream in streams
        )
        if fake.buffer_bytes > fake.memory_bytes:
            raise OSError(errno.ENOMEM, "Cannot allocate memory")
        columns = round(fake.chip.modes[mode] * min(1, main[0] / main[1] * mode[1] / mode[0]))
        half = math.tan(math.radians(fake.chip.hfov_deg) / 2) * columns / self.sensor_resolution[0]
        self._hfov_deg = 2 * math.degrees(math.atan(half))
        self.camera_controls["ScalerCrop"] = (None, None, (0, 0, columns, columns * main[1] // main[0]))
        self.camera_controls["FrameDurationLimits"] = (round(fake.frame_s * 0.7e6), 10**7, None)
        self.camera_config = config

    def set_controls(self, controls: dict[str, Any]) -> None:
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self._pending.append((self._frames + CONTROL_DELAY_FRAMES if self.started else 0, controls))

    def start(self) -> None:
        if not self.camera_config:
            raise RuntimeError("Camera has not been configured")
        if not self.started:
            self._fake.free.wait()
            self.started, self._frames = True, 0
            self._exposure_us = self._fake.exposure_us / 4  # the light has changed since it last ran

    def capture_request(self, wait: float | None = None) -> Request:
        fake = self._fake
        self._held = [request for request in self._held if not request.released]
        starved = len(self._held) >= self.camera_config["buffer_count"]
        if fake.hung or starved or self._job_queued or not (fake.plugged and self.started):
            self._job_queued = True
            Event().wait(wait)
            raise TimeoutError
        time.sleep(fake.frame_s)
        fake.metadata = self._next_metadata()
        light = self._exposure_us / fake.exposure_us
        red, blue = np.divide(fake.metadata["ColourGains"], fake.gains)
        tint = np.diag([red, 1, blue]) * light

        def draw(size: Size) -> Pixels:
            return np.asarray(cv2.transform(fake.scene(size, self._hfov_deg), tint), np.uint8)

        self._held.append(Request(self.camera_config, fake.metadata, draw))
        return self._held[-1]

    def _next_metadata(self) -> dict[str, Any]:
        fake, controls = self._fake, self._controls
        self._frames += 1
        while self._pending and self._pending[0][0] < self._frames:
            controls.update(self._pending.pop(0)[1])
        self._exposure_us += (fake.exposure_us - self._exposure_us) * 0.4
        gain = 2.0 if controls.get("AeExposureMode") == 1 else 1.0
        readout_s = self.camera_controls["FrameDurationLimits"][0] / 1e6
        ended_s, lasted_us = time.monotonic() - readout_s, round(self._exposure_us / gain)
        fake.exposed_s = ended_s - lasted_us / 2e6 + readout_s / 2
        metadata = {
            "SensorTimestamp": round(ended_s * 1e9),
            "ExposureTime": lasted_us,
            "AnalogueGain": gain,
            "ColourGains": fake.gains if controls.get("AwbEnable", True) else controls["ColourGains"],
        }
        if not fake.chip.motor:
            return metadata
        if controls.get("AfMode") != 2:
            return metadata | {"AfState": 0, "LensPosition": controls.get("LensPosition", 1.0)}
        if self._frames < FOCUS_FRAMES:
            return metadata | {"AfState": 1, "LensPosition": float(self._frames)}
        return metadata | {"AfState": 3 if fake.dioptres is None else 2, "LensPosition": fake.dioptres or 0.0}

    def cancel_all_and_flush(self) -> None:
        self._job_queued = False

    def stop(self) -> None:
        if self.started:
            if self._job_queued:
                Event().wait()
            self._fake.free.wait()
            self.started = False

    def close(self) -> None:
        atexit.unregister(self.close)
        self.stop()
        self._fake.holder = None
