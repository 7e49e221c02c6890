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

AGREEMENT_PX = 2.0  # between the stereo match and the optical flow
LEAST_SINE = 0.15  # nearer the spot stepped toward, near and far things slide alike
MOST_SEARCH_PX = 192
LEAST_TEXTURE = 0.3  # grey levels a pixel, along the rows
LEAST_RESEMBLANCE = 0.3
_PATCH = np.ones((5, 5), np.uint8)


def distances(first: Array, lenses: tuple[Array, Array], step: Step, flow: Flow) -> Array:
    """Along the first lens's axis, in steps; NaN where unsure. `lenses` are the two camera matrices."""
    focal_px = float(lenses[0][0, 0])
    globe = _globe_axes(step.direction)
    to_photos = lenses[0] @ globe.T, lenses[1] @ step.first_from_second.T @ globe.T
    rays = _rays(pixel_grid(first.shape), to_photos[0])
    polar, meridian = _angles(rays)
    flow_polar, _ = _angles(_rays(flow.landing, to_photos[1]))
    low_px, high_px = np.percentile((flow_polar - polar)[flow.sound][::7] * focal_px, [0.2, 99.8])
    least_px = max(-4, math.floor(low_px) - 32)  # a plain background has no flow to go by
    search_px = int(np.clip(16 * math.ceil((high_px + 8 - least_px) / 16), 16, MOST_SEARCH_PX))

    # Columns run against the polar angle, so that the second photo's points lie to the left. The matcher
    # passes over a margin as wide as its search.
    start = float(polar.max()) + (search_px + max(least_px, 0)) / focal_px
    columns = start - np.arange((start - polar.min()) * focal_px + 6, dtype=np.float32) / focal_px
    span = float(np.ptp(meridian))
    rows = np.linspace(meridian.min(), meridian.max(), round(min(span * focal_px, 1.5 * max(first.shape))))
    left, right = (
        _redraw(photo, to_photo, columns, rows)
        for photo, to_photo in zip((first, flow.second), to_photos, strict=True)
    )
    on_globe = np.dstack([(start - polar) * focal_px, (meridian - meridian.min()) * ((len(rows) - 1) / span)])
    shift_px = sample(_match(left, right, least_px, search_px), on_globe, cv2.INTER_NEAREST)

    second_polar = polar + shift_px / focal_px
    sine = np.sin(second_polar)
    matched = np.dstack([np.cos(second_polar), sine * np.cos(meridian), sine * np.sin(meridian)])
    landing = _project(matched, to_photos[1])
    clear = (shift_px >= least_px) & (shift_px > -2)
    sound = clear & flow.sound & (length(landing - flow.landing) < AGREEMENT_PX)
    sound &= _resemblance(first, sample(flow.second, landing)) > LEAST_RESEMBLANCE
    # Both matchers spread a near thing a little over its background, and they fail right beside that.
    # So keep away from the failures, mere specks of disagreement aside.
    settled = cv2.morphologyEx(sound.astype(np.uint8), cv2.MORPH_CLOSE, _PATCH)
    sound &= cv2.erode(settled * clear, _PATCH) > 0
    texture = cv2.blur(abs(cv2.Sobel(left, cv2.CV_32F, 1, 0, scale=1 / 8)), (15, 15))
    sound &= (sample(texture, on_globe) > LEAST_TEXTURE) & (np.minimum(sine, np.sin(polar)) > LEAST_SINE)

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


def _resemblance(first: Array, second: Array) -> Array:
    """Of the patches around each pixel, brightness aside: 1 if they are the same, 0 if unrelated."""
    one, other = first.astype(np.float32), second.astype(np.float32)

    def variance(values: Array) -> Array:
        spread: Array = cv2.blur(values**2, _PATCH.shape) - cv2.blur(values, _PATCH.shape) ** 2
        return spread

    resemblance: Array = 1 - variance(one - other) / (variance(one) + variance(other) + 2)
    return resemblance


def _match(left: Array, right: Array, least_px: int, search_px: int) -> Array:
    """Each left pixel's shift in the right picture; below `least_px` where there is no clear match."""
    matcher = cv2.StereoSGBM.create(
        least_px,
        search_px,
        blockSize=3,
        P1=32,
        P2=160,
        disp12MaxDiff=1,
        preFilterCap=31,
        uniquenessRatio=10,
        speckleWindowSize=60,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    return matcher.compute(left, right).astype(np.float32) / 16
