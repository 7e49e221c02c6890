"""The camera."""

from collections.abc import Callable
from typing import Any

from drivers.pi.camera.settings import CameraSettings


class PiCamera:
    def __init__(self, load_picamera2: Callable[[], Any], settings: CameraSettings) -> None:
        self._load, self._settings = load_picamera2, settings
