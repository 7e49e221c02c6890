"""What a model makes of points in a photo, each judged alone."""

from typing import NamedTuple

import numpy as np

from vision.arrays import Array, Bundle
from vision.labels import kernel
from vision.labels.features import colours, describe, elevations_deg
from vision.sight import Sight


class Scored(NamedTuple):
    points: Array
    colours: Array
    features: Array
    scores: Array  # (taught classes, points): about 1 for the right class and 0 for the others
    distance: Array  # to the nearest prototype: half its square, in kernel widths
    oddness: Array  # how much more than usual lies outside the axes along which the examples vary


def score(model: Bundle, sight: Sight, points: Array) -> Scored:
    colour = colours(sight.levelled, points)
    features = describe(sight, points, colour)
    centred = features - model["mean"]
    projected = centred @ model["axes"]
    remainder = (np.vecdot(centred, centred) / kernel.WIDTH**2 - np.vecdot(projected, projected)) / 2
    likeness = kernel.log_likeness(model["prototypes"], projected)
    distance = remainder - likeness.max(axis=0)
    np.exp(likeness, out=likeness)
    if sight.levelled.pose.up is None:
        scores = model["weights_without_horizon"] @ likeness + model["bias_without_horizon"][:, None]
    else:
        code = kernel.elevation_code(elevations_deg(sight.levelled, points))
        scores = model["weights"] @ likeness + model["elevation_weights"] @ code.T + model["bias"][:, None]
    oddness = remainder - model["usual_remainder"]
    return Scored(points, colour, features, scores, distance, oddness)
