"""Saving what the sensors give, as a recording that `run --replay` reads."""

import json
import os
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import TextIO

import numpy as np

from drivers.devices import Floats
from firmware.daemon.device import Device
from firmware.daemon.tracking import corrected
from store.disk import make_folder, write_whole
from store.errors import BadFileError

FLUSH_S = 1.0  # a power cut costs no more of the IMU's log than this


def record(device: Device, folder: Path, times_s: Iterable[float], stop: Event) -> int:
    """A photo at each monotonic time. The folder can be replayed at any moment. Returns the frames saved."""
    if folder.exists() and any(folder.iterdir()):
        raise BadFileError(folder, "is not empty. Name a new folder")
    make_folder(folder, mode=0o770)
    clock, start, batches = device.rig.clock, device.moment(), deque[Floats]()
    about = {
        "hfov_deg": device.calibration["hfov_deg"],
        "camera_from_imu": device.calibration["camera_from_imu"] or "unknown",
        "start": datetime.fromtimestamp(start["utc_s"], UTC).isoformat(),
        "start_trusted": start["trusted"],
    }
    write_whole(folder / "recording.json", json.dumps(about, indent=2).encode())
    # Times are the camera's, so the IMU's lose the offset between the two.
    imu_start_s = start["monotonic_s"] + device.calibrated.get("time_offset_s", 0.0)

    def save_samples() -> None:
        if batches:
            samples = corrected(
                np.vstack([batches.popleft() for _ in range(len(batches))]), device.calibrated
            )
            samples[:, 0] -= imu_start_s
            with (folder / "imu.csv").open("a") as file:
                lines = (
                    ",".join("" if np.isnan(it) else f"{it:.5f}" for it in row) + "\n" for row in samples
                )
                _append(file, "t,gx,gy,gz,ax,ay,az,mx,my,mz\n", "".join(lines))

    saved = 0
    with device.tracker.listening(batches.append), (folder / "frames.csv").open("a") as frames:
        for due_s in times_s:
            while not stop.is_set() and clock.monotonic_s() < due_s:
                clock.wait_until(min(due_s, clock.monotonic_s() + FLUSH_S), stop)
                save_samples()
            if stop.is_set():
                break
            with device.faults.of("camera"):
                exposure, file = device.rig.camera.capture(), f"{saved:06}.jpg"
                write_whole(folder / file, exposure.jpeg)
                fix = device.fix(exposure.monotonic_s)
                position = f"{fix.latitude:.7f},{fix.longitude:.7f}" if fix else ","
                t_s = exposure.monotonic_s - start["monotonic_s"]
                _append(frames, "t,file,lat,lon\n", f"{t_s:.4f},{file},{position}\n")
                saved += 1
                device.pose_at(exposure.monotonic_s)  # waits for the samples round this frame
            save_samples()
    return saved


def _append(file: TextIO, header: str, lines: str) -> None:
    file.write(lines if file.tell() else header + lines)
    file.flush()
    os.fsync(file.fileno())
