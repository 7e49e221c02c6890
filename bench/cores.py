"""How much faster import, label and relabelling are on two cores than on one. Linux, on a quiet machine.

python bench/cores.py DATA
"""

import os
import sys
import tempfile
from pathlib import Path

from harness import COMMAND, cost_of, varied
from many_lessons import lay_lessons
from PIL import Image

FRAMES, LESSONS, LABELLED = 600, 600, 150


def main(data: Path, scratch: Path) -> None:
    lay_lessons(scratch / "lessons", data / "scenes/teach-8", range(LESSONS))
    photos = sorted((data / "scenes/test").glob("*.jpg"))
    (frames := scratch / "frames").mkdir()
    for seed in range(FRAMES):
        varied(Image.open(photos[seed % len(photos)]), seed).resize((1640, 1232)).save(frames / f"{seed}.jpg")
    cores = sorted(os.sched_getaffinity(0))
    jobs = {
        "import of lessons": ["import", scratch / "lessons"],
        "import of photos": ["import", frames],
        "relabelling, in an export": ["export", scratch / "export"],
        "label": ["label", *photos[:LABELLED], "--out", scratch / "labelled"],
    }
    for job, words in jobs.items():
        one, two = (
            cost_of(
                [
                    "taskset",
                    "-c",
                    ",".join(map(str, cores[:count])),
                    COMMAND,
                    "--store",
                    scratch / str(count),
                    *words,
                ]
            )
            for count in (1, 2)
        )
        gain = one.wall_s / two.wall_s
        print(f"{job}: {one.wall_s:.1f} s, {two.wall_s:.1f} s, {gain:.2f} times; {two.peak_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
