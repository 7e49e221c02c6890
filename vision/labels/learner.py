"""Fit kernel regression over a few prototypes to a set of lessons."""

from collections.abc import Sequence

import numpy as np

from vision.arrays import Array, Bundle
from vision.labels import kernel
from vision.labels.lesson import Lesson
from vision.labels.sample import Sample, draw

DIMENSIONS = 96
PROTOTYPES = 512
RIDGE = 0.3
LOGISTIC_STEPS = 3
STEP_SIZE = 8.0
MOST_RARITY_BOOST = 0.15  # small, so that one dab cannot take over a class taught at length
HALF_TRUST_EXAMPLES = 2000
PALETTE_STEP = 0.08
RAREST_COLOUR = 0.03  # against the class's commonest


def learn(lessons: Sequence[Lesson], class_count: int, memo: Bundle | None = None) -> Bundle:
    """The model. It depends on the set of lessons, not on their order."""
    sample = draw(lessons, {} if memo is None else memo)
    model: Bundle = {"class_count": np.array([class_count]), "taught": np.zeros(0, np.uint8)}
    if sample is not None:
        model["taught"] = np.unique(sample.classes)
        model |= _palette(sample, model["taught"])
        sample, found = _projected(sample)  # the wide features go before the regression needs the room
        found |= _fit(sample, model["taught"])
        model |= {name: array.astype(np.float32) for name, array in found.items()}
    return {name: np.ascontiguousarray(array) for name, array in model.items()}


def _palette(sample: Sample, taught: Array) -> Bundle:
    """Each class's colours. The rarest are left out: they are mostly a neighbour's, picked up at an edge."""
    palettes = []
    for each in taught:
        steps = np.rint(sample.features[sample.classes == each, -3:] / PALETTE_STEP).astype(int)
        _, firsts, counts = np.unique(steps @ (1, 100, 10_000), return_index=True, return_counts=True)
        palettes.append(steps[firsts[counts >= RAREST_COLOUR * counts.max()]] * PALETTE_STEP)
    return {
        "palette": np.vstack(palettes).astype(np.float32),
        "palette_ends": np.cumsum([len(palette) for palette in palettes]),
    }


def _projected(sample: Sample) -> tuple[Sample, Bundle]:
    """On its main axes, and the way there. It centres the sample's features in place, to save memory."""
    mean = sample.features.mean(axis=0)
    centred = np.subtract(sample.features, mean, out=sample.features)
    spread, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    axes = axes[:, -DIMENSIONS:] / kernel.WIDTH
    remainder = spread[:-DIMENSIONS].sum(keepdims=True) / kernel.WIDTH**2 / 2
    return sample._replace(features=centred @ axes), {
        "mean": mean,
        "axes": axes,
        "usual_remainder": remainder,
    }


def _fit(sample: Sample, taught: Array) -> Bundle:
    """The regression, on a projected sample."""
    points = sample.features
    prototypes = points[:PROTOTYPES]
    count = len(prototypes)

    design = np.empty((len(points), count + len(kernel.BANDS_DEG)), np.float32)
    np.exp(kernel.log_likeness(points, prototypes, out=design[:, :count]), out=design[:, :count])
    design[:, count:] = kernel.elevation_code(sample.elevations_deg)
    # A lesson with no horizon gets the usual code, which says nothing.
    posed = ~np.isnan(sample.elevations_deg)
    design[~posed, count:] = design[posed, count:].mean(axis=0) if posed.any() else 0
    penalty = np.eye(design.shape[1])
    penalty[:count, :count] = design[:count, :count]
    usual = sample.weights @ design / len(design)
    design -= usual

    truth = (sample.classes == taught[:, None]).astype(np.float32)
    weights, level, inverse, confidence = _regress(design, truth, sample.weights, RIDGE * penalty)
    # The best fit to the same targets without elevation, from the inverse of a block matrix.
    without = weights - weights[:, count:] @ np.linalg.solve(inverse[count:, count:], inverse[count:])
    # A class with few examples covers little of its own variety, and would lose every close call.
    rarity = 1 - len(taught) * (truth @ sample.weights) / len(design)
    level += MOST_RARITY_BOOST * np.maximum(rarity, 0) ** 2
    return {
        "prototypes": prototypes,
        "weights": weights[:, :count],
        "elevation_weights": weights[:, count:],
        "bias": level - weights @ usual,
        "weights_without_horizon": without[:, :count],
        "bias_without_horizon": level - without @ usual,
        "usual_confidence": np.array([confidence]),
        "trust_in_axes": np.array([len(points) / (len(points) + HALF_TRUST_EXAMPLES)]),
    }


def _regress(
    design: Array, truth: Array, weights: Array, penalty: Array
) -> tuple[Array, Array, Array, float]:
    """Ridge regression, then a few steps toward logistic regression that reuse its inverse.

    `design` is centred, and is overwritten. Returns each class's weights and level, the inverse, and an
    example's mean best score.
    """
    root = np.sqrt(weights)
    design *= root[:, None]
    gram = design.T @ design
    # Keeps the matrix positive in spite of twin prototypes and single-precision sums.
    jitter = 1e-4 + 2e-5 * gram.diagonal().max()
    inverse = np.linalg.inv(gram + penalty + jitter * np.eye(len(gram)))

    def solve(targets: Array) -> tuple[Array, Array]:
        level = targets @ weights / len(weights)
        return ((targets - level[:, None]) * root @ design @ inverse).astype(np.float32), level

    fit, level = solve(truth)
    for _ in range(LOGISTIC_STEPS):
        scores = fit @ design.T / root + level[:, None]
        shares = kernel.softmax(kernel.SHARPNESS * scores)
        # An example that the rest flatly contradict is likely a slip of the brush, and pulls less.
        errors = (truth - shares) * np.sqrt((truth * shares).sum(axis=0))
        fit, level = solve(scores + errors * (STEP_SIZE / kernel.SHARPNESS))
    return fit, level, inverse, float(scores.max(axis=0).mean())
