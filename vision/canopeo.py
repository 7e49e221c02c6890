"""Green canopy cover by Canopeo's three tests (Patrignani and Ochsner 2015, doi:10.2134/agronj15.0150)."""

import numpy as np

from vision.arrays import Image

RULE = "R/G < 0.95 and B/G < 0.95 and 2G-R-B > 20; specks are not removed"
STRIP_ROWS = 128  # a whole photo in 16 bits would not fit beside the daemon


def green_cover(image: Image) -> float:
    """The share of pixels that pass. Whole numbers keep the limits exact, and need no division by G."""
    count = 0
    for top in range(0, len(image), STRIP_ROWS):
        red, green, blue = np.moveaxis(image[top : top + STRIP_ROWS].astype(np.int16), -1, 0)
        count += int(
            np.count_nonzero((20 * np.maximum(red, blue) < 19 * green) & (2 * green - red - blue > 20))
        )
    return float(count / image[..., 0].size)
