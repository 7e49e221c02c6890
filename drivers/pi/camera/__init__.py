"""A Raspberry Pi camera, through picamera2."""

from drivers.pi.camera.camera import PiCamera
from drivers.pi.camera.settings import CameraSettings, Fixed

__all__ = ["CameraSettings", "Fixed", "PiCamera"]
