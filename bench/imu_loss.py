"""Does the daemon lose IMU samples at 200 Hz while analysis fills a core? Exits 1 if it does.

The real driver reads a fake MPU-9250 (the smallest FIFO) over a bus that takes its time. The chip numbers
its samples, so each loss and each date is checked against the truth.

    python bench/imu_loss.py [--seconds 30] [--python-loop]
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import numpy as np
from harness import analyst_of, lookback
from PIL import Image

from drivers.clock import SystemClock
from drivers.devices import Floats
from drivers.fakes.i2c import FakeBus, at_rest
from drivers.pi.imu import PiImu
from drivers.simulated import CLASSES, SITES, World, simulated_rig, tour
from firmware.daemon.running import Daemon, every, on_schedule
from store.store import Store

PHOTO_INTERVAL_S = 0.01  # faster than they can be analysed
RAD_S_PER_COUNT = np.radians(1 / 16.4)
LONGEST_S = 150  # the samples' numbers must fit the gyro's 16 bits


def teach(store: Path, world: World, folder: Path) -> None:
    """With nothing taught, analysis has nothing to do."""
    (lessons := folder / "lessons").mkdir(parents=True)
    (lessons / "classes.txt").write_text("\n".join(CLASSES))
    for name, site in SITES.items():
        seen = world.render(site)
        (place := folder / "places" / name).mkdir(parents=True)
        for path in (lessons / f"{name}.jpg", place / "view.jpg"):
            Image.fromarray(seen.image).save(path)
        Image.fromarray(seen.labels).save(lessons / f"{name}.labels.png")
    lookback(store, "import", folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--python-loop", action="store_true", help="add a thread that spins in Python")
    options = parser.parse_args()
    if not 5 <= options.seconds <= LONGEST_S:
        parser.error(f"--seconds must be from 5 to {LONGEST_S}")

    taken_s: list[float] = []

    def numbered(times_s: Floats) -> Floats:
        motion = at_rest(times_s)
        motion[:, 2] = (len(taken_s) + np.arange(len(times_s))) * RAD_S_PER_COUNT
        taken_s.extend(times_s)
        return motion

    clock, world = SystemClock(), World()
    bus = FakeBus(clock, "MPU-9250")
    bus.speed_hz, bus.imu.clock_error, bus.imu.motion = 100_000, 0.02, numbered
    views = cycle([world.render(site) for site in SITES.values()])
    scene = SimpleNamespace(render=lambda *_: next(views))  # rendering would take the core from analysis
    rig = replace(simulated_rig(scene, tour(), clock), imu=PiImu(bus.open, clock, None, 200, "x,y,z"))
    batches: list[Floats] = []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        teach(Path(folder, "store"), world, Path(folder, "teaching"))
        store = stack.enter_context(Store(Path(folder, "store")))
        daemon = Daemon(analyst_of(store), rig)
        analyse, spent_s = daemon.analyst.analyse, []

        def timed(frame_id: str) -> None:
            began_s = time.monotonic()
            analyse(frame_id)
            spent_s.append(time.monotonic() - began_s)

        daemon.analyst.analyse = timed
        start_s, start_cpu_s = time.monotonic(), time.process_time()

        def stop_in_time() -> None:
            while (left_s := start_s + options.seconds - time.monotonic()) > 0:
                if not options.python_loop:
                    time.sleep(left_s)
            daemon.stop.set()

        Thread(target=stop_in_time, daemon=True).start()
        with daemon.device.tracker.listening(batches.append):
            daemon.run(on_schedule(every(PHOTO_INTERVAL_S, clock)))
        cores = (time.process_time() - start_cpu_s) / (time.monotonic() - start_s)

    samples = np.concatenate(batches)
    numbers = np.rint(samples[:, 3] / RAD_S_PER_COUNT).astype(int)
    lost = numbers[-1] + 1 - len(set(numbers))
    errors_ms = 1000 * np.abs(samples[:, 0] - np.array(taken_s)[numbers])
    print(f"load: {cores:.2f} cores; {len(spent_s)} of {daemon.capture.stored} frames analysed")
    print(f"analysis busy: {sum(spent_s) / options.seconds:.0%} of the time")
    print(f"samples: {len(samples)} read, {lost} lost, {bus.imu.overflows} overflows")
    print(f"fullest FIFO: {bus.imu.fullest_bytes} of {bus.imu.fifo_bytes} bytes")
    print(f"date error: median {np.median(errors_ms):.2f} ms, worst {errors_ms.max():.2f} ms")
    sys.exit(1 if lost or bus.imu.overflows else 0)


if __name__ == "__main__":
    main()
