"""The part of virtual_camera.sh that runs in the root. Given a program, runs that on the virtual camera."""

import json
import mmap
import os
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import libcamera
import numpy as np
from PIL import Image

sys.modules["kms"] = MagicMock()  # for previews on a screen; Debian has no such package
picamera2 = import_module("picamera2")

PIPELINE = Path("/usr/share/libcamera/pipeline/virtual")
SIZE, FRAMES = (1640, 1232), 5
BARS = np.array([[(200, 30, 30), (30, 200, 30), (30, 30, 200), (25, 25, 25), (230, 230, 230)]], np.uint8)
CAMERA = f"""
"Virtual0":
  supported_formats:
  - {{width: {SIZE[0]}, height: {SIZE[1]}, frame_rates: [30]}}
  - {{width: 640, height: 480, frame_rates: [30]}}
  frames: {{path: "{PIPELINE}/scene.jpg"}}
  model: "imx219"
"""
SETTINGS = "[capture]\nmode = 'headless'\n[headless]\ninterval_s = 1.0\n" + "".join(
    f"[{part}]\nenabled = false\n" for part in ("imu", "screen", "keys", "gps")
)


class WholeFile(nullcontext):
    """A buffer's planes, which follow one another in one file."""

    def __init__(self, buffer: Any) -> None:
        super().__init__(mmap.mmap(buffer.planes[0].fd, 0))

    def get_buffer(self) -> mmap.mmap:
        return self.enter_result


class PlainMemory(picamera2.allocators.Allocator):
    """In place of the Pi's DMA heap."""

    def __init__(self) -> None:
        self.sync = lambda _, buffer, write: WholeFile(buffer)

    def allocate(self, streams: Any, use_case: str) -> None:
        self._buffers = {
            each.stream: [self._yuv420(each) for _ in range(each.buffer_count)] for each in streams
        }

    def buffers(self, stream: Any) -> list[Any]:
        return self._buffers[stream]

    def _yuv420(self, stream: Any) -> Any:
        file = os.memfd_create("frame")
        os.ftruncate(file, stream.frame_size)
        luma, planes = stream.stride * stream.size.height, [libcamera.FrameBuffer.Plane() for _ in range(3)]
        for plane, offset, length in zip(
            planes, (0, luma, luma * 5 // 4), (luma, luma // 4, luma // 4), strict=True
        ):
            plane.fd, plane.offset, plane.length = file, offset, length
        os.close(file)  # each plane has its own copy
        return libcamera.FrameBuffer(planes)


def run_program() -> None:
    """picamera2 expects what is absent here: a DMA heap, and a raw stream that lists the modes."""
    picamera2.picamera2.DmaAllocator = PlainMemory
    picamera2.Picamera2._get_raw_modes = lambda _: [{"format": "YUV420", "size": SIZE}]
    sys.argv = sys.argv[1:]
    runpy.run_path(shutil.which(sys.argv[0]), run_name="__main__")


def show(folder: Path) -> None:
    manager = libcamera.CameraManager
    print(f"Python {sys.version.split()[0]}, picamera2 {version('picamera2')}, libcamera {manager.version}")
    PIPELINE.mkdir(parents=True, exist_ok=True)
    (PIPELINE / "virtual.yaml").write_text(CAMERA)
    Image.fromarray(BARS).resize(SIZE, Image.NEAREST).save(PIPELINE / "scene.jpg", quality=95)
    (folder / "settings.toml").write_text(SETTINGS)
    adapted = [sys.executable, __file__]
    lookback = ["lookback", "--store", str(folder / "store"), "--settings", str(folder / "settings.toml")]

    pytest = ["pytest", "-q", "--tb=short", "--disable-warnings", "-k", "real"]
    tests = subprocess.run([*adapted, *pytest], stdout=subprocess.PIPE, text=True)
    print(tests.stdout)
    assert tests.returncode == 0 and "skipped" not in tests.stdout

    def status() -> dict[str, int]:
        return json.loads(subprocess.check_output([*lookback, "status", "--json"]))

    def analysed() -> int:
        counts = status()
        return counts["frames"] - counts["pending"]

    status()
    daemon, give_up_s = subprocess.Popen([*adapted, *lookback, "run"]), time.monotonic() + 120
    while analysed() < FRAMES:
        assert daemon.poll() is None and time.monotonic() < give_up_s, "too few frames were analysed"
        time.sleep(1)
    memory = Path(f"/proc/{daemon.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    print(f"The daemon's peak memory, with the camera's buffers: {int(memory) / 1024:.0f} MiB")
    asked_s = time.monotonic()
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait(5) == 0
    print(f"SIGTERM was obeyed in {time.monotonic() - asked_s:.1f} s: {status()}")
    subprocess.run([*lookback, "check"], check=True)

    photo = Image.open(next((folder / "store").rglob("*.jpg")))
    error = np.abs(np.asarray(photo.resize((5, 1), Image.NEAREST), int) - BARS).max()
    print(f"The stored photo is {photo.size}, and its colours are within {error} of 255 of the scene's.")
    assert photo.size == SIZE and error <= 5


if __name__ == "__main__":
    if sys.argv[1:]:
        run_program()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            show(Path(scratch))
