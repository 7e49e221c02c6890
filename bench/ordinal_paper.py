"""The ordinal paper's Figure 3 by simulation, and its Tables 2 to 4 on a folder of places.

    python bench/ordinal_paper.py [PLACES] [--picture FILE]

PLACES/trials.json lists each trial's taught views and its queries, with the names that are right for each.
docs/methods/ordinal-paper.md has the results.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from firmware.analysis.placing import measure_depth
from store.formats.photo import decode
from vision.arrays import Array, Bundle
from vision.geometry import Pose
from vision.paper.glance import Glance
from vision.paper.method import PaperMethod
from vision.paper.places import Measure, Settings, describe
from vision.paper.places.atlas import decide
from vision.paper.places.similarity import correlations, match, score
from vision.places import Candidate

FLAT = (1, 1, 0)
VARIANTS = {
    "ordinal": Settings(),
    "ordinal, no depth": Settings(weights=FLAT),
    "share": Settings(Measure.SHARE),
    "epipolar": Settings(Measure.EPIPOLAR),
}
LEADS, LEAST_SCORES = (1.0, 1.1, 1.2, 1.3, 1.5, 2.0), np.geomspace(0.001, 0.3, 60)

POINTS, TRIALS, DISTANCE = 100, 100, 4.0  # the scene is 1 wide and 1 high
IN_DEPTHNESS = 0.1, 0.5, 1, 2, 4
# Degrees round the scene's middle, degrees above it, and the distance from it.
CAMERAS = [(around, 0, DISTANCE) for around in (-45, -30, -15, 15, 30, 45)] + [
    (0, 20, DISTANCE),
    (0, 0, 0.7 * DISTANCE),
    (0, 0, 1.5 * DISTANCE),
]

spent_ms: dict[str, list[float]] = defaultdict(list)


class Asked(NamedTuple):
    query: Bundle
    right: list[str]
    checked: dict[str, list[Candidate]]  # by variant


@contextmanager
def timed(step: str) -> Iterator[None]:
    start_s = time.process_time()
    yield
    spent_ms[step].append(1000 * (time.process_time() - start_s))


@cache
def scene_of(photos: tuple[Path, ...]) -> Bundle:
    jpegs, depth = [photo.read_bytes() for photo in photos], None
    if len(jpegs) > 1:
        with timed("depth of a pair"):
            depth = measure_depth(jpegs, [Pose(), Pose()])
    with timed("describe"):
        return describe(Glance(decode(jpegs[0], PaperMethod.pixels)[0], Pose()), depth)


@cache
def compare(asked: tuple[Path, ...], taught: tuple[Path, ...]) -> tuple[Array, dict[str, float]]:
    query, view, scores = scene_of(asked), scene_of(taught), {}
    with timed("match"):
        matches = match(query, view)
    for name, settings in VARIANTS.items():
        with timed(name):
            scores[name] = score(query, view, matches, settings)
    return matches, scores


def run(folder: Path, trial: dict[str, Any]) -> Iterator[Asked]:
    for ask in trial["ask"]:
        photos, checked = tuple(folder / each for each in ask["view"]), defaultdict(list)
        for row, (place, view) in enumerate(trial["teach"].items()):
            matches, scores = compare(photos, tuple(folder / each for each in view))
            for name, value in scores.items():
                checked[name].append(Candidate(place, row, value, matches))
        yield Asked(scene_of(photos), ask["right"], checked)


def rates(asks: Sequence[Asked], variant: str, settings: Settings) -> tuple[float, ...]:
    """Accepted, rejected, overall and wrongly named, in per cent."""
    answers = [(decide(ask.query, ask.checked[variant], settings).place, ask.right) for ask in asks]
    accepted = 100 * np.mean([place in right for place, right in answers if right])
    rejected = 100 * np.mean([place is None for place, right in answers if not right])
    wrong = 100 * np.mean([place not in [None, *right] for place, right in answers])
    return accepted, rejected, (accepted + rejected) / 2, wrong


def print_table(name: str, asks: Sequence[Asked]) -> None:
    deep = sum(np.isfinite(ask.query["depth"]).any() for ask in asks)
    print(f"\n{name}: {len(asks)} queries, {sum(bool(ask.right) for ask in asks)} taught, {deep} with depth")
    print(
        "| Variant | t_a, t_d | Accepted | Rejected | Overall | Wrong name | Right view | Best wrong view |"
    )
    grid = [Settings(least_lead=lead, least_score=least) for lead, least in product(LEADS, LEAST_SCORES)]
    rows = [(each, each, max(grid, key=lambda it: rates(asks, each, it)[2])) for each in VARIANTS]
    for label, variant, settings in [*rows, ("ordinal, as shipped", "ordinal", Settings())]:
        right = [it.score for ask in asks for it in ask.checked[variant] if it.place in ask.right]
        wrong = [max(it.score for it in ask.checked[variant] if it.place not in ask.right) for ask in asks]
        cells = [label, f"{settings.least_lead}, {settings.least_score:.3f}"]
        cells += [f"{rate:.1f}" for rate in rates(asks, variant, settings)]
        print("|", " | ".join(cells + [f"{np.median(each):.4f}" for each in (right, wrong)]), "|", flush=True)


def seen(points: Array, around_deg: float, above_deg: float, distance: float) -> Array:
    """Picture x and y, and depth, from a camera that faces the scene's middle."""
    turn, tilt = (cv2.Rodrigues(np.radians(each))[0] for each in ([0, around_deg, 0], [above_deg, 0, 0]))
    x, y, z = (points @ (tilt @ turn).T + (0, 0, distance)).T
    return np.column_stack([x / z, y / z, z])


def simulate(in_depthness: float, weights: Sequence[float], same: bool = True) -> Array:
    """Mean Spearman coefficient between the reference view and each camera's."""
    random, total = np.random.default_rng(0), np.zeros(len(CAMERAS))
    for _ in range(TRIALS):
        first, other = random.uniform(-0.5, 0.5, (2, POINTS, 3)) * (1, 1, in_depthness)
        reference = seen(first, 0, 0, DISTANCE)
        total += [correlations(reference, seen(first if same else other, *it), weights)[0] for it in CAMERAS]
    return total / TRIALS


def draw(path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    names = [f"{around:+}°" for around, *_ in CAMERAS[:6]] + ["above", "nearer", "farther"]
    panels = {"x, y and depth": Settings().weights, "x and y alone": FLAT}
    for ax, (title, weights) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        for each in IN_DEPTHNESS:
            curve = simulate(each, weights)
            ax.plot(names, curve, "o-", label=f"depth / width = {each}")
            print(f"{title}, in-depthness {each}: mean {curve.mean():.2f}, least {curve.min():.2f}")
        ax.plot(names, curve := simulate(1, weights, same=False), "ko-", label="another scene")
        print(f"{title}, another scene: within {abs(curve).max():.3f} of 0")
        ax.set(title=title, xlabel="Test view", ylabel="Spearman's ρ with the reference view")
        ax.grid(alpha=0.3)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 0.1))
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("places", type=Path, nargs="?")
    parser.add_argument("--picture", type=Path, help="where to draw Figure 3")
    args = parser.parse_args()
    if not (args.places or args.picture):
        parser.error("give a folder of places, --picture or both")
    cv2.setNumThreads(1)
    if args.picture:
        draw(args.picture)
    if args.places:
        sets = defaultdict(list)
        for trial in json.loads((args.places / "trials.json").read_text()):
            if trial["set"].startswith(("points", "pairs")):
                sets[trial["set"]] += run(args.places, trial)
        for name, asks in sets.items():
            print_table(name, asks)
        print("\nMean CPU ms:", ", ".join(f"{step} {np.mean(ms):.2f}" for step, ms in spent_ms.items()))
        sizes = [sum(part.nbytes for part in ask.query.values()) for asks in sets.values() for ask in asks]
        print(f"A view: {np.mean(sizes) / 1000:.0f} kB on average, {max(sizes) / 1000:.0f} kB at most")


if __name__ == "__main__":
    main()
