"""Does a simulated autumn's half-way date come back? With frozen regions, and with each frame's own labels.

python bench/autumn.py [SEED...]
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from drivers.simulated import CLASSES
from drivers.simulated.season import POSITION, Autumn
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.analysis.labelling import class_names
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.season.greenness import Green, greenness
from firmware.season.series import Summary, main_transition
from store.store import Store

COMMAND = Path(sys.executable).with_name("lookback")
DAYS, PER_DAY = 84, 2
DABS = 5  # for each class


def write_archive(autumn: Autumn, folder: Path) -> None:
    """A PhenoCam archive, and a few dabs on its first frame."""
    times = list(autumn.times(DAYS, PER_DAY))
    for time in times:
        path = folder / f"archive/mast/{time:%Y/%m}/mast_{time:%Y_%m_%d_%H%M%S}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(autumn.jpeg(time))
    (folder / "archive/site_info.csv").write_text(
        f"sitename,lat,lon,elev,tzoffset\nmast,{POSITION[0]},{POSITION[1]},300,-5\n"
    )
    (lesson := folder / "lesson").mkdir()
    (lesson / "summer.jpg").write_bytes(autumn.jpeg(times[0]))
    labels = autumn.labels(times[0])
    dabbed = np.full_like(labels, 255)
    rng = np.random.default_rng(autumn.seed)
    for number in np.unique(labels):
        spots = np.argwhere(cv2.erode((labels == number).astype(np.uint8), np.ones((17, 17), np.uint8)))
        for y, x in rng.permutation(spots)[:DABS].tolist():
            cv2.circle(dabbed, (x, y), 8, (int(number),), -1)
    Image.fromarray(dabbed).save(lesson / "summer.labels.png")
    (lesson / "classes.txt").write_text("\n".join(CLASSES))


def unfrozen(analyst: Analyst, frozen: list[Green]) -> tuple[list[Green], list[float]]:
    """The same frames, each with the trees that it is labelled with, and their share of the picture."""
    learned, names = analyst.lessons.learned(), class_names(analyst.engine.store)
    assert learned
    tree, greens, shares = [names[each] for each in learned.classes].index("tree"), [], []
    for green in frozen:
        seen = analyst.sighting(green.frame.value)
        size = seen.image.shape[1], seen.image.shape[0]
        mask = analyst.lessons.label_map("none", seen.sight, seen.image, size, guess=False) == tree
        shares.append(float(mask.mean()))
        if mask.any():
            r, g, b, _ = np.array(cv2.mean(seen.image, mask.view(np.uint8)))
            greens.append(replace(green, rgb=(r, g, b)))
    return greens, shares


def trial(seed: int, folder: Path) -> None:
    autumn = Autumn(seed=seed, half_way=Autumn.half_way + timedelta(days=seed), pace_days=4 + seed % 3)
    write_archive(autumn, folder)
    for words in (["phenocam", "import", folder / "archive"], ["import", folder / "lesson"]):
        subprocess.run([COMMAND, "--store", folder / "store", *map(str, words)], check=True)
    listing = subprocess.check_output(
        [COMMAND, "--store", folder / "store", "regions", "list", "--dates", "--json"]
    )
    found = next(row["green_down"] for row in json.loads(listing) if row["name"] == "tree")
    with Store(folder / "store") as store:
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), False))
        frozen = [each for each in greenness(analyst, "mast") if each.region == "tree" and not each.flags]
        loose, shares = unfrozen(analyst, frozen)
    print(f"seed {seed}: truth {autumn.half_way.date()}, tree labels {shares[0]:.1%} to {shares[-1]:.1%}")
    for name, greens in (("frozen", frozen), ("unfrozen", loose)):
        summary = Summary()
        for green in greens:
            summary.add(green)
        fall = main_transition(every := summary.series["tree"], is_rising=False)
        day = found if greens is frozen else fall and date.fromordinal(fall.crossings[50].day)
        gcc = list(every[0].gcc.values())
        print(f"  {name}: {day}, GCC {gcc[0]:.3f} to {gcc[-1]:.3f} over {len(gcc)} days")


if __name__ == "__main__":
    for each in sys.argv[1:] or "012":
        with tempfile.TemporaryDirectory() as scratch:
            trial(int(each), Path(scratch))
