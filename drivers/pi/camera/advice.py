"""What each of picamera2's failures means, and what to do about it."""

import errno
import os
from pathlib import Path

DEVICES = Path("/dev")
CABLE = "Switch off, and reseat the ribbon cable at both ends"
STUCK = f"the camera's library is stuck. Reboot. If it happens again: {CABLE.lower()}"
GROUP = "this user may not use the camera. Run `sudo usermod -aG video $USER`, and log in again"


def no_camera() -> str:
    """libcamera passes over the devices that it may not open."""
    if any(not os.access(node, os.R_OK | os.W_OK) for node in DEVICES.glob("media*")):
        return GROUP
    return f"no camera was found. {CABLE}; `rpicam-hello --list-cameras` should then show it"


def for_import(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{error.name} is not installed. Run `sudo apt install python3-picamera2`, "
            "and use a venv made with --system-site-packages"
        )
    if "numpy" in str(error).lower():
        return (
            f"picamera2's simplejpeg was built for another numpy ({error}). "
            "Run `pip install 'simplejpeg>=1.9'` in Lookback's venv"
        )
    return f"picamera2 does not load ({error}). Run `sudo apt install --reinstall python3-picamera2`"


def for_failure(error: BaseException) -> str:
    """picamera2 wraps the cause in errors that say nothing."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, TimeoutError):
        return f"the camera has stopped sending frames. If it does not come back: {CABLE.lower()}"
    if isinstance(error, PermissionError):
        return GROUP
    if "busy" in str(error).lower():
        return "the camera is in use. Stop the other program; for Lookback's own, `systemctl stop lookback`"
    if isinstance(error, OSError) and error.errno == errno.ENOMEM:
        return 'there is too little memory for the camera\'s buffers. Set camera.size to "binned"'
    return f"the camera failed: {error}"
