"""What recognition costs, finds and gets wrong among 100 places and among 10,000.

OPENBLAS_NUM_THREADS=1 python bench/many_places.py DATA [SCRATCH]

Filling the stores takes minutes. Given a SCRATCH folder, they are kept there for the next run.
"""

import sys
import tempfile
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import analyst_of, lay_recording, lookback, medians_ms, varied
from PIL import Image, ImageEnhance, ImageOps

from firmware.analysis.analyst import Analyst, Sighting
from store.formats.photo import decode
from store.records import PLACE
from store.register import Register
from store.store import Store
from vision.geometry import Pose
from vision.places import Recognition

SIZES = (100, 10_000)
TAUGHT_WALK = "day_right"
TAUGHT_EVERY = 4  # frames of the path; a name is right if its frame is no further off than this
FILLER_SOURCES = 230  # of the scenes' photos; the rest are strangers
SIZE_PX = (320, 240)


@cache
def opened(photo: Path) -> Image.Image:
    return ImageOps.fit(Image.open(photo).convert("RGB"), SIZE_PX)


def filler(photos: Sequence[Path], seed: int) -> Image.Image:
    """Strips of one to three photos side by side, each with its own crop, side and light, then tinted."""
    random, view = np.random.default_rng([seed, 1]), Image.new("RGB", SIZE_PX)
    for left in [0, *sorted(random.integers(60, 260, random.choice(3, p=(0.2, 0.5, 0.3))))]:
        part = varied(opened(photos[random.integers(len(photos))]), random.integers(2**32))
        view.paste(part, (int(left), 0))
    tint = np.eye(3, 4) * random.uniform(0.85, 1.15, (3, 1))
    return ImageEnhance.Color(view.convert("RGB", tuple(tint.ravel()))).enhance(random.uniform(0.3, 1.4))


def fill(scratch: Path, size: int, real: Sequence[Path], sources: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(size):
            place = Path(folder, "places", real[seed].stem if seed < len(real) else f"filler-{seed}")
            place.mkdir(parents=True)
            view = Image.open(real[seed]) if seed < len(real) else filler(sources, seed)
            view.save(place / "view.jpg", quality=90)
        print(f"Importing {size} views: {lookback(scratch / str(size), 'import', folder)}", flush=True)


def sighting(analyst: Analyst, photo: Path) -> Sighting:
    return Sighting(analyst, decode(photo.read_bytes(), analyst.engine.method.pixels)[0], Pose())


def recognize(analyst: Analyst, photo: Path) -> Recognition:
    return sighting(analyst, photo).recognize()


def tally(analyst: Analyst, photos: Sequence[Path], answers: Sequence[Recognition]) -> list[int]:
    """How many have the right place first, are named rightly, and are named wrongly."""
    names = Register(analyst.engine.store.facts, PLACE)
    counts = np.zeros(3, int)
    for photo, answer in zip(photos, answers, strict=True):
        best = str(names.name(answer.candidates[0].place))
        right = photo.parent.name == "gardens" and best.startswith(TAUGHT_WALK)
        right = right and abs(int(best[-3:]) - int(photo.stem[-3:])) <= TAUGHT_EVERY
        counts += [right, bool(answer.place) and right, bool(answer.place) and not right]
    return list(counts)


def row(name: str, figures: Sequence[float]) -> None:
    few, many = figures
    print(f"| {name} | {few:.4g} | {many:.4g} | {many / few:.2f} |", flush=True)


def costs(stores: Sequence[Path], photos: Sequence[Path]) -> None:
    print(f"| Places | {SIZES[0]} | {SIZES[1]} | Ratio |\n|---|---|---|---|")
    starts = [[lookback(store, "recognize", photos[0]).cpu_s for store in stores] for _ in range(5)]
    row("`recognize` of one photo, CPU s", np.median(starts, axis=0))
    with tempfile.TemporaryDirectory() as folder:
        recording = lay_recording(Path(folder, "recording"), photos[::4])
        row("Daemon, peak MB", [lookback(store, "run", "--replay", recording).peak_mb for store in stores])
    for name, pattern in {"Description": "derived/default/**/*", "Facts": "facts.log"}.items():
        sizes = [sum(each.stat().st_size for each in store.glob(pattern)) for store in stores]
        row(f"{name}, bytes a view", np.divide(sizes, SIZES))


def answers(analysts: Sequence[Analyst], asks: dict[str, list[Path]]) -> None:
    photos = [photo for each in asks.values() for photo in each]
    row(
        "JPEG to answer, ms",
        medians_ms([partial(recognize, each, photo) for each in analysts] for photo in photos),
    )
    seen = ([sighting(each, photo) for each in analysts] for photo in photos)
    row("Features to answer, ms", medians_ms([each.recognize for each in both] for both in seen))
    print("\nRight place first, named rightly, named wrongly:")
    for name, photos in asks.items():
        for size, analyst in zip(SIZES, analysts, strict=True):
            found = [recognize(analyst, photo) for photo in photos]
            print(f"{name} ({len(photos)}), {size} places:", *tally(analyst, photos, found), flush=True)


def main(data: Path, scratch: Path) -> None:
    scenes = [
        photo for part in ("teach-8", "test") for photo in sorted((data / "scenes" / part).glob("*.jpg"))
    ]
    taught, day, night = (
        sorted(data.glob(f"places/gardens/{walk}-*.jpg")) for walk in (TAUGHT_WALK, "day_left", "night_right")
    )
    stores = [scratch / str(size) for size in SIZES]
    for size, store in zip(SIZES, stores, strict=True):
        if not store.exists():
            fill(scratch, size, taught[::TAUGHT_EVERY], scenes[:FILLER_SOURCES])
    costs(stores, day)
    strangers = scenes[FILLER_SOURCES:] + sorted(data.glob("places/sites/*.jpg"))
    with Store(stores[0]) as small, Store(stores[1]) as large:
        asks = {"day": day, "night": night, "strangers": strangers}
        answers([analyst_of(small), analyst_of(large)], asks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else temporary))
