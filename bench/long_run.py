"""A simulated season through the daemon: do memory, descriptors and time a frame stay flat?

    python bench/long_run.py STORE [--frames 17500] [--untaught]

Rendering a frame is the peer: it costs the same throughout, so a busy machine cannot pass for a trend.
It leaves the store for `bench/season_results.py`.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import psutil
from harness import analyst_of, lookback
from PIL import Image

from drivers.clock import SteppedClock
from drivers.devices import Rig
from drivers.replay import ReplayedCamera
from drivers.simulated import CLASSES
from drivers.simulated.season import POSITION, Autumn
from firmware.daemon.running import Daemon, on_schedule
from firmware.season.stations import note_station
from store.store import Store

AUTUMN, DAYS, STATION = Autumn(size=(320, 240)), 100, "mast"
READINGS = 10
MOST_AHEAD = 50  # frames not yet analysed. A real schedule leaves analysis time to keep up


def teach(store: Path, folder: Path) -> None:
    noon = next(AUTUMN.times(1, 1))
    (folder / "places/barn").mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(CLASSES))
    Image.fromarray(AUTUMN.labels(noon)).save(folder / "lesson.labels.png")
    for name in ("lesson.jpg", "places/barn/view.jpg"):
        (folder / name).write_bytes(AUTUMN.jpeg(noon))
    lookback(store, "import", folder)


def run(store: Store, frames: int) -> None:
    clock = SteppedClock(AUTUMN.start.timestamp(), "season")
    rendering_s = 0.0

    def render(name: str) -> bytes:
        nonlocal rendering_s
        start_s, jpeg = time.thread_time(), AUTUMN.jpeg(datetime.fromisoformat(name))
        rendering_s += time.thread_time() - start_s
        return jpeg

    camera = ReplayedCamera(render)
    daemon = Daemon(analyst_of(store), Rig(clock, camera, None, 62.0, None))
    daemon.capture.extra = {"station": STATION}
    note_station(store, {"name": STATION, "position": list(POSITION), "utc_offset_h": -5.0})
    results, process = daemon.analyst.engine.results, psutil.Process()

    def schedule() -> Iterator[float]:
        nonlocal rendering_s
        before_s = time.process_time()
        for number, when in enumerate(AUTUMN.times(DAYS, frames // DAYS), 1):
            camera.cue(at_s := (when - AUTUMN.start).total_seconds(), when.isoformat())
            yield at_s
            while number % MOST_AHEAD == 0 and results.stale_parts(daemon.capture.latest, results.stamps()):
                time.sleep(0.02)
            if number % (frames // READINGS) == 0:
                spent_s, before_s = time.process_time() - before_s - rendering_s, time.process_time()
                ratio, rendering_s = spent_s / rendering_s, 0.0
                memory = process.memory_info()
                kept = sum(path.stat().st_blocks * 512 for path in store.folder.glob("*/data.mdb"))
                own_mb = (memory.rss - memory.shared) / 2**20
                print(
                    f"| {number} | {1000 * spent_s * READINGS / frames:.1f} | {ratio:.2f} | {own_mb:.0f} "
                    f"| {memory.rss / 2**20:.0f} | {process.num_fds()} | {kept / number:.0f} |",
                    flush=True,
                )

    print("| Frames | CPU ms each | Renderings | Own MB | With mapped | Descriptors | Database bytes each |")
    daemon.run(on_schedule(schedule()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--frames", type=int, default=17_500)
    parser.add_argument("--untaught", action="store_true", help="no labels or places, and small frames")
    options = parser.parse_args()
    if options.untaught:
        AUTUMN = Autumn(size=(96, 72))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            teach(options.store, Path(scratch))
    with Store(options.store) as opened:
        run(opened, options.frames)
