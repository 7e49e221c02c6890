"""Dense SIFT, a codebook of 100 words, and each patch's histogram of them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from vision.arrays import Array, Bundle
from vision.paper.glance import Glance
from vision.paper.labels.patches import PATCH_PX, count_rows, grid_of

WORDS = 100
STEP_PX = 3
KEYPOINT_PX = 2.0  # SIFT's 4x4 cells then span 12 px
SAMPLES = 12_000
ROUNDS = 20


def surface_of(glance: Glance) -> Bundle:
    """What texture is read from: the grey photo, and how far clockwise the world's up lies in it."""
    up = glance.pose.up
    turn_deg = 0.0 if up is None else math.degrees(math.atan2(up[0], -up[1]))
    return {"grey": glance.grey, "turn_deg": np.array([round(turn_deg) % 360])}


def learn_codebook(surfaces: Sequence[Bundle]) -> Array:
    """(WORDS, 128) by k-means. The same photos in the same order give the same words."""
    random, count = np.random.default_rng(0), SAMPLES // len(surfaces)
    samples = np.concatenate(
        [_sift(each, random.integers(each["grey"].shape[::-1], size=(count, 2))) for each in surfaces]
    )
    cv2.setRNGSeed(1)
    stop = cv2.TERM_CRITERIA_MAX_ITER, ROUNDS, 0.0
    return cv2.kmeans(samples, WORDS, np.empty(0, np.int32), stop, 1, cv2.KMEANS_PP_CENTERS)[2]


def word_counts(surface: Bundle, codebook: Array, patches: Array) -> Array:
    """(patches, WORDS) for the patches with these numbers."""
    rows, columns = np.unravel_index(patches, grid_of(surface["grey"]))
    steps = np.arange(2, PATCH_PX, STEP_PX)
    inside = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    points = PATCH_PX * np.column_stack([columns, rows])[:, None] + inside
    closeness = _sift(surface, points.reshape(-1, 2)) @ codebook.T
    closeness -= (codebook**2).sum(axis=1) / 2
    return count_rows(closeness.argmax(axis=1).reshape(len(patches), -1), WORDS)


def _sift(surface: Bundle, points: Array) -> Array:
    grey, turn_deg = surface["grey"], float(surface["turn_deg"][0])
    keypoints = [cv2.KeyPoint(x, y, KEYPOINT_PX, turn_deg) for x, y in points.tolist()]
    return np.asarray(cv2.SIFT.create().compute(grey, keypoints)[1], np.float32)
