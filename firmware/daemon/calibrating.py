"""The steps of calibration, for any front end to show. Each stores its result as it ends, or nothing."""

from collections import deque
from collections.abc import Collection, Generator
from threading import Event
from typing import NamedTuple

import numpy as np

from drivers.devices import Floats
from firmware.daemon.device import Device
from firmware.daemon.tracking import corrected
from store.errors import LookbackError
from store.records import Calibrated
from vision.calibration.mounting import Mounted
from vision.calibration.sensors import AccelerometerFinder, CompassFinder, Correction, GyroFinder
from vision.calibration.waving import MountingFinder

LIMITS_S = {"gyro": 30.0, "accelerometer": 180.0, "compass": 120.0, "camera": 120.0}
SENSORS = {"gyro": GyroFinder, "accelerometer": AccelerometerFinder, "compass": CompassFinder}
TICK_S = 0.2
LONGEST_SILENCE_S = 5.0
MOST_BATCHES = 2000  # waiting, should the front end dawdle


class CalibrationError(LookbackError):
    """A step found nothing that can be trusted. The message says what to do."""


class NoCompassError(CalibrationError):
    pass


class Prompt(NamedTuple):
    text: str
    progress: float  # 1 only once the result is stored


def steps_for(device: Device, asked: Collection[str] = ()) -> list[str]:
    """Those asked for, or all, in order. The others need the gyro's offset, so that joins if unknown."""
    if device.rig.imu is None:
        raise CalibrationError("There is no IMU to calibrate. Fit one, and enable it in the settings")
    needed = () if _knows_gyro(device) else ("gyro",)
    return [step for step in LIMITS_S if not asked or step in asked or step in needed]


def prompts(device: Device, step: str, stop: Event) -> Generator[Prompt, None, None]:
    """Carry out one step. Setting `stop` or closing this cancels it. Raises CalibrationError, DeviceError."""
    if step != "gyro" and not _knows_gyro(device):
        raise CalibrationError(f"{step}: not calibrated: the gyro must be calibrated first")
    clock = device.rig.clock
    finder = MountingFinder(device.calibration["hfov_deg"]) if step == "camera" else SENSORS[step]()
    batches: deque[Floats] = deque(maxlen=MOST_BATCHES)
    start_s = heard_s = now_s = clock.monotonic_s()
    has_compass = False
    with device.tracker.listening(batches.append):
        while finder.found is None:
            if now_s - start_s > LIMITS_S[step]:
                raise CalibrationError(f"{step}: not calibrated: {finder.trouble}")
            yield Prompt(finder.advice, min(finder.progress, 0.99))
            clock.wait_until(now_s + TICK_S, stop)
            if stop.is_set():
                return
            now_s = clock.monotonic_s()
            if not clock.live:  # such a clock would run ahead of the IMU's thread
                device.tracker.attitude_at(now_s, None)
            samples = np.vstack([np.empty((0, 10)), *(batches.popleft() for _ in range(len(batches)))])
            samples = samples[
                np.isfinite(samples[:, :7]).all(axis=1) & (samples[:, 0] > start_s + TICK_S / 4)
            ]
            if len(samples):
                heard_s, has_compass = now_s, has_compass or bool(np.isfinite(samples[:, 7:]).any())
                if step != "gyro":
                    samples[:, :4] = corrected(samples, device.calibrated)[:, :4]
                finder.add(samples)
            if now_s - heard_s > LONGEST_SILENCE_S:
                raise CalibrationError(f"{step}: not calibrated: the IMU is silent. Run `lookback doctor`")
            if step == "compass" and not has_compass and heard_s - start_s > 1:
                raise NoCompassError("compass: this device has none")
            if isinstance(finder, MountingFinder):
                finder.see(*device.rig.camera.glimpse())
    device.calibrate(_record(step, finder.found))
    yield Prompt("Done", 1.0)


def _knows_gyro(device: Device) -> bool:
    return "gyro" in device.calibrated.get("offsets", {})


def _record(step: str, found: Correction | Mounted) -> Calibrated:
    if isinstance(found, Correction):
        return Calibrated(offsets={step: found.offset.tolist()}, matrices={step: found.matrix.tolist()})
    return Calibrated(
        camera_from_imu=found.camera_from_imu.tolist(),
        hfov_deg=found.hfov_deg,
        time_offset_s=found.time_offset_s,
    )


def summary(calibrated: Calibrated, step: str) -> str:
    """What is known of one step, in a line."""
    if step == "camera" and "camera_from_imu" in calibrated:
        right, down, forward = (_numbers(row, 3) for row in calibrated["camera_from_imu"])
        return (
            f"camera: field of view {calibrated['hfov_deg']:.1f} degrees, "
            f"time offset {1000 * calibrated['time_offset_s']:.0f} ms; "
            f"in the IMU's axes, right is {right}, down {down}, forward {forward}"
        )
    if (offset := calibrated.get("offsets", {}).get(step)) is None:
        return f"{step}: not calibrated"
    if step == "gyro":
        return f"gyro: offset {_numbers(np.degrees(offset), 2)} degrees/s"
    unit, gains = "µT" if step == "compass" else "m/s²", 1 / np.diag(calibrated["matrices"][step])
    return f"{step}: offset {_numbers(offset, 2)} {unit}, gain {_numbers(gains, 3)}"


def _numbers(values: Floats | list[float], places: int) -> str:
    return f"({', '.join(f'{value:.{places}f}' for value in values)})"
