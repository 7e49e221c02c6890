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
    polar, meridian = _angles(pixel_grid(first.shape), to_photos[0])
    flow_polar, _ = _angles(flow.landing[flow.sound][::7, None], to_photos[1])
    flow_px = (flow_polar[:, 0] - polar[flow.sound][::7]) * focal_px
    shift_px, textured = _shifts((first, flow.second), to_photos, polar, meridian, focal_px, flow_px)

    second_polar = polar + np.nan_to_num(shift_px) / focal_px
    landing = _project(second_polar, meridian, to_photos[1])
    sine = np.sin(second_polar)
    sound = _confirmed(first, flow, landing, shift_px > -AGREEMENT_PX) & textured
    sound &= np.minimum(sine, np.sin(polar)) > LEAST_SINE

    # The law of sines. Noise can put a far point beyond infinity, so parallax eases toward zero.
    parallax = (shift_px + np.sqrt(shift_px**2 + 0.25)) / (2 * focal_px)
    off_axis = length(pixel_grid(first.shape) - lenses[0][:2, 2].astype(np.float32)) / focal_px
    return np.where(sound, sine / np.sin(parallax) / np.sqrt(1 + off_axis**2), np.float32("nan"))


def _shifts(
    photos: tuple[Array, Array],
    to_photos: tuple[Array, Array],
    polar: Array,
    meridian: Array,
    focal_px: float,
    flow_px: Array,
) -> tuple[Array, Array]:
    """Each pixel's slide along its meridian (NaN without a clear match), and whether it has texture."""
    low_px, high_px = np.percentile(flow_px, [0.2, 99.8])
    least_px = max(-4, math.floor(low_px) - 32)  # a plain background has no flow to go by
    search_px = int(np.clip(16 * math.ceil((high_px + 8 - least_px) / 16), 16, MOST_SEARCH_PX))

    # Columns run against the polar angle, so that the second photo's points lie to the left. The matcher
    # passes over a margin as wide as its search.
    start = float(polar.max()) + (search_px + max(least_px, 0)) / focal_px
    columns = start - np.arange((start - polar.min()) * focal_px + 6, dtype=np.float32) / focal_px
    top, span = float(meridian.min()), float(np.ptp(meridian))
    count = round(min(span * focal_px, max(polar.shape)))
    rows = np.linspace(top, top + span, count, dtype=np.float32)[:, None]
    left, right = (
        sample(photo, _project(columns, rows, to_photo))
        for photo, to_photo in zip(photos, to_photos, strict=True)
    )
    on_globe = np.dstack([(start - polar) * focal_px, (meridian - top) * ((count - 1) / span)])
    shift_px = sample(_match(left, right, least_px, search_px), on_globe, cv2.INTER_NEAREST)
    shift_px[shift_px < least_px] = np.nan
    return shift_px, sample(_texture(left), on_globe) > LEAST_TEXTURE


def _texture(picture: Array) -> Array:
    """The steepness along the row on each pixel's plainer side: an edge lends none to the sky beside it."""
    steepness = abs(cv2.Sobel(picture, cv2.CV_32F, 1, 0, scale=1 / 8))
    plainer: Array = np.minimum(*(cv2.blur(steepness, (11, 9), anchor=(end, 4)) for end in (0, 10)))
    return plainer


def _confirmed(first: Array, flow: Flow, landing: Array, clear: Array) -> Array:
    """Which clear stereo matches the optical flow and the photos' look bear out."""
    sound: Array = clear & flow.sound & (length(landing - flow.landing) < AGREEMENT_PX)
    sound &= _resemblance(first, sample(flow.second, landing)) > LEAST_RESEMBLANCE
    # Both matchers spread a near thing a little over its background, and they fail right beside that.
    # So keep away from the failures, mere specks of disagreement aside.
    settled = cv2.morphologyEx(sound.astype(np.uint8), cv2.MORPH_CLOSE, _PATCH)
    sound &= cv2.erode(settled * clear, _PATCH) > 0
    return sound


def _globe_axes(direction: Array) -> Array:
    """Rows: the step, the meridian nearest the middle of the view, and the third axis."""
    ahead = np.array([0.0, 0.0, 1.0]) if abs(direction[2]) < 0.999 else np.array([1.0, 0.0, 0.0])
    third = np.cross(direction, ahead)
    third /= np.linalg.norm(third)
    return np.array([direction, np.cross(third, direction), third])


def _angles(points: Array, to_photo: Array) -> tuple[Array, Array]:
    """The polar angle and the meridian of a photo's points (rows, columns, 2)."""
    rays = cv2.transform(points, np.linalg.inv(to_photo))
    return np.arctan2(length(rays[..., 1:]), rays[..., 0]), np.arctan2(rays[..., 2], rays[..., 1])


def _project(polar: Array, meridian: Array, to_photo: Array) -> Array:
    """The reverse of `_angles`."""
    cosine, sine, along, across = np.cos(polar), np.sin(polar), np.cos(meridian), np.sin(meridian)
    x, y, z = (a * cosine + sine * (b * along + c * across) for a, b, c in to_photo.tolist())
    z = np.maximum(z, 1e-3)
    return np.dstack([x / z, y / z])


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
