"""Follow guidance from 20 degrees off, and try it on wrong scenes.

python bench/guidance.py DATA, where DATA holds panorama.jpg (equirectangular) and places/gardens/.
"""

import argparse
import itertools
import math
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from drivers.simulated import SITES, Panorama, Scene, Stance, World
from drivers.simulated.follower import angle_between_deg, obey
from drivers.simulated.world import HFOV_DEG
from firmware.analysis import model
from firmware.folders import default_model_folder
from vision.arrays import Array
from vision.geometry import Pose
from vision.guidance import PICTURE, Guide
from vision.network import Network

MOST_MOVES = 20
NETWORK = cache(lambda: Network(model.find(default_model_folder(), fetch=True)))


@dataclass(frozen=True)
class Case:
    name: str
    aside_m: float = 0.0
    old: bool = False  # no pose, an unknown lens, another shape and other tones


def aged(image: Array, rng: np.random.Generator) -> Array:
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (0, 0), 1) / 255
    faded = 40 + 170 * grey ** rng.uniform(0.6, 1.6) * np.linspace(0.7, 1, grey.shape[1])
    return np.dstack([np.clip(faded + rng.normal(0, 4, grey.shape), 0, 255).astype(np.uint8)] * 3)


def sensed(stance: Stance, errors_deg: Array) -> Pose:
    pitch, roll, heading = np.add(errors_deg, [stance.pitch_deg, stance.roll_deg, stance.heading_deg])
    return Pose.from_angles(pitch, roll, HFOV_DEG, heading)


def follow(scene: Scene, goal: Stance, case: Case, seed: int, spent_ms: list[float]) -> tuple[float, ...]:
    """Whether it matched, the moves made, and the degrees and metres left."""
    rng = np.random.default_rng(seed)
    if case.old:
        guide = Guide(
            NETWORK, aged(scene.render(goal, (750, 500), rng.uniform(40, 75)).image, rng), Pose(), False
        )
    else:
        guide = Guide(NETWORK, scene.render(goal).image, sensed(goal, rng.normal(0, [1, 1, 8])))
    way, bearing = rng.uniform(0, math.tau, 2)
    stance = replace(
        goal,
        east_m=goal.east_m + case.aside_m * math.sin(bearing),
        north_m=goal.north_m + case.aside_m * math.cos(bearing),
        heading_deg=goal.heading_deg + 20 * math.cos(way),
        pitch_deg=goal.pitch_deg + 20 * math.sin(way),
        roll_deg=rng.uniform(-8, 8),
    )
    errors_deg = rng.normal(0, [1, 1, 8])
    for moves in range(MOST_MOVES + 1):
        image = scene.render(stance).image
        image = cv2.addWeighted(image, 0.85, rng.integers(0, 7, image.shape, np.uint8), 1, 0)
        start_s = time.process_time()
        advice = guide.advise(image, sensed(stance, errors_deg))
        spent_ms.append(1000 * (time.process_time() - start_s))
        if advice.matched or moves == MOST_MOVES:
            break
        stance = obey(stance, advice, rng)
    return (
        advice.matched,
        moves,
        angle_between_deg(stance, goal),
        math.dist(stance.position_m, goal.position_m),
    )


def report(scene: Scene, goals: list[Stance], case: Case) -> None:
    spent_ms: list[float] = []
    ends = np.array([follow(scene, goal, case, seed, spent_ms) for seed, goal in enumerate(goals)])
    done = ends[ends[:, 0] > 0]
    print(
        f"{case.name}: {len(done)}/{len(ends)} matched, median {np.median(done[:, 1]):.0f} moves; "
        f"worst match {done[:, 2].max():.2f}° and {done[:, 3].max():.2f} m; "
        f"{np.median(spent_ms):.0f} ms a frame"
    )


def gardens(folder: Path) -> None:
    """One path, walked on its left and on its right. No pose, and the lens unknown."""

    def photo(walk: str, frame: int) -> Array:
        return np.asarray(Image.open(folder / f"{walk}-{frame:03}.jpg").convert("RGB"))

    frames = range(0, 100, 4)
    for name, first, live, shifts in (
        ("other side of the path", "day_left", "day_right", [0]),
        ("night against day", "day_right", "night_right", [0]),
        ("wrong scene", "day_left", "day_right", [30, 45, 60, 75]),
    ):
        guides = {i: Guide(NETWORK, photo(first, i), Pose(), False) for i in frames}
        pairs = itertools.product(frames, shifts)
        told = [guides[i].advise(photo(live, (i + shift) % 100), Pose(), False) for i, shift in pairs]
        print(
            f"{name}: {len(told)} pairs, {sum(it.basis == PICTURE for it in told)} aligned, "
            f"{sum(it.matched for it in told)} matched, {sum(it.step_right < 0 for it in told)} step left, "
            f"{sum(it.step_right > 0 for it in told)} step right"
        )


def odd_lenses(panorama: Panorama, goals: list[Stance]) -> None:
    """Taken from the very spot, so any step is a false one."""
    x, y = np.meshgrid(np.arange(750, dtype=np.float32) - 374.5, np.arange(500, dtype=np.float32) - 249.5)
    for name, barrel, left_px in (("2% barrel", 0.02, 0), ("5% barrel", 0.05, 0), ("cropped by 10%", 0, 75)):
        bend, told = 1 + barrel * ((x**2 + y**2) / (375**2 + 250**2) - 1), []
        for goal in goals:
            old = panorama.render(goal, (750, 500)).image
            old = cv2.remap(old, x * bend + 374.5, y * bend + 249.5, cv2.INTER_LINEAR)[:, left_px:]
            told.append(
                Guide(NETWORK, old, Pose(), False).advise(
                    panorama.render(goal).image, sensed(goal, np.zeros(3))
                )
            )
        print(
            f"{name}: {sum(it.matched for it in told)}/{len(told)} matched, "
            f"{sum(bool(it.steps) for it in told)} false steps, "
            f"{sum(bool(it.reason) for it in told)} in doubt"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    panorama = Panorama(np.asarray(Image.open(data / "panorama.jpg").convert("RGB")))
    around = [Stance(0, 0, heading_deg=30 * i, pitch_deg=(0, -10, 8)[i % 3]) for i in range(12)]
    report(panorama, around, Case("panorama"))
    report(panorama, around, Case("panorama, old photo", old=True))
    odd_lenses(panorama, around)
    world, sites = World(), list(SITES.values()) * 3
    report(world, sites, Case("world"))
    report(world, sites, Case("world, 1.5 m away", 1.5))
    report(world, sites, Case("world, 1.5 m away, old photo", 1.5, old=True))
    gardens(data / "places/gardens")


if __name__ == "__main__":
    main()
