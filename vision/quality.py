"""What makes a frame unfit for summaries, as far as it can tell alone. docs/methods/shifts.md"""

import math

import cv2
import numpy as np

from vision.arrays import Array, Image

DARK, BLURRED, FOGGED, COVERED = "dark", "blurred", "fogged", "covered"
MARKED_BAD = "marked bad"  # by a person

SIZE = 160, 120  # small enough that the sensor's noise does not pass for detail
# In grey levels.
DARK_LEVEL = 35  # of all but a twentieth, which may be lamps
FOG_LEVEL = 90  # of the darkest things
FOG_RANGE = 0.22  # from those to the brightest, as a share of the brightest
FOG_TINT = 0.12  # as a share too; a blue sky or sand has more
PLAIN_STEP, PLAIN_STRIDE = 2.5, 6.0  # RMS differences between pixels 1 and 4 apart
LEAST_SHARPNESS = 0.34  # the one over the other: 0.5 across a sharp edge, 0.25 on a smooth slope


def flags_of(image: Image) -> list[str]:
    """At most one: the cause that explains the rest."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (2 * SIZE[0], 2 * SIZE[1]))
    grey = cv2.resize(grey, SIZE, interpolation=cv2.INTER_AREA)
    grey = grey[8:-8]  # less any printed date, which is sharp and black in all weathers
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum()
    darkest, bright = np.searchsorted(counts, [0.002 * grey.size, 0.95 * grey.size]).tolist()
    if bright < DARK_LEVEL:
        return [DARK]
    if darkest > max(FOG_LEVEL, (1 - FOG_RANGE) * bright):
        colour = cv2.mean(image)[:3]
        if max(colour) - min(colour) < FOG_TINT * max(colour):
            return [FOGGED]
    steps, strides = _differences(grey, 1), _differences(grey, 4)
    if max(steps) < PLAIN_STEP and max(strides) < PLAIN_STRIDE:
        return [COVERED]
    # Shake blurs one way only. A way with hardly any edges, as along a sea horizon, says nothing.
    ways = zip(steps, strides, strict=True)
    is_soft = any(stride > PLAIN_STRIDE and step < LEAST_SHARPNESS * stride for step, stride in ways)
    return [BLURRED] if is_soft else []


def _differences(grey: Array, apart: int) -> list[float]:
    pairs = (grey[apart:], grey[:-apart]), (grey[:, apart:], grey[:, :-apart])
    return [cv2.norm(one, other) / math.sqrt(one.size) for one, other in pairs]
