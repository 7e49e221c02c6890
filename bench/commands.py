"""What each command costs on a small store and a large one, with small photos and large.

Usage: python bench/commands.py DATA [--frames 100 100000] [--only status export]
"""

import argparse
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from harness import Cost, cost_of, lay_recording, lookback
from PIL import Image

from firmware.analysis.census import Census
from firmware.analysis.results import FLAGS, LABELS, PARTS, PLACE, Results
from store import records
from store.checksum import digest, to_json
from store.fact import Draft
from store.register import Register
from store.store import Store

SIZES = {"640x480": (640, 480), "12mp": (4000, 3000)}
PER_COMMIT = 2000
# What teaches comes late and is undone: while it stands, every result is stale.
COMMANDS = """
--help
status
settings show
classes list
lessons list
places list
places show Barn
revisions
label {size}/a.jpg --out labels-{size}
recognize {size}/a.jpg
guide Barn {size}/a.jpg
ask --count 3
evaluate
export exported
report report.html
prune --before 2026-01-01 --dry-run
check
bundle teaching.lookback --teaching-only
merge teaching.lookback
lessons export lessons
run --replay {size}/recording
import {size}/a.jpg
skip {size}/a.jpg 0.5 0.5
delete {size}/a.jpg
purge
dab {size}/b.jpg grass 0.5 0.8
status
undo
"""


def fill(store: Store, count: int, jpeg: bytes) -> None:
    """A walk with poses, positions and current results. Every tenth frame is at a place."""
    classes, place = Register(store.facts, records.CLASS).live(), Register(store.facts, records.PLACE).live()
    mounting = {"hfov_deg": 62, "camera_from_imu": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    store.facts.commit([Draft(records.CALIBRATION, "c", mounting)])
    turn = [0.7, -0.7, 0.1, 0.1]
    attitude = {"world_from_imu": turn, "gyro_only": turn, "has_heading": True, "settled": True, "epoch": 0}
    shot = {"photo": store.photos.put(jpeg), "source": "", "calibration": "c", "attitude": attitude}
    stamps, shares = Results(store, "default").stamps(), dict.fromkeys(classes, round(0.9 / len(classes), 6))

    def draft(i: int) -> Draft:
        moment = {"boot": "b", "monotonic_s": 2.0 * i, "utc_s": 1.78e9 + 2 * i, "trusted": True}
        return Draft(records.FRAME, digest(i), shot | {"moment": moment, "position": [50 + i * 1e-5, 10.0]})

    def values(i: int, frame_id: str) -> list[tuple[str, str, bytes]]:
        parts = {LABELS: shares, PLACE: {"sure": None if i % 10 else min(place), "leaning": None}, FLAGS: []}
        return [(f"{part}/{frame_id}", stamps[part], to_json(value)) for part, value in parts.items()]

    for start in range(0, count, PER_COMMIT):
        frames = store.facts.commit([draft(i) for i in range(start, min(count, start + PER_COMMIT))])
        Census(store, PARTS).put({frame.id: values(i, frame.id) for i, frame in enumerate(frames)})


def prepare(data: Path, count: int) -> None:
    """In the current folder: photos to give, and a store with lessons, a place and so many frames."""
    photos = iter(sorted((data / "scenes/test").glob("*.jpg")))
    Path("places/Barn").mkdir(parents=True)
    Path("places/Barn/view.jpg").write_bytes(next(photos).read_bytes())
    for hour, (name, size) in enumerate(SIZES.items(), 10):
        about = lay_recording(Path(name, "recording"), [next(photos)], size) / "recording.json"
        about.write_text(about.read_text().replace("T10", f"T{hour}"))
        for file in ("a.jpg", "b.jpg"):
            Image.open(next(photos)).resize(size).save(Path(name, file), quality=90)
    lookback(Path("store"), "import", data / "scenes/teach-5", "places")
    lookback(Path("store"), "export", "exported")
    with Store(Path("store")) as store:
        fill(store, count, next(photos).read_bytes())


def costs(only: list[str]) -> Iterator[tuple[str, Cost]]:
    yield 'python -c "import numpy"', cost_of([sys.executable, "-c", "import numpy"])
    for pattern in COMMANDS.strip().splitlines():
        if not only or pattern.split()[0] in only:
            for command in dict.fromkeys(pattern.format(size=size) for size in SIZES):
                yield command, lookback(Path("store"), *shlex.split(command))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--frames", type=int, nargs="+", default=[100, 100_000])
    parser.add_argument("--only", nargs="+", default=[], help="commands, by their first word")
    args = parser.parse_args()
    data = args.data.resolve()
    for count in args.frames:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            prepare(data, count)
            print(f"\n| {count:,} frames | CPU, s | Peak, MB |\n|---|---|---|")
            for command, cost in costs(args.only):
                print(f"| `{command}` | {cost.cpu_s:.2f} | {cost.peak_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main()
