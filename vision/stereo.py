"""Distance at every pixel of a pair whose motion is known.

Both photos are redrawn on a globe whose axis is the step, a meridian to a row. A still point then keeps
its row whichever way the camera stepped, even forward, so a stereo matcher applies.
"""

import math

import cv2
import numpy as np

from vision.arrays import Array
from vision.flow import Flow, length, pixel_grid, sample
from vision.step import Step

AGREEMENT_PX = 1.5  # between the stereo match and the optical flow
LEAST_SINE = 0.15  # nearer the spot stepped toward, near and far things slide alike
MOST_SEARCH_PX = 160
LEAST_TEXTURE = 1.0  # grey levels a pixel, along the rows


def distances(first: Array, second: Array, lenses: tuple[Array, Array], step: Step, flow: Flow) -> Array:
    """Along the first lens's axis, in steps; NaN where unsure. `lenses` are the two camera matrices."""
    focal_px = float(lenses[0][0, 0])
    globe = _globe_axes(step.direction)
    to_photos = lenses[0] @ globe.T, lenses[1] @ step.first_from_second.T @ globe.T
    rays = _rays(pixel_grid(first.shape), to_photos[0])
    polar, meridian = _angles(rays)
    flow_polar, _ = _angles(_rays(flow.landing, to_photos[1]))
    low_px, high_px = np.percentile((flow_polar - polar)[flow.sound][::7] * focal_px, [0.2, 99.8])
    least_px = max(-4, math.floor(low_px) - 4)
    search_px = int(np.clip(16 * math.ceil((high_px + 8 - least_px) / 16), 16, MOST_SEARCH_PX))

    # Columns run against the polar angle, so that the second photo's points lie to the left. The matcher
    # passes over a margin as wide as its search.
    start = float(polar.max()) + (search_px + max(least_px, 0)) / focal_px
    columns = start - np.arange((start - polar.min()) * focal_px + 6, dtype=np.float32) / focal_px
    span = float(np.ptp(meridian))
    rows = np.linspace(meridian.min(), meridian.max(), round(min(span * focal_px, 1.5 * max(first.shape))))
    left, right = (
        _redraw(photo, to_photo, columns, rows)
        for photo, to_photo in zip((first, second), to_photos, strict=True)
    )
    on_globe = np.dstack([(start - polar) * focal_px, (meridian - meridian.min()) * ((len(rows) - 1) / span)])
    shift_px = sample(_match(left, right, least_px, search_px), on_globe, cv2.INTER_NEAREST)

    second_polar = polar + shift_px / focal_px
    sine = np.sin(second_polar)
    matched = np.dstack([np.cos(second_polar), sine * np.cos(meridian), sine * np.sin(meridian)])
    landing = _project(matched, to_photos[1])
    sound = (length(landing - flow.landing) < AGREEMENT_PX) & flow.sound
    sound &= (shift_px >= least_px) & (shift_px > -2) & (np.minimum(sine, np.sin(polar)) > LEAST_SINE)
    texture = cv2.blur(abs(cv2.Sobel(left, cv2.CV_32F, 1, 0, scale=1 / 8)), (15, 15))
    sound &= sample(texture, on_globe) > LEAST_TEXTURE

    # The law of sines. Noise can put a far point beyond infinity, so parallax eases toward zero.
    parallax = (shift_px + np.sqrt(shift_px**2 + 0.25)) / (2 * focal_px)
    distance = sine / np.sin(parallax) / np.sqrt(cv2.transform(rays**2, np.ones((1, 3))))
    return np.where(sound, distance, np.float32("nan"))


def _globe_axes(direction: Array) -> Array:
    """Rows: the step, the meridian nearest the middle of the view, and the third axis."""
    ahead = np.array([0.0, 0.0, 1.0]) if abs(direction[2]) < 0.999 else np.array([1.0, 0.0, 0.0])
    third = np.cross(direction, ahead)
    third /= np.linalg.norm(third)
    return np.array([direction, np.cross(third, direction), third])


def _rays(points: Array, to_photo: Array) -> Array:
    """Through pixels (rows, columns, 2), in the globe's axes, each reaching 1 along the lens's axis."""
    return cv2.transform(points, np.linalg.inv(to_photo))


def _angles(rays: Array) -> tuple[Array, Array]:
    return np.arctan2(length(rays[..., 1:]), rays[..., 0]), np.arctan2(rays[..., 2], rays[..., 1])


def _project(rays: Array, to_photo: Array) -> Array:
    x, y, z = cv2.split(cv2.transform(rays, to_photo))
    z = np.maximum(z, 1e-3)
    return np.dstack([x / z, y / z])


def _redraw(photo: Array, to_photo: Array, polar: Array, meridian: Array) -> Array:
    sine, meridian = np.sin(polar), meridian.astype(np.float32)[:, None]
    parts = np.broadcast_arrays(np.cos(polar), sine * np.cos(meridian), sine * np.sin(meridian))
    return sample(photo, _project(np.dstack(parts), to_photo))


def _match(left: Array, right: Array, least_px: int, search_px: int) -> Array:
    """Each left pixel's shift in the right picture; below `least_px` where there is no clear match."""
    matcher = cv2.StereoSGBM.create(
        least_px,
        search_px,
        blockSize=3,
        P1=72,
        P2=400,
        disp12MaxDiff=1,
        preFilterCap=31,
        uniquenessRatio=10,
        speckleWindowSize=60,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    return matcher.compute(left, right).astype(np.float32) / 16
