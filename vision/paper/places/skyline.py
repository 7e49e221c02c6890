"""Where the sky ends. Clouds move, so nothing above that line is a landmark."""

import cv2
import numpy as np

from vision.arrays import Array, Image

LEAST_BLUE = 110  # sky is bright
MOST_WARMTH = 12  # and blue, grey or white: how far red or green may exceed blue
STEEPEST_SLOPE = 6.0  # levels of blue a pixel; in blue, a cloud hardly differs from clear sky
GAP_PX = 5  # a wire or a speck thinner than this does not end the sky
NARROWEST_PX = 41  # a narrower strip of sky is more often a pale post


def skyline(image: Image, shown: Array) -> Array:
    """The first row that is not sky, in each column of an upright picture. `shown` is false on padding."""
    smooth = cv2.GaussianBlur(image, (0, 0), 1.5).astype(np.float32)
    red, green, blue = cv2.split(smooth)
    slope = np.hypot(*np.gradient(blue))
    sky_like = (blue > LEAST_BLUE) & (np.maximum(red, green) - blue < MOST_WARMTH) & (slope < STEEPEST_SLOPE)
    solid = cv2.morphologyEx((shown & ~sky_like).astype(np.uint8), cv2.MORPH_OPEN, np.ones((GAP_PX, 1)))
    rows = np.where(solid.any(axis=0), solid.argmax(axis=0), len(image)).astype(np.float32)
    return cv2.morphologyEx(rows[None], cv2.MORPH_OPEN, np.ones((1, NARROWEST_PX))).ravel()
