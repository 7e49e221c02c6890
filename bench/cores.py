"""How much faster import, label and relabelling are on two cores than on one. Linux, on a quiet machine.

python bench/cores.py DATA
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import COMMAND, varied
from many_lessons import lay_lessons
from PIL import Image

LESSONS, SMALL, LARGE = 1300, 600, 300
GRAIN = 4  # an enlarged photo has none, and would be a tenth of a camera's in bytes


def wall_s(cores: list[int], *words: object) -> float:
    """Memory is not watched, as that would itself take much of a core."""
    os.sync()
    start_s = time.perf_counter()
    command = ["taskset", "-c", ",".join(map(str, cores)), COMMAND, *map(str, words)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start_s


def lay_photos(folder: Path, data: Path, count: int, size: tuple[int, int], grain: int) -> Path:
    folder.mkdir()
    photos = sorted((data / "scenes/test").glob("*.jpg"))
    noise = np.random.default_rng(0).integers(-grain, grain + 1, (size[1], size[0], 1), np.int16)
    for seed in range(count):
        pixels = np.asarray(varied(Image.open(photos[seed % len(photos)]), seed).resize(size)) + noise
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            folder / f"{seed}.jpg", quality=90 if grain else 75
        )
    return folder


def main(data: Path, scratch: Path) -> None:
    lay_lessons(scratch / "lessons", data / "scenes/teach-8", range(LESSONS))
    small = lay_photos(scratch / "small", data, SMALL, (1640, 1232), 0)
    large = lay_photos(scratch / "large", data, LARGE, (3280, 2464), GRAIN)
    cores = sorted(os.sched_getaffinity(0))
    jobs = {
        f"import of {LESSONS} lessons": ["import", scratch / "lessons"],
        f"import of {SMALL} photos of 2 megapixels": ["import", small],
        f"import of {LARGE} photos of 8 megapixels": ["import", large],
        "relabelling them all, in an export": ["export", scratch / "export"],
        f"label of the {SMALL}": ["label", small, "--out", scratch / "labelled"],
    }
    for job, words in jobs.items():
        one_s, two_s = (wall_s(cores[:count], "--store", scratch / str(count), *words) for count in (1, 2))
        print(f"{job}: {one_s:.1f} s, {two_s:.1f} s, {one_s / two_s:.2f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
