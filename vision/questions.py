"""Choose the spots whose class would teach the most: doubtful, and like much else that is doubtful."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vision.arrays import Array, Image, Mask, values_at
from vision.labels import kernel
from vision.labels.labelling import Evidence

CANDIDATES = 32  # of each photo, the spots that may be asked about
WITNESSES = 64  # and those that stand for all of it
SHARPNESS = 5.0  # turns votes into odds
STRANGENESS_SCALE = 0.1  # in units of margin
STRANGENESS_WEIGHT = 0.3  # at 1, most questions went to oddities that the teacher has no class for
REACH = 0.15  # of an answer: a squared distance between features, against the mean of the photos in hand
OWN_PHOTO_WEIGHT = 0.1  # a spot is always like its surroundings, which says little of other photos
NEIGHBOURHOOD = 0.04  # of the photo's side
CLEARANCE = 0.06  # of the photo's width, from what is annotated or skipped, and between questions
BORDER = 0.04  # of the photo: a ring there would be cut off
CLEARANCE_GRID_PX = 160
DARKEST = 20  # of 255: nobody can say what a darker spot shows
LEAST_CONTRAST = 2.0  # a photo whose pixels vary less is blank


class Survey(NamedTuple):
    """The little that choosing needs to know of one photo."""

    points: Array  # (candidates, 2): x and y as shares of the photo's size
    ranked: Array  # (candidates, taught classes): class numbers, likeliest first
    known: Array
    promise: Array
    features: Array
    witness_doubts: Array
    witness_features: Array
    aspect: float  # height over width


class Choice(NamedTuple):
    survey: int
    x: float
    y: float
    ranked: list[int]
    known: bool  # False if the spot is like nothing taught, so that the guesses are poor
    worth: float  # the doubt that an answer bears on, in photos' areas


def survey(evidence: Evidence, image: Image, closed: Mask | None = None) -> Survey:
    """`closed` is not 0 where nothing may be asked. It covers the photo, at any size."""
    points, features = evidence.points, evidence.features
    odds = kernel.softmax(SHARPNESS * evidence.votes)
    strangeness = 0.5 - 0.5 * np.tanh(evidence.margin / STRANGENESS_SCALE)
    doubt = (1 - odds.max(axis=0) + STRANGENESS_WEIGHT * strangeness) * _visible(image, points)
    aspect = image.shape[0] / image.shape[1]
    is_open = np.ones(len(points), bool) if closed is None else _clear_of(closed, points, aspect)
    doubt *= is_open

    # An edge between two sure regions is doubtful too, but a dab there would teach some of each.
    spots = (points * (1, aspect) / (NEIGHBOURHOOD * aspect**0.5)).astype(np.float32)
    near = kernel.softmax(kernel.log_likeness(spots, spots))
    lengths = np.vecdot(features, features)
    unevenness = np.maximum(lengths + lengths @ near - 2 * np.vecdot(features, near.T @ features), 0)
    promise = np.minimum(doubt, doubt @ near) * np.exp(-unevenness / (unevenness.mean() + 1e-6))
    promise[(abs(points - 0.5) > 0.5 - BORDER).any(axis=1)] = 0
    best = np.argsort(-promise, kind="stable")[:CANDIDATES]
    best = best[promise[best] > 0]
    witnesses = np.random.default_rng(0).permutation(len(points))[:WITNESSES]
    return Survey(
        points[best],
        evidence.taught[np.argsort(-evidence.votes[:, best].T, kind="stable")],
        evidence.margin[best] > 0,
        promise[best],
        features[best],
        doubt[witnesses] / len(witnesses),
        features[witnesses],
        aspect,
    )


def choose(surveys: Sequence[Survey], count: int) -> list[Choice]:
    """Up to `count` questions, best first. Each supposes the earlier ones answered, so they differ."""
    owners = [(i, row) for i, each in enumerate(surveys) for row in range(len(each.points))]
    if not owners:
        return []
    photo = np.array([i for i, _ in owners])
    spots = np.vstack([each.points * (1, each.aspect) for each in surveys])
    features = np.vstack([each.features for each in surveys])
    promise = np.concatenate([each.promise for each in surveys])
    witnesses, doubts = _witnesses(surveys)
    scale = _scale(witnesses)
    bearing = _likeness(features, witnesses, scale)
    witness_photo = np.repeat(np.arange(len(surveys)), [len(each.witness_doubts) for each in surveys])
    weighed = np.where(photo[:, None] == witness_photo, OWN_PHOTO_WEIGHT * bearing, bearing)
    chosen: list[Choice] = []
    while len(chosen) < count and promise.any():
        worth = weighed @ doubts
        best = int(np.argmax(promise * (worth + 1e-9)))
        i, row = owners[best]
        x, y = surveys[i].points[row].tolist()
        ranked, known = surveys[i].ranked[row].tolist(), bool(surveys[i].known[row])
        chosen.append(Choice(i, x, y, ranked, known, float(worth[best])))
        doubts *= 1 - bearing[best]
        promise *= 1 - np.sqrt(_likeness(features, features[[best]], scale)[:, 0])
        promise[(photo == i) & (np.hypot(*(spots - spots[best]).T) < CLEARANCE)] = 0
    return chosen


def choose_photos(surveys: Sequence[Survey], count: int) -> list[int]:
    """Up to `count` photos to annotate in full, best first. Each supposes the earlier ones done."""
    if not surveys:
        return []
    witnesses, doubts = _witnesses(surveys)
    scale = _scale(witnesses)
    bearing = np.zeros((len(surveys), len(doubts)), np.float32)
    for row, each in zip(bearing, surveys, strict=True):
        unsettled = each.witness_features[each.witness_doubts > 0]
        row[:] = _likeness(unsettled, witnesses, scale).max(axis=0, initial=0)
    chosen: list[int] = []
    while len(chosen) < count and (worth := bearing @ doubts).any():
        chosen.append(int(worth.argmax()))
        doubts *= 1 - bearing[chosen[-1]]
        bearing[chosen[-1]] = 0
    return chosen


def _witnesses(surveys: Sequence[Survey]) -> tuple[Array, Array]:
    doubts = np.concatenate([each.witness_doubts for each in surveys]).astype(np.float32)
    return np.vstack([each.witness_features for each in surveys]), doubts


def _scale(features: Array) -> float:
    return float(np.sqrt(REACH * features.var(axis=0).sum())) + 1e-3


def _likeness(these: Array, those: Array, scale: float) -> Array:
    likeness: Array = np.exp(kernel.log_likeness(these / scale, those / scale).clip(-30, 0))
    return likeness


def _visible(image: Image, points: Array) -> Array:
    small = cv2.resize(image, (40, 30), interpolation=cv2.INTER_AREA)
    has_contrast = small.std(axis=(0, 1)).max() > LEAST_CONTRAST
    return np.asarray((values_at(small, points).max(axis=1) > DARKEST) & has_contrast)


def _clear_of(closed: Mask, points: Array, aspect: float) -> Array:
    size = CLEARANCE_GRID_PX, max(1, round(CLEARANCE_GRID_PX * aspect))
    free = cv2.resize((closed > 0).astype(np.float32), size, interpolation=cv2.INTER_AREA) == 0
    distance_px = cv2.distanceTransform(free.astype(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(values_at(distance_px, points) > CLEARANCE * CLEARANCE_GRID_PX)
