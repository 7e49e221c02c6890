"""An open camera in its one mode. Any call here can fail or stick; PiCamera guards against both."""

import atexit
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from drivers.errors import DeviceError
from drivers.pi.camera.pixels import Planes, planes_of
from drivers.pi.camera.sensors import USUAL_HFOV_DEG, cropped_deg, mode_and_photo, sensor_of, small_size
from drivers.pi.camera.settings import CameraSettings, Fixed

BUFFERS = 3  # with fewer, frames are dropped while one is copied
FRAME_DURATIONS_US = (33_333, 125_000)  # faster only costs power; slower would outlast FRAME_TIMEOUT_S
FRAME_TIMEOUT_S = 2.0  # libcamera holds back up to about 8 frames after a start
SETTLE_S, MEASURE_S = 2.0, 6.0  # after which a photo is taken anyway; and a measurement is refused
CONTROL_DELAY_FRAMES = BUFFERS + 3  # a control passes the queued buffers, and then the sensor's own delay
STEADY_FRAMES, STEADY_SHARE = 4, 0.03
# libcamera's enumerations
NORMAL_EXPOSURE, SHORT_EXPOSURE = 0, 1
MANUAL_FOCUS, CONTINUOUS_FOCUS = 0, 2
SCANNING, FOCUSED = 1, 2


class Stream:
    def __init__(self, picamera2: Any, settings: CameraSettings) -> None:
        self._camera, self._settings = picamera2.Picamera2(), settings
        atexit.unregister(self._camera.close)  # its own has no time limit, and could keep the process alive
        self._moving = self._settled = False

    def configure(self) -> None:
        """Once only: changing modes, or even listing them, fragments the memory that buffers come from."""
        camera, settings = self._camera, self._settings
        self.model: str = camera.camera_properties["Model"]
        sensor = sensor_of(self.model)
        mode, photo = mode_and_photo(sensor, camera.sensor_resolution, settings.size == "binned")
        camera.configure(
            camera.create_still_configuration(  # whose colour space is JPEG's
                main={"size": photo, "format": "YUV420"},
                lores={"size": small_size(photo), "format": "YUV420"},
                raw=None,
                sensor={"output_size": mode},
                buffer_count=BUFFERS,
                queue=False,
            )
        )
        self.size: tuple[int, int] = camera.camera_config["main"]["size"]
        self._offers = offers = camera.camera_controls
        self.can_focus = "AfMode" in offers
        # The shortest frame is as long as the sensor takes to read its rows.
        self._readout_s = offers.get("FrameDurationLimits", (0,))[0] / 1e6
        share = offers["ScalerCrop"][2][2] / camera.sensor_resolution[0] if "ScalerCrop" in offers else 1.0
        self.hfov_deg = settings.hfov_deg or cropped_deg(sensor.hfov_deg or USUAL_HFOV_DEG, share)

    def take(self, *streams: str, moving: bool | None = None) -> tuple[float, list[Planes]]:
        """One exposure that begins after this call: the middle of its middle row's, and its pixels."""
        if moving is not None and moving != self._moving:
            self._moving, self._settled = moving, False
        if not self._settled:
            self._settle(SETTLE_S)
        asked_s = time.monotonic()
        while time.monotonic() < asked_s + FRAME_TIMEOUT_S:
            with self._request() as request:
                metadata = request.get_metadata()
                # The stamp marks the end of the first row's exposure.
                ended_s, lasted_s = metadata["SensorTimestamp"] / 1e9, metadata.get("ExposureTime", 0) / 1e6
                if ended_s - lasted_s >= asked_s:
                    middle_s = min(ended_s + (self._readout_s - lasted_s) / 2, time.monotonic())
                    return middle_s, [planes_of(request, stream) for stream in streams]
        raise TimeoutError

    def measure(self) -> Fixed:
        metadata = self._settle(MEASURE_S)
        if metadata is None:
            raise DeviceError("the picture did not settle. Hold the camera still, in steady light")
        if self.can_focus and metadata.get("AfState") != FOCUSED:
            raise DeviceError("the camera could not focus. Aim it at something with detail, in good light")
        gains = metadata.get("ColourGains")
        return Fixed(
            (round(gains[0], 3), round(gains[1], 3)) if gains else None,
            round(metadata["LensPosition"], 2) if self.can_focus else None,
        )

    def stop(self) -> None:
        self._settled = False
        self._camera.cancel_all_and_flush()  # or stop would queue behind a wait that timed out
        self._camera.stop()

    def close(self) -> None:
        try:
            self.stop()
        finally:
            self._camera.close()

    def _controls(self) -> dict[str, Any]:
        gains, dioptres = self._settings.white_balance, self._settings.focus_dioptres
        wanted = {
            "FrameDurationLimits": FRAME_DURATIONS_US,
            "AeExposureMode": SHORT_EXPOSURE if self._moving else NORMAL_EXPOSURE,
            "AwbEnable": gains is None,
            "ColourGains": gains,
            "AfMode": CONTINUOUS_FOCUS if dioptres is None else MANUAL_FOCUS,
            "LensPosition": dioptres,
        }
        return {name: value for name, value in wanted.items() if name in self._offers and value is not None}

    def _settle(self, longest_s: float) -> dict[str, Any] | None:
        """Run until exposure, colour and focus hold still, and give that frame's metadata, if they do."""
        self._camera.set_controls(self._controls())
        self._camera.start()
        self._settled = True
        recent: deque[list[float]] = deque(maxlen=STEADY_FRAMES)
        frames, give_up_s = 0, time.monotonic() + longest_s
        while frames < CONTROL_DELAY_FRAMES or time.monotonic() < give_up_s:
            with self._request() as request:
                metadata: dict[str, Any] = request.get_metadata()
            frames += 1
            levels = [metadata.get(name, 1) for name in ("ExposureTime", "AnalogueGain", "DigitalGain")]
            recent.append([*levels, *metadata.get("ColourGains", (1, 1))])
            if (
                frames > CONTROL_DELAY_FRAMES
                and metadata.get("AfState") != SCANNING
                and np.allclose(recent, recent[-1], rtol=STEADY_SHARE)
            ):
                return metadata
        return None

    @contextmanager
    def _request(self) -> Iterator[Any]:
        request = self._camera.capture_request(wait=FRAME_TIMEOUT_S)
        try:
            yield request
        finally:
            request.release()
