"""What a frame and a new lesson cost with 130 lessons and with 1,300.

OPENBLAS_NUM_THREADS=1 python bench/many_lessons.py DATA
"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import analyst_of, lay_recording, lookback, medians_ms, varied
from PIL import Image

from firmware.analysis.analyst import Analyst
from firmware.teaching.importing import import_paths
from store.records import FRAME
from store.store import Store

SIZES = (130, 1300)
NEW_LESSONS = 15


def lay_lessons(folder: Path, source: Path, seeds: range) -> list[Path]:
    folder.mkdir()
    shutil.copy(source / "classes.txt", folder)
    photos = sorted(source.glob("*.jpg"))
    for seed in seeds:
        photo = photos[seed % len(photos)]
        varied(Image.open(photo), seed).save(folder / f"{seed}.jpg", quality=90)
        varied(Image.open(photo.with_suffix(".labels.png")), seed, True).save(folder / f"{seed}.labels.png")
        shutil.copy(photo.with_suffix(".pose.json"), folder / f"{seed}.pose.json")
    return [folder / f"{seed}.jpg" for seed in seeds]


def teach(analyst: Analyst, photo: Path) -> None:
    """From the user's files to a labeller that is ready for the next frame."""
    import_paths(analyst.engine.store, [photo], analyst.engine.feedback)
    analyst.lessons.learned()


def main(data: Path, scratch: Path) -> None:
    source = data / "scenes/teach-8"
    recording = lay_recording(scratch / "recording", sorted((data / "scenes/test").glob("*.jpg"))[:60])
    peaks_mb = []
    for size in SIZES:
        lay_lessons(scratch / f"lessons-{size}", source, range(size))
        lookback(scratch / str(size), "import", scratch / f"lessons-{size}")
        peaks_mb.append(lookback(scratch / str(size), "run", "--replay", recording).peak_mb)

    new = lay_lessons(scratch / "new", source, range(5000, 5000 + NEW_LESSONS))
    with Store(scratch / str(SIZES[0])) as small, Store(scratch / str(SIZES[1])) as large:
        analysts = [analyst_of(small), analyst_of(large)]
        lesson_ms = medians_ms([partial(teach, each, photo) for each in analysts] for photo in new)
        frames = zip(*(store.facts.index.standing_ids(FRAME) for store in (small, large)), strict=True)
        frame_ms = medians_ms(
            [partial(each.analyse, frame) for each, frame in zip(analysts, ids, strict=True)]
            for ids in frames
        )
    print(f"| Lessons | {SIZES[0]} | {SIZES[1]} | Ratio |\n|---|---|---|---|")
    for name, (few, many) in {"Frame, ms": frame_ms, "Lesson, ms": lesson_ms, "Daemon, MB": peaks_mb}.items():
        print(f"| {name} | {few:.1f} | {many:.1f} | {many / few:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
