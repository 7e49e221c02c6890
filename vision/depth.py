"""Depth order from a turn-back-and-look pair: two photos of one view, a sideways step apart."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array, Image, size_of, values_at
from vision.flow import Flow, follow
from vision.geometry import Pose, Size
from vision.step import SENSOR_ERROR_RAD, Step, explain, left_over_rad, turn_alone
from vision.stereo import distances

WORKING_PIXELS = 480 * 360  # lengths in pixels are at this size

LEAST_CONTRAST = 2.0  # grey levels
LEAST_SHARPNESS = 1.3  # a sharp photo has about 2
LEAST_TRACKS = 40
STRAY_PX = 1.0  # a track this far off its line is wrong, or its point moved
LEAST_STILL_SHARE = 0.6
RELIEF_PX = 1.0  # less could be tracking error or the lens's distortion
LEAST_SLIDING_SHARE = 0.35  # fewer could be one thing that moved while the camera only turned
LEAST_RELIEF_SHARE = 0.12  # off the main plane
SAME_ORDER = 0.5  # the correlation below which two depth orders differ
LEAST_COVER = 0.1  # of the photo

TWO_SIZES = "the two photos differ in size"
BLANK = "too dark or too plain to follow"
BLURRED = "too blurred; hold still for each photo"
NOT_ONE_VIEW = "the two photos have too little in common; keep the same things in view"
NO_PARALLAX = "move further sideways, or include something nearer"
MOVING = "too much moved between the two photos"
FLAT = "the view is flat or far away; move further sideways, or include something nearer"
AMBIGUOUS = "near cannot be told from far; move further sideways"
TOO_LITTLE = "too little of the view could be matched; take a shorter step"


@dataclass(frozen=True, eq=False)
class Depth:
    """How far things are in the first photo, or the reason why the pair cannot tell."""

    distance: Array | None = None  # (height, width), along the lens's axis, in steps; NaN where unknown
    reason: str = ""

    def at(self, points: Array) -> Array:
        """At points (n, 2), x and y from 0 to 1: larger when farther, NaN where it cannot be trusted."""
        points = np.asarray(points, float).reshape(-1, 2)
        found = np.full(len(points), np.nan, np.float32)
        if self.distance is not None:
            inside = (abs(points - 0.5) <= 0.5).all(axis=1)
            found[inside] = values_at(self.distance, points[inside])
        return found


def is_blank(image: Image) -> bool:
    """Too dark or too plain to be a view of anything."""
    return quality(working_grey(image))[1] == BLANK


def measure(first: Image, second: Image, first_pose: Pose, second_pose: Pose) -> Depth:
    """The depth of the first of two photos of one size. What the poses lack is found from the pictures."""
    if first.shape != second.shape:
        return Depth(reason=TWO_SIZES)
    photos = working_grey(first), working_grey(second)
    if flaw := quality(photos[0])[1] or quality(photos[1])[1]:
        return Depth(reason=flaw)
    return measure_greys(photos, first_pose, second_pose)


def measure_greys(photos: tuple[Array, Array], first_pose: Pose, second_pose: Pose) -> Depth:
    """As `measure`, for photos from `working_grey` that have no flaw."""
    flow = follow(*photos)
    if flow is None or len(flow.starts) < LEAST_TRACKS:
        return Depth(reason=NOT_ONE_VIEW)

    size = size_of(photos[0])
    focal_px = first_pose.focal_px(size)
    here, there = first_pose.rays(flow.starts + 0.5, size), second_pose.rays(flow.ends + 0.5, size)
    if _sliding(here, there, focal_px, first_pose, second_pose).mean() < LEAST_SLIDING_SHARE:
        return Depth(reason=NO_PARALLAX)
    steps = explain(here, there, focal_px, first_pose, second_pose)
    if doubt := _doubt(steps, flow):
        return Depth(reason=doubt)

    distance = distances(photos[0], (_lens(first_pose, size), _lens(second_pose, size)), steps[0], flow)
    if np.isfinite(distance).mean() < LEAST_COVER:
        return Depth(reason=TOO_LITTLE)
    return Depth(distance)


def quality(photo: Array) -> tuple[float, str]:
    """A grey photo's sharpness, and what, if anything, makes it useless on its own."""
    fine, coarse = (cv2.GaussianBlur(photo.astype(np.float32), (0, 0), sigma) for sigma in (1, 3))
    if coarse.std() < LEAST_CONTRAST:
        return 0.0, BLANK
    sharpness = _sharpness(fine, coarse)
    return sharpness, BLURRED if sharpness < LEAST_SHARPNESS else ""


def _sharpness(fine: Array, coarse: Array) -> float:
    """How much steeper the edges are before smoothing than after, in the direction where that is least."""
    return min(
        cv2.norm(cv2.Sobel(fine, -1, *way)) / max(cv2.norm(cv2.Sobel(coarse, -1, *way)), 1e-6)
        for way in ((1, 0), (0, 1))
    )


def _sliding(here: Array, there: Array, focal_px: float, first: Pose, second: Pose) -> Array:
    """Which tracks (unit rays) a turn on the spot does not account for."""
    turn = turn_alone(here, there, 1 / focal_px)
    sliding: Array = left_over_rad(here, there, turn) > RELIEF_PX / focal_px
    one, other = first.world_from_camera, second.world_from_camera
    if one is not None and other is not None and first.has_heading and second.has_heading:
        # In the pictures, a backdrop that slides as one looks like a turn. The sensors know better.
        sliding |= np.linalg.norm(here @ one.T - there @ other.T, axis=1) > 3 * SENSOR_ERROR_RAD
    return sliding


def _doubt(steps: list[Step], flow: Flow) -> str:
    """Why the best account of the motion gives no depth, if it does not."""
    best = steps[0]
    still = (abs(best.across_px) < STRAY_PX) & (best.along_px > -STRAY_PX)
    if still.sum() < max(LEAST_TRACKS, LEAST_STILL_SHARE * len(still)):
        return MOVING
    starts, ends = flow.starts[still], flow.ends[still]
    _, on_plane = cv2.findHomography(starts, ends, cv2.RANSAC, RELIEF_PX, maxIters=200)
    if 1 - on_plane.mean() < LEAST_RELIEF_SHARE:
        return FLAT
    for other in steps[1:]:
        if other.rivals(best) and np.corrcoef(other.nearness[still], best.nearness[still])[0, 1] < SAME_ORDER:
            return AMBIGUOUS
    return ""


def _lens(pose: Pose, size: Size) -> Array:
    focal_px = pose.focal_px(size)
    return np.array([[focal_px, 0, (size[0] - 1) / 2], [0, focal_px, (size[1] - 1) / 2], [0, 0, 1]])


def working_grey(image: Image) -> Array:
    scale = math.sqrt(WORKING_PIXELS / (image.shape[0] * image.shape[1]))
    size = [max(32, round(side * scale)) for side in image.shape[1::-1]]
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
