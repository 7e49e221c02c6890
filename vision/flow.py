"""Follow the points of one grey photo into another. Pixel centres are on whole numbers, as in OpenCV."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision.arrays import Array, Image, size_of

LEAST_KEYPOINT_MATCHES = 15
ROUND_TRIP_PX = 2.0  # a point followed there and back must return this near its start
TRACK_ROUND_TRIP_PX = 0.5


@dataclass(frozen=True, eq=False)
class Flow:
    """Where the first photo's points are in the second."""

    second: Array  # the second photo at the first one's exposure
    landing: Array  # (height, width, 2), for every pixel
    sound: Array  # (height, width): lands in view, and the way back agrees
    starts: Array  # (n, 2): corners, which can be followed to a fraction of a pixel
    ends: Array  # (n, 2)


@dataclass(frozen=True, eq=False)
class Keypoints:
    points: Array  # (n, 2)
    looks: Array  # (n, 32): ORB descriptors


def pixel_grid(shape: tuple[int, ...]) -> Array:
    """The x and y (height, width, 2) of every pixel."""
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in shape[1::-1])))


def sample(image: Array, points: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """An image's values at a grid of points (rows, columns, 2); its edge carries on outward."""
    return cv2.remap(image, points[..., 0], points[..., 1], interpolation, borderMode=cv2.BORDER_REPLICATE)


def moved(homography: Array, points: Array) -> Array:
    rays = points @ homography[:, :2].T + homography[:, 2]
    flat: Array = rays[..., :2] / rays[..., 2:]
    return flat


def warped(image: Array, homography: Array, size: tuple[int, int], edge: int = cv2.BORDER_CONSTANT) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, homography, size, flags=flags, borderMode=edge)


def grey_at(image: Image, size: tuple[int, int]) -> Array:
    return cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


def length(vectors: Array) -> Array:
    """Of vectors (..., 2)."""
    lengths: Array = np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)
    return lengths


def follow(first: Array, second: Array) -> Flow | None:
    """None if the photos have too little in common."""
    second_from_first = overlay(keypoints(first), keypoints(second))
    if second_from_first is None:
        return None
    grid = pixel_grid(first.shape)
    in_second = cv2.perspectiveTransform(grid, second_from_first)
    overlaid, shared = sample(second, in_second), _in_view(in_second, first.shape)
    if not shared.any():
        return None
    tones = _tone_curve(overlaid[shared], first[shared])
    overlaid = tones[overlaid]
    forth, back = _dense(first, overlaid), _dense(overlaid, first)
    landing = cv2.perspectiveTransform(grid + forth, second_from_first)
    sound = length(forth + sample(back, grid + forth)) < ROUND_TRIP_PX
    sound &= _in_view(landing, first.shape) & _in_view(grid + forth, first.shape)

    starts = cv2.goodFeaturesToTrack(first, 400, 0.002, 12, mask=sound.astype(np.uint8), blockSize=5)
    if starts is None:
        return None
    ends, kept = _round_trip(first, overlaid, starts, starts + sample(forth, starts), levels=0)
    ends = cv2.perspectiveTransform(ends, second_from_first)
    return Flow(tones[second], landing, sound, starts[kept], ends[kept])


def follow_corners(
    first: Array, second: Array, corners: Array, second_from_first: Array
) -> tuple[Array, Array]:
    """A quick `follow` of a few corners (n, 1, 2): the starts and ends (m, 2) of those that were found."""
    overlaid = warped(second, second_from_first, size_of(first), cv2.BORDER_REPLICATE)
    ends, kept = _round_trip(first, overlaid, corners, corners, levels=2)
    ends = cv2.perspectiveTransform(ends, second_from_first)
    kept &= _in_view(ends, first.shape)
    return corners[kept], ends[kept]


def _round_trip(
    first: Array, second: Array, starts: Array, guesses: Array, levels: int
) -> tuple[Array, Array]:
    """Where corners end, and which of them can be followed back."""
    one, other = _detail(first), _detail(second)
    ends = _track(one, other, starts, guesses, levels)
    return ends, length(_track(other, one, ends, starts, levels) - starts) < TRACK_ROUND_TRIP_PX


def keypoints(photo: Array) -> Keypoints:
    orb = cv2.ORB.create(600, nlevels=2, edgeThreshold=16, fastThreshold=7)
    found, looks = orb.detectAndCompute(photo, None)
    return Keypoints(np.array([each.pt for each in found]), looks)


def overlay(first: Keypoints, second: Keypoints) -> Array | None:
    """The shift, spin and zoom (3, 3) that lay most of the scene on itself, leaving flow the parallax."""
    if min(len(first.points), len(second.points)) < LEAST_KEYPOINT_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(first.looks, second.looks, k=2)
    matches = [best for best, runner_up in nearest if best.distance < 0.8 * runner_up.distance]
    if len(matches) < LEAST_KEYPOINT_MATCHES:
        return None
    starts = first.points[[match.queryIdx for match in matches]]
    ends = second.points[[match.trainIdx for match in matches]]
    similarity, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=20)
    if similarity is None or agree.sum() < LEAST_KEYPOINT_MATCHES:
        return None
    return np.vstack([similarity, [0, 0, 1]])


def _tone_curve(have: Array, want: Array) -> Array:
    """The table of 256 grey levels that gives one set of pixels the brightness and contrast of another."""
    gain = (want.std() + 1) / (have.std() + 1)
    tones: Array = np.clip((np.arange(256) - have.mean()) * gain + want.mean() + 0.5, 0, 255).astype(np.uint8)
    return tones


def _detail(photo: Array) -> Array:
    """Less its local brightness, a change in which the tracker would take for motion."""
    return cv2.addWeighted(photo, 1, cv2.blur(photo, (15, 15)), -1, 128)


def _dense(first: Array, second: Array) -> Array:
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setPatchStride(4)
    search.setGradientDescentIterations(12)
    search.setVariationalRefinementIterations(3)
    return search.calc(first, second, np.empty(0, np.float32))


def _track(first: Array, second: Array, starts: Array, guesses: Array, levels: int) -> Array:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        starts,
        guesses.copy(),
        winSize=(11, 11),
        maxLevel=levels,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.where(found[..., None], ends, np.float32("nan"))


def _in_view(points: Array, shape: tuple[int, ...]) -> Array:
    return cv2.inRange(points, np.zeros(2), np.subtract(shape[1::-1], 1.0)) > 0
