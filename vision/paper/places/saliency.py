"""What stands out in a picture, after Itti, Koch and Niebur (PAMI 1998), and the regions round it."""

from collections.abc import Iterable

import cv2
import numpy as np

from vision.arrays import Array, Image

# Levels of a pyramid that halves at each step.
CENTRES, SURROUND_STEPS, MAP_LEVEL = (2, 3, 4), (3, 4), 3
DIRECTIONS = 4
LEAST_PEAK = 0.1  # of a map's highest
LEAST_CONTRAST = 1e-3  # of full scale; less is rounding error, which must not be stretched
SALIENT_SHARE = 0.5  # of what may hold landmarks, before the regions are tidied
TIDY_PX, MARGIN_PX = 9, 17


def saliency(image: Image) -> Array:
    """The mean conspicuity in intensity, colour and orientation, for each pixel."""
    levels: list[Array] = [image.astype(np.float32) / 255]
    for _ in range(max(CENTRES) + max(SURROUND_STEPS)):
        levels.append(cv2.pyrDown(levels[-1]))
    size = levels[MAP_LEVEL].shape[1::-1]
    used = dict(list(enumerate(levels))[min(CENTRES) :])
    intensity = {level: each.mean(axis=2) for level, each in used.items()}
    opponents = {level: _opponents(each) for level, each in used.items()}
    colours = [{level: pair[which] for level, pair in opponents.items()} for which in (0, 1)]
    orientations = [
        {level: _edges(each, np.pi * turn / DIRECTIONS) for level, each in intensity.items()}
        for turn in range(DIRECTIONS)
    ]
    conspicuities = (
        _contrast(intensity, size),
        _total(_contrast(pyramid, size) for pyramid in colours),
        _total(_promoted(_contrast(pyramid, size)) for pyramid in orientations),
    )
    return cv2.resize(_total(map(_promoted, conspicuities)) / len(conspicuities), image.shape[1::-1])


def regions(salience: Array, allowed: Array) -> Array:
    """The more salient part of `allowed`, with holes closed, specks dropped and a margin added."""
    if not allowed.any():
        return allowed
    chosen: Array = allowed & (salience >= np.quantile(salience[allowed], 1 - SALIENT_SHARE))
    steps = (cv2.MORPH_CLOSE, TIDY_PX), (cv2.MORPH_OPEN, TIDY_PX), (cv2.MORPH_DILATE, MARGIN_PX)
    for operation, side_px in steps:
        chosen = cv2.morphologyEx(chosen.astype(np.uint8), operation, np.ones((side_px, side_px)))
    within: Array = allowed & (chosen > 0)
    return within


def _opponents(picture: Array) -> tuple[Array, Array]:
    """Red against green and blue against yellow, apart from brightness. Hue means nothing in the dark."""
    brightness = picture.mean(axis=2)
    lit = brightness > brightness.max() / 10
    r, g, b = (np.divide(each, brightness, np.zeros_like(each), where=lit) for each in cv2.split(picture))
    red, green, blue, yellow = np.maximum(
        [r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, (r + g) / 2 - abs(r - g) / 2 - b], 0
    )
    return red - green, blue - yellow


def _edges(picture: Array, direction_rad: float) -> Array:
    gabor = cv2.getGaborKernel((9, 9), 2, direction_rad, 5, 1, np.pi / 2, cv2.CV_32F)
    return np.abs(cv2.filter2D(picture, -1, gabor / abs(gabor).sum()))


def _contrast(pyramid: dict[int, Array], size: tuple[int, ...]) -> Array:
    """Centre against surround at six pairs of scales, summed."""
    differences = (
        cv2.absdiff(pyramid[centre], cv2.resize(pyramid[centre + step], pyramid[centre].shape[::-1]))
        for centre in CENTRES
        for step in SURROUND_STEPS
    )
    return _total(cv2.resize(_promoted(each), size) for each in differences)


def _promoted(feature_map: Array) -> Array:
    """Itti's N: a map with one strong peak counts for much, and one with many like peaks for little."""
    if (span := np.ptp(feature_map)) < LEAST_CONTRAST:
        return np.zeros_like(feature_map)
    scaled: Array = (feature_map - feature_map.min()) / span
    peaks = scaled[(scaled == cv2.dilate(scaled, np.ones((3, 3)))) & (scaled > LEAST_PEAK)]
    others = float(peaks.sum() - 1) / max(1, len(peaks) - 1)
    return scaled * (1 - others) ** 2


def _total(maps: Iterable[Array]) -> Array:
    total: Array = np.sum(list(maps), axis=0)
    return total
