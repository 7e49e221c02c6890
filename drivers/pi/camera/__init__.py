"""A Raspberry Pi camera, through picamera2."""

from drivers.pi.camera.camera import PiCamera
from drivers.pi.camera.settings import CameraSettings

__all__ = ["CameraSettings", "PiCamera"]
