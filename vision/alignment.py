"""Lay one photo of a view on another, whatever their size, lens and light.

Keypoints find the view and decide whether it is the same. Corners are then tracked for precision.
Points are as in vision.geometry: pixels of the images given, with the first pixel's centre at (0.5, 0.5).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.arrays import Array, Image, size_of
from vision.flow import length, moved, pixel_grid, warped
from vision.geometry import Pose, Size
from vision.tracking import evened, followed, patches_at, tracked

KEYPOINT_PIXELS = 384 * 288
TRACKING_PIXELS = 640 * 480  # lengths in pixels are at this size
LEAST_SIDE_PX = 32
KEYPOINTS = 900
CORNERS = 300
RUNNER_UP_RATIO = 0.85
LEAST_MATCHES = 14
LEAST_TRACKS = 40
ROUGH_PX = 8.0  # room for some parallax while the view is being found
FINE_PX = 1.5
ROUND_TRIP_PX = 0.5
LEVELS = 3  # of the tracker's pyramid, above the photo itself
MOST_ZOOM = 5.0
MOST_STRETCH = 2.0
GRID = 6  # cells each way, for `spread`


class Features:
    """What alignment needs of one photo. Keep it, to align many photos with that one."""

    def __init__(self, image: Image) -> None:
        self.size = size_of(image)
        self.grey = _shrunk(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), TRACKING_PIXELS)
        small = cv2.createCLAHE(3.0, (4, 4)).apply(_shrunk(self.grey, KEYPOINT_PIXELS))
        sift = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02, enable_precise_upscale=True)
        found, described = sift.detectAndCompute(small, None)
        points = np.array([each.pt for each in found]).reshape(-1, 2)
        self.keypoints = (points + 0.5) * np.divide(self.grey.shape, small.shape)[::-1] - 0.5
        described = described if found else np.empty((0, 128), np.float32)
        self.descriptors = np.sqrt(described / (described.sum(axis=1, keepdims=True) + 1e-6))  # RootSIFT

    @cached_property
    def detail(self) -> Array:
        return evened(self.grey)

    @cached_property
    def corners(self) -> Array:
        """Found in the evened detail, so that dull ground gets its share beside a bright skyline."""
        spacing_px = math.sqrt(self.grey.size / CORNERS) * 0.7
        found = cv2.goodFeaturesToTrack(self.detail, CORNERS, 0.02, spacing_px, blockSize=7)
        return np.empty((0, 2), np.float32) if found is None else found[:, 0]

    @property
    def photo_from_grey(self) -> Array:
        x, y = np.divide(self.size, self.grey.shape[::-1])
        return np.array([[x, 0, x / 2], [0, y, y / 2], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Alignment:
    second_from_first: Array  # (3, 3), the homography that fits most of the view
    first_points: Array  # (n, 2)
    second_points: Array  # (n, 2): the same things, those that parallax moved included
    inliers: Array  # (n,): which of them the homography fits
    sought: Array  # (m, 2): the first photo's corners that the second should show, found or not
    spread: float  # the share of their overlap in which points were found

    def foreground(self, pose: Pose, size: Size) -> float:
        """The share found of the lowest third of what was sought, by the first photo's pose and size.

        Low things tend to be near. Far things line up from anywhere, so only near ones prove the spot.
        """
        if not len(self.sought):
            return 0.0
        up = np.array([0, -1, 0]) if pose.up is None else pose.up
        sought, found = (pose.rays(points, size) @ up for points in (self.sought, self.first_points))
        top = np.quantile(sought, 1 / 3)
        return float((found <= top).sum() / (sought <= top).sum())


def align(first: Features, second: Features) -> Alignment | None:
    """None unless the photos show the same thing. That may be only a skyline, seen from another spot."""
    starts, ends = _matches(first, second)
    if len(starts) < LEAST_MATCHES:
        return None
    homography, agree = cv2.findHomography(starts, ends, cv2.USAC_DEFAULT, ROUGH_PX, maxIters=2000)
    if homography is None:
        return None
    starts, ends = starts[agree.ravel() > 0], ends[agree.ravel() > 0]
    if len(starts) < LEAST_MATCHES or not _plausible(homography, starts):
        return None

    tracks = _tracks(first, second, homography)
    if len(tracks[0]) >= LEAST_TRACKS:
        finer, _ = cv2.findHomography(*tracks, cv2.USAC_ACCURATE, FINE_PX, maxIters=300)
        if finer is not None and _plausible(finer, tracks[0]):
            homography, (starts, ends) = finer, tracks

    size = np.array(first.grey.shape[::-1])
    cells = (pixel_grid((GRID, GRID)).reshape(-1, 2) + 0.5) / GRID * size
    shared = _shown(homography, cells, second)
    found = np.isin(np.arange(GRID**2), (starts / size * GRID).astype(int) @ [1, GRID])
    return Alignment(
        second.photo_from_grey @ homography @ np.linalg.inv(first.photo_from_grey),
        moved(first.photo_from_grey, starts),
        moved(second.photo_from_grey, ends),
        length(moved(homography, starts) - ends) < FINE_PX,
        moved(first.photo_from_grey, first.corners[_shown(homography, first.corners, second)]),
        float((found & shared).sum() / max(shared.sum(), 1)),
    )


def _matches(first: Features, second: Features) -> tuple[Array, Array]:
    """Keypoints that choose each other, and clearly."""
    if min(len(first.keypoints), len(second.keypoints)) < LEAST_MATCHES:
        return np.empty((0, 2)), np.empty((0, 2))
    alike = first.descriptors @ second.descriptors.T
    rows, chosen = np.arange(len(alike)), alike.argmax(axis=1)
    best = alike[rows, chosen]
    mutual = best >= alike.max(axis=0)[chosen]
    alike[rows, chosen] = 0
    kept = mutual & (1 - best < RUNNER_UP_RATIO**2 * (1 - alike.max(axis=1)))
    starts, ends = first.keypoints[kept], second.keypoints[chosen[kept]]
    # SIFT gives a spot once for each of its orientations, and that is no more evidence.
    once = np.unique(starts.round(), axis=0, return_index=True)[1]
    return starts[once], ends[once]


def _plausible(homography: Array, points: Array) -> bool:
    """Chance matches fit mirrors and slivers, which no move of a camera gives."""
    around = moved(homography, points.mean(axis=0) + np.array([[0, 0], [1, 0], [0, 1]]))
    slopes = around[1:] - around[0]
    most, least = np.linalg.svd(slopes, compute_uv=False)
    return bool(
        np.linalg.det(slopes) > 0 and least > 1 / MOST_ZOOM and most < min(MOST_ZOOM, MOST_STRETCH * least)
    )


def _tracks(first: Features, second: Features, homography: Array) -> tuple[Array, Array]:
    starts = first.corners[_shown(homography, first.corners, second)]
    if not len(starts):
        return starts, starts
    size = size_of(first.grey)
    one, other = first.detail, evened(warped(second.grey, homography, size, cv2.BORDER_REPLICATE))
    starts, ends = tracked(one, other, starts, patches_at(one, starts), LEVELS)
    if not len(starts):
        return starts, starts
    kept = length(followed(other, one, ends, LEVELS) - starts) < ROUND_TRIP_PX
    return starts[kept].astype(float), moved(homography, ends[kept])


def _shown(homography: Array, points: Array, second: Features) -> Array:
    """Which points of the first photo are in the second."""
    size = np.array(second.grey.shape[::-1])
    inside: Array = (abs(moved(homography, points) + 0.5 - size / 2) < size / 2).all(axis=1)
    return inside


def _shrunk(grey: Array, pixels: int) -> Array:
    scale = min(1.0, math.sqrt(pixels / grey.size))
    size = [max(LEAST_SIDE_PX, round(side * scale)) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
