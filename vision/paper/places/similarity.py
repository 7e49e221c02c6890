"""How alike two scene matrices are."""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.arrays import Array, Bundle
from vision.paper.places.scene import CHANNELS
from vision.paper.places.settings import Measure, Settings
from vision.ranks import kendall, spearman

RATIO = 0.8  # Lowe's: of the distance to the nearest over that to the next
LEAST_MATCHES = 8  # fewer fall in order by luck, and any 7 fit a fundamental matrix
EPIPOLAR_PX = 2.0


def match(query: Bundle, view: Bundle) -> Array:
    """Indices (m, 2) into the query's features and the view's. Each channel is matched with its own."""
    found = [np.zeros((0, 2), np.intp)]
    for channel in range(CHANNELS):
        here, there = (np.flatnonzero(each["channels"] == channel) for each in (query, view))
        if len(here) and len(there) > 1:
            distances, nearest = cv2.batchDistance(
                query["descriptors"][here].astype(np.float32),
                view["descriptors"][there].astype(np.float32),
                cv2.CV_32F,
                normType=cv2.NORM_L2,
                K=2,
            )
            clear = np.flatnonzero(distances[:, 0] < RATIO * distances[:, 1])
            clear = clear[distances[clear, 0].argsort()]
            # A stored feature keeps only its closest match: a crowd on one would count as much agreement.
            taken, first = np.unique(nearest[clear, 0].astype(np.intp), return_index=True)
            found.append(np.column_stack([here[clear[first]], there[taken]]))
    return np.concatenate(found)


def score(query: Bundle, view: Bundle, matches: Array, settings: Settings) -> float:
    """The paper's G (equation 3) or a baseline's measure, from 0 to 1."""
    if len(matches) < LEAST_MATCHES:
        return 0.0
    share = len(matches) / len(query["points"])
    if settings.measure is Measure.SHARE:
        return share
    here, there = positions(query)[matches[:, 0]], positions(view)[matches[:, 1]]
    if settings.measure is Measure.EPIPOLAR:
        fundamental, fits = cv2.findFundamentalMat(here[:, :2], there[:, :2], cv2.FM_RANSAC, EPIPOLAR_PX)
        return 0.0 if fundamental is None else share * float(fits.mean())
    return share * max(0.0, float(correlations(here, there, settings.weights).mean()))


def positions(scene: Bundle) -> Array:
    """Each feature's x, y and depth."""
    return np.column_stack([scene["upright"], scene["depth"]])


def correlations(here: Array, there: Array, weights: Sequence[float]) -> Array:
    """Spearman's and Kendall's 3D coefficients (equation 1) of matched positions (m, 3).

    An axis on which too few are known, as depth is in a single photo, gives its weight to the others.
    """
    total, weight_used = np.zeros(2), 0.0
    for first, second, weight in zip(here.T, there.T, weights, strict=True):
        known = np.isfinite(first) & np.isfinite(second)
        if weight and known.sum() >= LEAST_MATCHES:
            total += [weight * each(first[known], second[known]) for each in (spearman, kendall)]
            weight_used += weight
    return total / weight_used if weight_used else total
