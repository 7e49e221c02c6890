"""How a camera stands against the one that took the first photo, from the points that both see."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.arrays import Array
from vision.geometry import Pose, Size, directions_of
from vision.ranks import spearman
from vision.step import Step, explain, left_over_rad, turn_alone

FOCAL_PX = 300.0  # vision.step's pixel: two photos years apart agree less well than a pair does
MOST_POINTS = 120
CLOSE_ENOUGH_DEG = 0.4  # of parallax
PARALLAX_PERCENTILE = 90  # the near things are often few
ZOOM_DOUBT_PER_DEG = 0.04  # of parallax: a fitted lens takes up some of a step forward or back
LEAST_EXPLAINED = 0.6  # the share of the sliding points that a step must account for
LEAST_GROUND = 0.3  # the correlation of nearness with being low in the view
MAX_SWING = 2.0  # of the turn when a step is allowed for, against the parallax
LEAST_ACCORD = 0.5  # the cosine between two steps that go the same way


@dataclass(frozen=True, eq=False)
class Offset:
    live_from_first: Array  # (3, 3)
    parallax_deg: float
    toward: Array | None = None  # the way to the first photo's spot, in live camera axes, if it shows


def as_turn(live: Array, first: Array) -> Offset:
    """The best turn on the spot, from the unit rays (n, 3) of the same things in each camera."""
    turn = turn_alone(live, first, 1 / FOCAL_PX)
    slides_deg = np.degrees(left_over_rad(live, first, turn))
    return Offset(turn, float(np.percentile(slides_deg, PARALLAX_PERCENTILE)))


def as_step(turned: Offset, live: Array, first: Array, up: Array, zoom_known: bool, slack: float) -> Offset:
    """With the step that accounts for a turn's parallax, if one does. `up` is in live camera axes.

    The points err by `slack` times as much as tracked corners.
    """
    slides_deg = np.degrees(left_over_rad(live, first, turned.live_from_first))
    some = np.linspace(0, len(live) - 1, min(len(live), MOST_POINTS)).astype(int)
    doubt = ZOOM_DOUBT_PER_DEG * min(turned.parallax_deg, 8)
    zooms = [1.0] if zoom_known else [1.0, 1 + doubt, 1 / (1 + doubt)]
    # Empty poses: years apart, the sensors err by more than the turn that a step can pass for.
    steps = [
        step
        for zoom in zooms
        for step in explain(
            live[some], directions_of(first[some] * [1, 1, zoom]), FOCAL_PX / slack, Pose(), Pose()
        )
    ]
    step = _clear_step(sorted(steps, key=lambda each: each.cost), slides_deg[some] / slack, -live[some] @ up)
    if step is None:
        return turned
    # The live rays went in first, so the step's "first" camera is the live one.
    turn, plain = step.first_from_second, turned.live_from_first
    if slack == 1:
        return Offset(turn, turned.parallax_deg, step.direction)
    # Rough points also fit long steps with wild turns. They can give the step's way, but not its turn.
    swing_deg = np.degrees(np.linalg.norm(cv2.Rodrigues(turn.T @ plain)[0]))
    return replace(turned, toward=step.direction) if swing_deg < MAX_SWING * turned.parallax_deg else turned


def _clear_step(steps: list[Step], slides_deg: Array, lowness: Array) -> Step | None:
    """The step that accounts for the sliding, unless another way does as well."""
    rivals = [each for each in steps if each.rivals(steps[0])]
    # A short step left looks like one right with near and far swapped. The ground settles it.
    rivals = [each for each in rivals if spearman(each.nearness, lowness) > LEAST_GROUND] or rivals
    best = rivals[0]
    sliding = slides_deg > CLOSE_ENOUGH_DEG / 2
    left_deg = np.degrees(np.hypot(best.across_px, np.minimum(best.along_px, 0)) / FOCAL_PX)
    if (left_deg < slides_deg / 3)[sliding].sum() <= LEAST_EXPLAINED * sliding.sum():
        return None
    return best if all(each.direction @ best.direction > LEAST_ACCORD for each in rivals) else None


def fitted_lens(live: Array, points: Array, size: Size, guess: Pose, up: Array) -> Pose:
    """The first photo's lens: the one that puts its points (n, 2) as far apart as their live rays (n, 3).

    Only the higher points count. They tend to be far, and far things do not grow with a step.
    """
    high = np.argsort(-live @ up)[: max(12, len(live) // 3)]
    one, other = high[np.array(np.triu_indices(len(high), 1))]
    apart = np.linalg.norm(live[one] - live[other], axis=1)
    wide = apart >= np.median(apart)
    one, other, apart = one[wide], other[wide], apart[wide]
    for _ in range(10):
        rays = guess.rays(points, size)
        ratio = np.median(np.linalg.norm(rays[one] - rays[other], axis=1) / apart)
        guess = replace(
            guess, hfov_deg=math.degrees(2 * math.atan(size[0] / 2 / guess.focal_px(size) / ratio))
        )
    return guess
