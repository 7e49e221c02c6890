"""Right and wrong names with 1, 5 and 1,000 places taught.

OPENBLAS_NUM_THREADS=1 python bench/place_names.py DATA

Five real places are taught one at a time, together, and among 995 made-up ones.
"""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from many_places import FILLER_SOURCES, filler
from PIL import Image

from firmware.analysis import model
from firmware.folders import default_model_folder
from vision.arrays import Bundle
from vision.geometry import Pose
from vision.network import Network
from vision.places import Atlas, describe, keep
from vision.sight import look

NETWORK = Network(model.find(default_model_folder(), fetch=True))
Ask = tuple[Path, int | None]  # a photo, and the number of its place


def described(image: Image.Image) -> Bundle:
    return describe(look(NETWORK, np.asarray(image.convert("RGB")), Pose()))


@cache
def query(photo: Path) -> Bundle:
    return described(Image.open(photo))


def tally(taught: dict[int, Bundle], asks: Sequence[Ask]) -> np.ndarray:
    """Named rightly, asks at a taught place, named wrongly, all asks."""
    views = list(taught.values())
    atlas = Atlas(np.stack([each["gist"] for each in views]), list(map(str, taught)), views.__getitem__)
    counts = np.zeros(4, int)
    for photo, place in asks:
        name = atlas.recognize(query(photo)).place
        counts += [name == str(place), place in taught, name not in (None, str(place)), 1]
    return counts


def report(name: str, photos: Sequence[Path], asks: Sequence[Ask], fillers: dict[int, Bundle]) -> None:
    five = {number: keep(query(photo)) for number, photo in enumerate(photos)}
    alone = sum(tally({number: view}, asks) for number, view in five.items())
    rows = (alone, tally(five, asks), tally(five | fillers, asks))
    cells = (f"{100 * right / due:.0f} / {100 * wrong / every:.1f}" for right, due, wrong, every in rows)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(data: Path) -> None:
    scenes = [photo for part in ("teach-8", "test") for photo in sorted(data.glob(f"scenes/{part}/*.jpg"))]
    fillers = {5 + seed: keep(described(filler(scenes[:FILLER_SOURCES], seed))) for seed in range(995)}
    strangers: list[Ask] = [(photo, None) for photo in scenes[FILLER_SOURCES:]]
    places, frames = data / "places", range(9, 100, 20)
    print("| Named rightly / wrongly, % | 1 place | 5 | 1,000 |\n|---|---|---|---|")
    for name, walk in (("A path, from its other side", "day_left"), ("The path by night", "night_right")):
        asks: list[Ask] = [
            (places / f"gardens/{walk}-{frame:03}.jpg", frame // 20 if abs(frame % 20 - 9) <= 1 else None)
            for frame in range(100)
            if not 1 < abs(frame % 20 - 9) < 8
        ]
        report(name, [places / f"gardens/day_right-{i:03}.jpg" for i in frames], asks + strangers, fillers)
    months = sorted(photo for photo in places.glob("year/*.jpg") if not photo.stem.endswith("05"))
    asks = [(photo, int(photo.stem[4]) - 1) for photo in months]
    report("A park, in other months", sorted(places.glob("year/*-05.jpg")), asks + strangers, fillers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
