"""Noise, outliers and a smooth curve, for values on whole days that are in order and not repeated."""

import numpy as np

from vision.arrays import Array

OUTLIER_DAYS = 9  # to each side
OUTLIER_NOISES = 4
HALF_WIDTHS_DAYS = (10, 13, 17, 22, 29, 38)


def noise_of(days: Array, values: Array) -> float:
    """A standard deviation, from how far each value lies off the line between its neighbours."""
    share = (days[2:] - days[1:-1]) / (days[2:] - days[:-2])
    off = values[1:-1] - share * values[:-2] - (1 - share) * values[2:]
    return deviation(off / np.sqrt(1 + share**2 + (1 - share) ** 2))


def deviation(residuals: Array) -> float:
    """The standard deviation about zero, by the median, so that outliers do not count."""
    return float(1.4826 * np.median(np.abs(residuals)))


def is_outlier(days: Array, values: Array, noise: float) -> Array:
    return np.asarray(np.abs(values - running_median(days, values, OUTLIER_DAYS)) > OUTLIER_NOISES * noise)


def running_median(days: Array, values: Array, half_width: int) -> Array:
    """Of as many values on one side as on the other, so a steady rise or fall is left as it is."""
    neighbours, apart = _windows(days, half_width)
    near = np.abs(apart) <= half_width
    return np.asarray(np.nanmedian(np.where(near & near[:, ::-1], values[neighbours], np.nan), axis=1))


def loess(days: Array, values: Array, noise: float) -> tuple[Array, Array]:
    """Local quadratic regression at the width with the least BIC, and its standard error."""
    fits = []
    for half_width in HALF_WIDTHS_DAYS:
        neighbours, apart = _windows(days, half_width)
        x = np.clip(apart / half_width, -1, 1)
        design = x[..., None] ** np.arange(3)
        weighted = (design * (1 - np.abs(x[..., None]) ** 3) ** 3).transpose(0, 2, 1)
        ridge = np.diag([0, 1e-6, 1e-6])  # for a day with fewer than two neighbours
        weights = np.linalg.solve(weighted @ design + ridge, weighted)[:, 0]
        smooth = (weights * values[neighbours]).sum(axis=1)
        cost = ((smooth - values) ** 2).sum() + np.log(len(days)) * noise**2 * weights[:, half_width].sum()
        fits.append((cost, smooth, noise * np.linalg.norm(weights, axis=1)))
    return min(fits, key=lambda fit: fit[0])[1:]


def _windows(days: Array, half_width: int) -> tuple[Array, Array]:
    """For each day, the indices around it, and how many days away each is: infinite beyond the ends."""
    wanted = np.arange(len(days))[:, None] + np.arange(-half_width, half_width + 1)
    neighbours = wanted.clip(0, len(days) - 1)
    return neighbours, np.where(wanted == neighbours, days[neighbours] - days[:, None], np.inf)
