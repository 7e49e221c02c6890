"""The homography of some matches, held to what a camera that turns would give.

Half a view may be sky, and a free homography goes pixels astray there. Points and homographies come and go
in shares of the picture. In between they are from its centre, in half widths.
"""

import numpy as np

from vision.arrays import Array
from vision.flow import length, moved

FITS_WITHIN, COUNTS_WITHIN = 10 / 3, 25 / 3  # times a match's error
# A lens is tan(hfov / 2) squared: 0 is a picture that slides, and 1 is 90 degrees.
USUAL_LENS, LENS_SPREAD = 0.36, 0.3
# A warp is what no turn explains: zoom, stretch, shear, and perspective across and down.
FIXED_WARPS = np.full(5, 0.00016)  # their spread for a fixed camera
FREE_WARPS = np.array([0.3, 0.005, 0.005, 0.01, 0.01])  # and for one that is carried back
WARP_PER_SLIDE = 0.001
REAL_WARPS = np.array([2.4, 8, 8, 8, 8])  # times its spread, past which one is believed; a refocus zooms
MIN_MATCHES_FOR_WARP = 60  # with fewer, swaying branches can pass for one
FIRST_SLACK = 20.0
MAX_ROUNDS, SETTLED = 8, 0.08  # times a match's error


def fitted(
    guess: Array,
    starts: Array,
    ends: Array,
    agree: Array,
    aspects: tuple[float, float],
    error: float,
    is_fixed: bool,
) -> tuple[Array, Array]:
    """Starting from a near guess and the matches that agree. Also which of all the matches it fits.

    `aspects` are each photo's width over its height, and `error` is a match's, as a share of the width.
    """
    first, second = (np.array([[2, 0, -1], [0, 2 / each, -1 / each], [0, 0, 1]]) for each in aspects)
    turn, slide = _nearest_turn(second @ guess @ np.linalg.inv(first), is_fixed)
    starts, ends = moved(first, starts), moved(np.linalg.inv(turn) @ second, ends)
    (x, y), (to_x, to_y) = starts.T, ends.T
    one, none = np.ones_like(x), np.zeros_like(x)
    terms = np.concatenate(
        [[one, none, -y, x, x, y, x * to_x, y * to_x], [none, one, x, y, -y, x, x * to_y, y * to_y]], axis=1
    )
    terms[:2] += USUAL_LENS * terms[6:]  # a slide comes of a turn
    flow, spreads = (ends - starts).T.ravel(), FIXED_WARPS if is_fixed else FREE_WARPS
    amounts, misfits = _solved(terms, flow, agree.astype(float), slide, 2 * error, spreads)
    right, down, roll, zoom, stretch, shear, pan, tilt = amounts
    correction = [
        [1 + zoom + stretch, shear - roll, right],
        [shear + roll, 1 + zoom - stretch, down],
        [-pan - USUAL_LENS * right, -tilt - USUAL_LENS * down, 1],
    ]
    whole = np.linalg.inv(second) @ turn @ correction @ first
    return whole / whole[2, 2], misfits < FITS_WITHIN


def _solved(
    terms: Array, flow: Array, weights: Array, slide: Array, error: float, spreads: Array
) -> tuple[Array, Array]:
    """Least squares, weighted anew each round: stray matches count for less, and a plain warp is let go."""
    x, y = slide
    by_lens = LENS_SPREAD * np.array([(x * x + y * y) * 3 / 4, (x * x - y * y) / 4, x * y / 2, x, y])
    of_lens, of_warp = np.outer(by_lens, by_lens), spreads**2 + WARP_PER_SLIDE**2 * (x * x + y * y)
    ridge, variances = np.diag([1e-6] * 8), of_warp * FIRST_SLACK
    amounts = np.full(8, np.inf)
    for _ in range(MAX_ROUNDS):
        firmness = np.linalg.inv(np.diag(variances) + of_lens)
        ridge[3:, 3:] = error**2 * firmness
        weighted = terms * np.concatenate([weights, weights])
        before, amounts = amounts, np.linalg.solve(weighted @ terms.T + ridge, weighted @ flow)
        misfits = length((amounts @ terms - flow).reshape(2, -1).T) / error
        if abs(amounts - before).max() < SETTLED * error:
            break
        weights = (misfits < COUNTS_WITHIN) / (1 + (2 * misfits / FITS_WITHIN) ** 2)
        warps = variances * (firmness @ amounts[3:])  # less what another lens would explain
        warps[1:] *= (misfits < FITS_WITHIN).sum() >= MIN_MATCHES_FOR_WARP
        variances = of_warp * (1 + (warps / (REAL_WARPS * spreads)) ** 4)
    return amounts, misfits


def _nearest_turn(homography: Array, is_fixed: bool) -> tuple[Array, Array]:
    """With the usual lens; and how far it slides the centre, before its roll and its zoom."""
    (a, b, x), (c, d, y), _ = homography / homography[2, 2]
    zoom = 1.0 if is_fixed else np.hypot(a + d, c - b) / 2
    cosine, sine = np.array([a + d, c - b]) / np.hypot(a + d, c - b)
    x, y, half = (cosine * x + sine * y) / zoom, (cosine * y - sine * x) / zoom, USUAL_LENS / 2
    swing = [
        [1 + half * y * y, -half * x * y, x],
        [-half * x * y, 1 + half * x * x, y],
        [-USUAL_LENS * x, -USUAL_LENS * y, 1],
    ]
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1 / zoom]]) @ swing, np.array([x, y])
