"""The scene matrix: features of the salient regions in hue, saturation and value, with their depth.

A bundle holds, for each of n features, `points` (x and y in the photo, from 0 to 1), `upright` (in pixels
of the levelled picture), `depth`, `channels` (0 to 2) and `descriptors`. Its `gist` says nothing, as every
view is checked.
"""

import cv2
import numpy as np

from vision.arrays import Array, Bundle, values_at
from vision.depth import Depth
from vision.level import Levelled, level
from vision.paper.glance import Glance
from vision.paper.places.saliency import regions, saliency
from vision.paper.places.skyline import skyline

WORKING_PIXELS = 480 * 360
CHANNELS = 3
MOST_FEATURES = 500  # in each channel
DESCRIPTOR_BYTES = 128
LEAST_CHROMA = 20  # grey levels between a pixel's strongest and weakest colour; grey's hue is noise
SKYLINE_MARGIN_PX = 4  # the outline against the sky is a good landmark


def describe(sight: Glance, depth: Depth | None = None, ignored: Array | None = None) -> Bundle:
    """A dark or blank photo has no features: they would be the sensor's noise."""
    levelled = level(sight.image, sight.pose, WORKING_PIXELS)
    salient = regions(saliency(levelled.canvas), _allowed(levelled, ignored) & (not sight.is_blank))
    hue, saturation, value = cv2.split(cv2.cvtColor(levelled.canvas, cv2.COLOR_RGB2HSV_FULL))
    coloured = np.ptp(levelled.canvas, axis=2) >= LEAST_CHROMA
    found = _features(hue, salient & coloured), _features(saturation, salient), _features(value, salient)
    places, descriptors = zip(*found, strict=True)
    upright = np.concatenate(places)
    points = levelled.in_photo(upright).clip(0, 1).astype(np.float32)
    return {
        "points": points,
        "upright": upright,
        "depth": (depth or Depth()).at(points),
        "channels": np.repeat(np.arange(CHANNELS, dtype=np.uint8), list(map(len, places))),
        "descriptors": np.concatenate(descriptors),
        "gist": np.zeros(1, np.uint8),
    }


def _allowed(levelled: Levelled, ignored: Array | None) -> Array:
    """Which pixels show the photo, below the skyline, and nothing that is to be ignored."""
    pixels = levelled.cell_centres(1)
    shown = levelled.inside(pixels)
    allowed: Array = shown & (pixels[..., 1] > skyline(levelled.canvas, shown) - SKYLINE_MARGIN_PX)
    if ignored is not None:
        allowed[allowed.copy()] = ~values_at(ignored, levelled.in_photo(pixels[allowed]))
    return allowed


def _features(plane: Array, salient: Array) -> tuple[Array, Array]:
    """The places and descriptors of the strongest."""
    keypoints, descriptors = cv2.SIFT.create().detectAndCompute(plane, salient.astype(np.uint8))
    if not keypoints:
        return np.zeros((0, 2), np.float32), np.zeros((0, DESCRIPTOR_BYTES), np.uint8)
    strongest = np.argsort([-each.response for each in keypoints], kind="stable")[:MOST_FEATURES]
    places = np.array([keypoints[i].pt for i in strongest], np.float32) + 0.5
    return places, descriptors[strongest].astype(np.uint8)  # OpenCV's are whole numbers up to 255
