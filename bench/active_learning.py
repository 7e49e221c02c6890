"""How many answers Lookback's own questions need to reach an accuracy, against questions at random.

OPENBLAS_NUM_THREADS=1 python bench/active_learning.py DATA [--plot docs/images/active-learning.png]
"""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from firmware.analysis import model
from firmware.folders import default_model_folder
from firmware.frames.shots import pose_from
from firmware.teaching.questioning import POOL_FRAMES
from firmware.teaching.teacher import DAB_RADIUS
from store.formats.annotation import Annotation, overlaid
from store.formats.pose import read_pose
from vision import labels, questions
from vision.arrays import UNKNOWN, Array, Bundle, Mask
from vision.geometry import Pose
from vision.network import Network
from vision.sight import Sight, look

ROUND = 5  # questions asked between one learning and the next, as `lookback ask` does
ANSWERS = {"asked": 80, "random": 200}
MEASURES = ("Accuracy", "Mean IoU")
Spot = tuple[int, float, float]  # a photo's number, x and y


class Scene(NamedTuple):
    image: Array
    pose: Pose
    sight: Sight
    truth: Mask

    def truth_at(self, points: Array) -> Array:
        x, y = (points * self.truth.shape[::-1]).astype(int).T
        return np.asarray(self.truth[y, x])


def load(network: Network, photos: list[Path], truth: Path) -> list[Scene]:
    scenes = []
    for photo in photos:
        image, pose = np.array(Image.open(photo).convert("RGB")), pose_from(read_pose(photo))
        mask = np.array(Image.open(truth / f"{photo.stem}.labels.png"))
        scenes.append(Scene(image, pose, look(network, image, pose), mask))
    return scenes


class Pupil:
    """A store's lessons, in memory, and a teacher who answers with the true class at the spot."""

    def __init__(self, pool: list[Scene], class_count: int) -> None:
        self.pool, self.class_count = pool, class_count
        self.marked: dict[int, Annotation] = {}
        self.closed = [np.zeros_like(scene.truth) for scene in pool]
        self.lessons: dict[int, labels.Lesson] = {}

    def answer(self, number: int, x: float, y: float) -> None:
        scene = self.pool[number]
        spot = int(y * scene.truth.shape[0]), int(x * scene.truth.shape[1])
        if (true := int(scene.truth[spot])) == UNKNOWN:
            self.closed[number][spot] = 1  # skipped, and the answer is spent all the same
            return
        dab = Annotation.dab(str(true), scene.truth.shape[::-1], x, y, DAB_RADIUS)
        marked = self.marked[number] = overlaid(self.marked[number], dab) if number in self.marked else dab
        self.closed[number][dab.mask != UNKNOWN] = 1
        remembered = cast(Network, lambda canvas: scene.sight.maps)
        bundle: Bundle = labels.study(remembered, scene.image, scene.pose, marked.mask)
        self.lessons[number] = labels.Lesson(
            f"{number} {marked.digest}", list(map(int, marked.classes)), lambda: bundle
        )

    def labeller(self) -> labels.Labeller:
        return labels.Labeller(labels.learn(list(self.lessons.values()), self.class_count))


def asked(pupil: Pupil, random: np.random.Generator) -> list[Spot]:
    numbers, surveys, learned = (
        random.permutation(len(pupil.pool))[:POOL_FRAMES].tolist(),
        [],
        pupil.labeller(),
    )
    for number in numbers:
        scene = pupil.pool[number]
        evidence = learned.label(scene.sight).evidence()
        assert evidence
        surveys.append(questions.survey(evidence, scene.image, pupil.closed[number]))
    return [(numbers[each.survey], each.x, each.y) for each in questions.choose(surveys, ROUND)]


def at_random(pupil: Pupil, random: np.random.Generator) -> list[Spot]:
    return [(int(random.integers(len(pupil.pool))), *random.uniform(0.025, 0.975, 2)) for _ in range(ROUND)]


def measure(pupil: Pupil, test: list[Scene]) -> Array:
    """The MEASURES, in per cent, of the best guess at the test photos' labelled anchors."""
    labeller, counts = pupil.labeller(), np.zeros((pupil.class_count, pupil.class_count))
    for scene in test:
        evidence = labeller.label(scene.sight).evidence()
        assert evidence
        truth, said = scene.truth_at(evidence.points), evidence.taught[evidence.votes.argmax(axis=0)]
        np.add.at(counts, (truth[truth != UNKNOWN], said[truth != UNKNOWN]), 1)
    right = counts.diagonal()
    return 100 * np.array(
        [right.sum() / counts.sum(), np.mean(right / ((counts + counts.T).sum(axis=0) - right))]
    )


def curve(way: str, pool: list[Scene], test: list[Scene], class_count: int, seed: int) -> Array:
    """The measures after 0, 10, 20... answers. Both ways start from the same one dab of each class."""
    random, pupil = np.random.default_rng(seed), Pupil(pool, class_count)
    for each in range(class_count):
        number = random.choice([i for i, scene in enumerate(pool) if np.mean(scene.truth == each) > 0.02])
        spot = random.choice(np.argwhere(pool[number].truth == each))
        pupil.answer(int(number), *((spot + 0.5) / pool[number].truth.shape)[::-1])
    found = [measure(pupil, test)]
    for _ in range(0, ANSWERS[way], 2 * ROUND):
        for _ in range(2):
            for each_spot in (asked if way == "asked" else at_random)(pupil, random):
                pupil.answer(*each_spot)
        found.append(measure(pupil, test))
    return np.array(found)


def answers_to_reach(level: float, curves: Array) -> float:
    """Where the mean curve first crosses the level; NaN if it never does."""
    mean = curves.mean(axis=0)
    if not (after := int(np.argmax(mean >= level))):
        return np.nan
    return float(2 * ROUND * (after - (mean[after] - level) / (mean[after] - mean[after - 1])))


def plot(curves: dict[str, Array], path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for i, ax in enumerate(figure.subplots(1, len(MEASURES))):
        for way, name in (("asked", "Lookback's questions"), ("random", "Random questions")):
            runs = curves[way][..., i]
            answers, mean = 2 * ROUND * np.arange(runs.shape[1]), runs.mean(axis=0)
            error = runs.std(axis=0, ddof=1) / len(runs) ** 0.5
            ax.plot(answers, mean, marker=".", label=name)
            ax.fill_between(answers, mean - error, mean + error, alpha=0.2)
        ax.set(xlabel="Answers, after one dab of each class", ylabel=f"{MEASURES[i]} on other photos (%)")
        ax.set_ylim(bottom=mean[1] - 2)
        ax.grid(alpha=0.3)
        ax.legend(loc="lower right")
    figure.suptitle(f"Mean of {len(curves['asked'])} runs, with its standard error", fontsize=10)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--classes", type=int, choices=(5, 8), default=8)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()
    scenes, network = given.data / "scenes", Network(model.find(default_model_folder(), True))
    teach, truth = scenes / f"teach-{given.classes}", scenes / f"truth-{given.classes}"
    pool = load(network, sorted(teach.glob("*.jpg")), teach)
    tested = [
        each for each in sorted(scenes.glob("test/*.jpg")) if (truth / f"{each.stem}.labels.png").exists()
    ]
    run = partial(curve, pool=pool, test=load(network, tested[::4], truth), class_count=given.classes)
    curves = {way: np.array([run(way, seed=seed) for seed in range(given.seeds)]) for way in ANSWERS}
    for i, name in enumerate(MEASURES):
        print(f"\n| {name} | Lookback's questions | Random | Ratio |\n|---|---|---|---|")
        for level in range(40, 100):
            ours, theirs = (answers_to_reach(level, curves[way][..., i]) for way in ANSWERS)
            if ours >= 2 * ROUND or theirs >= 2 * ROUND:
                print(f"| {level}% | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |".replace("nan", "-"))
    if given.plot:
        plot(curves, given.plot)


if __name__ == "__main__":
    main()
