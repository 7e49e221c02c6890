"""The homography of some tracks, held to what a camera that turns would give. docs/methods/shifts.md

Half a view may be sky, and a free homography goes pixels astray there. Points and homographies come and go
in shares of the picture. In between they are from its centre, in half widths.
"""

import numpy as np

from vision.arrays import Array
from vision.flow import length, moved

PIXEL = 1 / 160  # at 320x240
TRACK_SPREAD, FITS_WITHIN, COUNTS_WITHIN = 0.12 * PIXEL, 0.4 * PIXEL, 1.0 * PIXEL
# A lens is tan(hfov / 2) squared: 0 is a picture that slides, and 1 is 90 degrees.
USUAL_LENS, LENS_SPREAD = 0.36, 0.3
# A warp is what no turn explains: zoom, stretch, shear, and perspective across and down.
WARP_SPREAD, WARP_PER_SLIDE = 0.025 * PIXEL, 0.001
REAL_WARPS = np.array([0.06, 0.2, 0.2, 0.2, 0.2]) * PIXEL  # past these it is believed; a refocus zooms
FIRST_SLACK = 20.0
MOST_ROUNDS, SETTLED = 8, 0.01 * PIXEL

_CENTRED = np.array([[2, 0, -1], [0, 1.5, -0.75], [0, 0, 1]])
_SHARES = np.linalg.inv(_CENTRED)


def fitted(guess: Array, starts: Array, ends: Array, agree: Array) -> tuple[Array, Array]:
    """Starting from a near guess and the tracks that agree. Also which of all the tracks it fits."""
    turn, slide = _nearest_turn(_CENTRED @ guess @ _SHARES)
    starts, ends = moved(_CENTRED, starts), moved(np.linalg.inv(turn) @ _CENTRED, ends)
    (x, y), (to_x, to_y) = starts.T, ends.T
    one, none = np.ones_like(x), np.zeros_like(x)
    terms = np.concatenate(
        [[one, none, -y, x, x, y, x * to_x, y * to_x], [none, one, x, y, -y, x, x * to_y, y * to_y]], axis=1
    )
    terms[:2] += USUAL_LENS * terms[6:]  # a slide comes of a turn
    amounts, misfits = _solved(terms, (ends - starts).T.ravel(), agree.astype(float), slide)
    right, down, roll, zoom, stretch, shear, pan, tilt = amounts
    correction = [
        [1 + zoom + stretch, shear - roll, right],
        [shear + roll, 1 + zoom - stretch, down],
        [-pan - USUAL_LENS * right, -tilt - USUAL_LENS * down, 1],
    ]
    whole = _SHARES @ turn @ correction @ _CENTRED
    return whole / whole[2, 2], misfits < FITS_WITHIN


def _solved(terms: Array, flow: Array, weights: Array, slide: Array) -> tuple[Array, Array]:
    """Least squares, weighted anew each round: stray tracks count for less, and a plain warp is let go."""
    x, y = slide
    by_lens = LENS_SPREAD * np.array([(x * x + y * y) * 3 / 4, (x * x - y * y) / 4, x * y / 2, x, y])
    of_lens, of_warp = np.outer(by_lens, by_lens), WARP_SPREAD**2 + WARP_PER_SLIDE**2 * (x * x + y * y)
    ridge, variances = np.diag([1e-6] * 8), np.full(5, of_warp * FIRST_SLACK)
    amounts = np.full(8, np.inf)
    for _ in range(MOST_ROUNDS):
        firmness = np.linalg.inv(np.diag(variances) + of_lens)
        ridge[3:, 3:] = TRACK_SPREAD**2 * firmness
        weighted = terms * np.concatenate([weights, weights])
        before, amounts = amounts, np.linalg.solve(weighted @ terms.T + ridge, weighted @ flow)
        misfits = length((amounts @ terms - flow).reshape(2, -1).T)
        if abs(amounts - before).max() < SETTLED:
            break
        weights = (misfits < COUNTS_WITHIN) / (1 + (2 * misfits / FITS_WITHIN) ** 2)
        warps = variances * (firmness @ amounts[3:])  # less what another lens would explain
        variances = of_warp * (1 + (warps / REAL_WARPS) ** 4)
    return amounts, misfits


def _nearest_turn(homography: Array) -> tuple[Array, Array]:
    """With the usual lens; and how far it slides the centre, before its roll."""
    (a, b, x), (c, d, y), _ = homography / homography[2, 2]
    cosine, sine = np.array([a + d, c - b]) / np.hypot(a + d, c - b)
    x, y, half = cosine * x + sine * y, cosine * y - sine * x, USUAL_LENS / 2
    swing = [
        [1 + half * y * y, -half * x * y, x],
        [-half * x * y, 1 + half * x * x, y],
        [-USUAL_LENS * x, -USUAL_LENS * y, 1],
    ]
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]) @ swing, np.array([x, y])
