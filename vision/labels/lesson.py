"""What is kept of one lesson."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vision.arrays import UNKNOWN, Bundle, Image, Mask
from vision.geometry import Pose
from vision.labels.cells import describe
from vision.network import Network
from vision.sight import look


@dataclass(frozen=True)
class Lesson:
    key: str  # a hash of its content
    classes: Sequence[int]  # the learner's number for each of the lesson's own, or UNKNOWN
    load: Callable[[], Bundle]  # what `study` returned


def study(network: Network, image: Image, pose: Pose, mask: Mask) -> Bundle:
    sight = look(network, image, pose)
    points = sight.levelled.in_photo(sight.levelled.cell_centres()).reshape(-1, 2)
    x, y = (np.clip(points, 0, 0.9999) * mask.shape[::-1]).astype(int).T
    kept = (mask[y, x] != UNKNOWN) & (abs(points - 0.5) <= 0.5).all(axis=1)
    return {"features": describe(sight)[kept].astype(np.float16), "classes": mask[y, x][kept]}
