"""The horizon paper's Table 1, its own rows of Table 2 and its confusion matrices, on a folder of scenes.

    python bench/horizon_paper.py SCENES [--picture FILE]

SCENES/sets.json gives each set's folders of lessons, test photos and true masks. Scoring is the paper's:
the mean over photos of the share of pixels that are right. docs/methods/horizon-paper.md has the results.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from firmware.frames.shots import pose_from
from store.formats.photo import decode
from store.formats.pose import read_pose
from vision.arrays import Array, Bundle
from vision.labels import Lesson
from vision.paper.glance import Glance
from vision.paper.labels import Horizon, Labeller, Settings, learn, study
from vision.paper.labels.labeller import Labelling, describe
from vision.paper.labels.neighbours import Neighbours, histograms_of
from vision.paper.labels.patches import ZONES, grid_of, zones_of
from vision.paper.method import PaperMethod

SETS = "five", "tilted"
SMALL_LESSONS, SMALL_TESTS = 43, 11
VARIANTS = [Settings(horizon, texture) for horizon in Horizon for texture in (False, True)]
PICTURED = VARIANTS[:4]  # as in the paper's Figure 5
TIMED_PHOTOS = 5

Confusions = dict[Settings, Array]  # (photos, true class, given class), in pixels


def name_of(variant: Settings) -> str:
    horizon = (
        "" if variant.horizon is Horizon.IGNORED else f", {variant.horizon.name.lower().replace('_', ' ')}"
    )
    return ("colour + texture" if variant.texture else "colour") + horizon


def glance_at(photo: Path) -> Glance:
    return Glance(decode(photo.read_bytes(), PaperMethod.pixels)[0], pose_from(read_pose(photo)))


def mask_of(folder: Path, photo: Path) -> Array:
    return np.asarray(Image.open(folder / f"{photo.stem}.labels.png"))


def teach(photos: Sequence[Path], class_count: int, texture: bool) -> tuple[Bundle, float]:
    """A model, and the CPU seconds that it took for each lesson, decoding and indexing included."""
    start_s = time.process_time()
    lessons = [
        Lesson(
            photo.name,
            range(class_count),
            study(glance_at(photo), mask_of(photo.parent, photo), texture).copy,
        )
        for photo in photos
    ]
    model = learn(lessons, class_count, {}, texture)
    Neighbours(model)
    return model, (time.process_time() - start_s) / len(photos)


def confusions(models: dict[bool, Bundle], photos: Sequence[Path], truth: Path, n: int) -> Confusions:
    """Each photo is described and searched once; the uses of the horizon differ only in their penalties."""
    indexes = {texture: Neighbours(model) for texture, model in models.items()}
    counts = defaultdict(list)
    for photo in photos:
        glance, want = glance_at(photo), mask_of(truth, photo).astype(int)
        zones = zones_of(glance)
        everywhere = np.ones((len(zones), ZONES), bool)
        matches = {
            texture: index.search(describe(glance, models[texture].get("codebook")), everywhere)
            for texture, index in indexes.items()
        }
        for variant in VARIANTS:
            classes = matches[variant.texture].winners(variant.penalties()[zones])
            labelling = Labelling(classes.reshape(grid_of(glance.working)), n)
            got = labelling.full_map(glance.image, want.shape[::-1], guess=True)
            counts[variant].append(np.bincount((want * n + got)[want < n], minlength=n * n).reshape(n, n))
    return {variant: np.array(each) for variant, each in counts.items()}


def accuracies(counts: Array) -> Array:
    scored = counts[counts.any(axis=(1, 2))]
    return 100 * scored.trace(axis1=1, axis2=2) / scored.sum(axis=(1, 2))


def print_costs(model: Bundle, lesson_s: float, photos: Sequence[Path]) -> None:
    """What the engine's own labeller costs, and how far its index is from comparing every pair."""
    labeller, taught = Labeller(model, Horizon.RETRIEVAL_SETS), histograms_of(model)
    start_s = time.process_time()
    labellings = [labeller.label(glance_at(photo)) for photo in photos]
    photo_s = (time.process_time() - start_s) / len(photos)
    same = []
    for photo, labelling in zip(photos, labellings, strict=True):
        glance = glance_at(photo)
        asked, zones = describe(glance, model.get("codebook")), zones_of(glance)
        for zone in np.intersect1d(zones, model["zones"]):
            members = model["zones"] == zone
            pairs = cv2.BFMatcher(cv2.NORM_L1).match(asked[zones == zone], taught[members])
            exact = model["classes"][members][[pair.trainIdx for pair in pairs]]
            same.extend(exact == labelling.classes.ravel()[zones == zone])
    print(
        f"{name_of(Settings(texture='codebook' in model))}: {1000 * lesson_s:.0f} ms a lesson,"
        f" {1000 * photo_s:.0f} ms a photo, {np.mean(same):.1%} of patches as by exact search"
    )


def print_results(full: Confusions, small: Confusions, names: Sequence[str]) -> None:
    print(f"| Method | Small | Full | Full, pixels pooled | {' | '.join(names)} |")
    for variant in VARIANTS:
        pooled = full[variant].sum(axis=0)
        means = accuracies(small[variant]).mean(), accuracies(full[variant]).mean()
        cells = [*means, *accuracies(pooled[None]), *(100 * pooled.diagonal() / pooled.sum(axis=1))]
        print(f"| {name_of(variant)} | {' | '.join(f'{cell:.1f}' for cell in cells)} |")
    gains = accuracies(full[Settings()]) - accuracies(full[Settings(Horizon.IGNORED)])
    print(
        f"Retrieval sets help {(gains > 0).sum()} of {len(gains)} photos and harm {(gains < 0).sum()};"
        f" gains run from {gains.min():.1f} to {gains.max():.1f} points\n",
        flush=True,
    )


def measure(teaching: Path, test: Path, truth: Path, names: Sequence[str]) -> Confusions:
    lessons, photos, n = sorted(teaching.glob("*.jpg")), sorted(test.glob("*.jpg")), len(names)
    models = {}
    for texture in (False, True):
        models[texture], lesson_s = teach(lessons, n, texture)
        print_costs(models[texture], lesson_s, spread(photos, TIMED_PHOTOS))
    full = confusions(models, photos, truth, n)
    models = {texture: teach(spread(lessons, SMALL_LESSONS), n, texture)[0] for texture in models}
    print_results(full, confusions(models, spread(photos, SMALL_TESTS), truth, n), names)
    return full


def spread(photos: Sequence[Path], count: int) -> list[Path]:
    return [photos[i] for i in np.unique(np.linspace(0, len(photos) - 1, count).astype(int))]


def draw(results: dict[str, tuple[Confusions, list[str]]], path: Path) -> None:
    from matplotlib.figure import Figure

    from firmware.drawing.charts import confusion_figure

    figure = Figure(figsize=(4.2 * len(PICTURED), 4 * len(results)), layout="constrained")
    rows = figure.subplots(len(results), len(PICTURED), squeeze=False)
    for row, (name, (counts, names)) in zip(rows, results.items(), strict=True):
        for ax, variant in zip(row, PICTURED, strict=True):
            confusion_figure(counts[variant].sum(axis=0), names, f"{name}: {name_of(variant)}", ax)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--picture", type=Path, help="where to draw the confusion matrices")
    args = parser.parse_args()
    folders, results = json.loads((args.scenes / "sets.json").read_text()), {}
    for name in SETS:
        teaching, test, truth = (args.scenes / folder for folder in folders[name])
        names = (truth / "classes.txt").read_text().splitlines()
        if (teaching / "classes.txt").read_text().splitlines() != names:
            parser.error(f"{teaching} and {truth} list different classes")
        print(name)
        results[name] = measure(teaching, test, truth, names), names
    if args.picture:
        draw(results, args.picture)


if __name__ == "__main__":
    main()
