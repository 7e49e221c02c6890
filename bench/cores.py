"""How much faster import, label and relabelling are on two cores than on one. Linux, on a quiet machine.

python bench/cores.py DATA
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import COMMAND, varied
from many_lessons import lay_lessons
from PIL import Image

PHOTOS = 600  # in each job


def wall_s(cores: list[int], *words: object) -> float:
    """Memory is not watched, as that would itself take much of a core."""
    start_s = time.perf_counter()
    command = ["taskset", "-c", ",".join(map(str, cores)), COMMAND, *map(str, words)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start_s


def main(data: Path, scratch: Path) -> None:
    lay_lessons(scratch / "lessons", data / "scenes/teach-8", range(PHOTOS))
    photos = sorted((data / "scenes/test").glob("*.jpg"))
    (frames := scratch / "frames").mkdir()
    for seed in range(PHOTOS):
        varied(Image.open(photos[seed % len(photos)]), seed).resize((1640, 1232)).save(frames / f"{seed}.jpg")
    cores = sorted(os.sched_getaffinity(0))
    jobs = {
        "import of lessons": ["import", scratch / "lessons"],
        "import of photos": ["import", frames],
        "relabelling, in an export": ["export", scratch / "export"],
        "label": ["label", frames, "--out", scratch / "labelled"],
    }
    for job, words in jobs.items():
        one_s, two_s = (wall_s(cores[:count], "--store", scratch / str(count), *words) for count in (1, 2))
        print(f"{job}: {one_s:.1f} s, {two_s:.1f} s, {one_s / two_s:.2f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
