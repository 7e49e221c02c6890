"""The errors of calibration on simulated devices with random mountings and flaws.

python bench/calibration.py [DEVICES]
"""

import logging
import sys
import tempfile
import time
from pathlib import Path
from threading import Event

import numpy as np

from drivers.clock import SteppedClock
from drivers.simulated import SITES, World
from drivers.simulated.flawed import Flaws, flawed_rig, tumbling, waving
from drivers.simulated.world import HFOV_DEG
from firmware.daemon.calibrating import CalibrationError, prompts
from firmware.daemon.device import running
from firmware.settings import Site
from store.store import Store
from vision.calibration.ellipsoid import WAYS

FIELDS = {"accelerometer": (1, 9.81), "compass": (2, 48.0)}  # the row of its flaws, and what it feels


def errors_of(world: World, seed: int, step: str) -> dict[str, float]:
    flaws, site, stop = Flaws.random(seed), list(SITES.values())[seed % len(SITES)], Event()
    walk = waving(site, seed) if step == "camera" else tumbling(site, seed, 0.1 if step == "compass" else 2)
    rig = flawed_rig(world, walk, SteppedClock(0, "bench"), flaws)
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder)) as store,
        running(store.facts, rig, Site(), stop) as device,
    ):
        list(prompts(device, "gyro", stop))
        start_s = rig.clock.monotonic_s()
        for _ in prompts(device, step, stop):
            if step == "camera" and seed % 2:  # a slow board: three glimpses a second
                rig.clock.wait_until(rig.clock.monotonic_s() + 1 / 3, stop)
        found, errors = device.calibrated, {f"{step}, s taken": rig.clock.monotonic_s() - start_s}
    if step == "camera":
        cosine = (np.sum(flaws.camera_from_imu * found["camera_from_imu"]) - 1) / 2
        return errors | {
            "mounting, degrees": np.degrees(np.arccos(min(1, cosine))),
            "field of view, degrees": abs(found["hfov_deg"] - HFOV_DEG),
            "time offset, ms": 1000 * abs(found["time_offset_s"] - flaws.time_offset_s),
        }
    row, strength = FIELDS[step]
    readings = strength * WAYS @ flaws.gains[row].T + flaws.offsets[row]
    ways = (readings - found["offsets"][step]) @ np.transpose(found["matrices"][step])
    sines = np.linalg.norm(np.cross(ways, WAYS), axis=1) / np.linalg.norm(ways, axis=1)
    return errors | {f"{step}, worst direction, degrees": np.degrees(np.arcsin(sines.max()))}


def main(devices: int) -> None:
    logging.disable(logging.WARNING)  # every device starts by saying that it is not calibrated
    world = World()
    for step in ("camera", *FIELDS):
        rows, start_s = [], time.process_time()
        for seed in range(devices):
            try:
                rows.append(errors_of(world, seed, step))
            except CalibrationError as error:
                print(f"device {seed}: {error}")
        print(f"{step}: {len(rows)} of {devices} found, in {time.process_time() - start_s:.0f} s of CPU")
        for name in rows[0] if rows else ():
            values = [row[name] for row in rows]
            print(f"  {name}: median {np.median(values):.2f}, worst {max(values):.2f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
