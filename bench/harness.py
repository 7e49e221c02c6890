"""What the benchmarks share: the installed command, what it costs, and varied photos to fill a store with."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image, ImageEnhance, ImageOps

from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from store.store import Store

COMMAND = str(shutil.which("lookback", path=Path(sys.executable).parent))


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def cost_of(words: Sequence[object]) -> Cost:
    """Run a program to its end. Memory is the proportional set size of it and its children."""
    start_s, peak = time.perf_counter(), 0
    child = psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        with contextlib.suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.02)
    if ended[1]:
        sys.exit(f"failed: {' '.join(map(str, words))}")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, time.perf_counter() - start_s, peak / 2**20)


def lookback(store: Path, *words: object) -> Cost:
    return cost_of([COMMAND, "--store", store, *words])


def analyst_of(store: Store, engine: str = "default") -> Analyst:
    return Analyst(Engine(store, engine, Feedback(), default_model_folder(), fetch=True))


def medians_ms(rounds: Iterable[Sequence[Callable[[], object]]]) -> list[float]:
    """The median CPU time of each of some rivals. They take turns, so a busy machine slows all alike."""

    def spent_ms(work: Callable[[], object]) -> float:
        start_s = time.process_time()
        work()
        return 1000 * (time.process_time() - start_s)

    table = [[spent_ms(work) for work in rivals] for rivals in rounds]
    return [statistics.median(column) for column in zip(*table, strict=True)]


def varied(photo: Image.Image, seed: int, is_mask: bool = False) -> Image.Image:
    """Another crop, side and light for each seed. A photo and its mask get the same for one seed."""
    random = np.random.default_rng(seed)
    share = random.uniform(0.6, 0.95)
    left, top = random.uniform(0, 1 - share, 2)
    box = np.array([left, top, left + share, top + share]) * np.tile(photo.size, 2)
    changed = photo.resize(photo.size, Image.NEAREST if is_mask else Image.BICUBIC, tuple(box))
    if random.random() < 0.5:
        changed = ImageOps.mirror(changed)
    return changed if is_mask else ImageEnhance.Brightness(changed).enhance(random.uniform(0.8, 1.2))


def lay_recording(folder: Path, photos: Sequence[Path], size: tuple[int, int] = (640, 480)) -> Path:
    """The photos as a recording of a level camera at rest."""
    folder.mkdir(parents=True)
    for i, photo in enumerate(photos):
        Image.open(photo).resize(size).save(folder / f"{i}.jpg", quality=90)
    frames = "".join(f"{1 + i / 10:.1f},{i}.jpg\n" for i in range(len(photos)))
    (folder / "frames.csv").write_text("t,file\n" + frames)
    samples = "".join(f"{i / 100:.2f},0,0,0,0,-9.81,0\n" for i in range(200 + 10 * len(photos)))
    (folder / "imu.csv").write_text("t,gx,gy,gz,ax,ay,az\n" + samples)
    about = {"hfov_deg": 62, "camera_from_imu": np.eye(3).tolist(), "start": "2026-06-21T10:00:00Z"}
    (folder / "recording.json").write_text(json.dumps(about))
    return folder
