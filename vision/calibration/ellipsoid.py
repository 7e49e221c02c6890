"""The offset and gains that put the readings of a constant field on a sphere."""

import itertools
from dataclasses import dataclass

import numpy as np

from vision.arrays import Array
from vision.geometry import directions_of

# 26 directions, all round.
WAYS = directions_of(np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if any(way)]))
SYMMETRIC = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])  # indexes six numbers into a matrix


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    offset: Array
    matrix: Array  # symmetric, so it turns nothing; matrix @ (reading - offset) has length 1
    misses: Array  # of each reading, as a share of the field
    doubt_deg: float  # the standard error of a corrected reading, in the worst direction


def centre_of(readings: Array) -> Array:
    """Of the nearest sphere."""
    mean = readings.mean(axis=0)
    terms = np.column_stack([2 * (readings - mean), np.ones(len(readings))])
    centre: Array = mean + np.linalg.lstsq(terms, ((readings - mean) ** 2).sum(axis=1))[0][:3]
    return centre


def fit_ellipsoid(readings: Array, centre: Array, radius: float, noise: float, skew: float) -> Ellipsoid:
    """Starts from a sphere. `noise` is a reading's error, and `skew` the likely gain across axes: shares."""
    points, start = (readings - centre) / radius, np.array([0, 0, 0, 1, 1, 1, 0, 0, 0.0])
    prior, found = np.diag(np.repeat([1.0, 1.0, skew**-2], 3)), start.copy()
    for slack in (16, 8, 4, 2, 1, 1, 1, 1):
        shifted, matrix = points - found[:3], found[3:][SYMMETRIC]
        lengths = np.linalg.norm(shifted @ matrix, axis=1) + 1e-12
        ways = shifted @ matrix / lengths[:, None]
        slopes = np.einsum("ni,nik->nk", ways, _slopes(shifted, matrix))
        weighted = slopes.T / (noise**2 + ((lengths - 1) / (3 * slack)) ** 2)
        covariance = np.linalg.inv(weighted @ slopes + prior)
        found -= covariance @ (weighted @ (lengths - 1) + prior @ (found - start))
    matrix = found[3:][SYMMETRIC]
    probes = _slopes(WAYS, matrix)
    doubt = np.sqrt(np.einsum("nik,kl,nil->n", probes, covariance, probes).max())
    misses = np.linalg.norm((points - found[:3]) @ matrix, axis=1) - 1
    return Ellipsoid(centre + radius * found[:3], matrix / radius, misses, float(np.degrees(doubt)))


def _slopes(shifted: Array, matrix: Array) -> Array:
    """Of corrected readings (n, 3, 9), by the offset and the matrix's six numbers."""
    by_matrix = np.einsum("ijk,nj->nik", np.eye(6)[SYMMETRIC], shifted)
    return np.concatenate([np.broadcast_to(-matrix, (len(shifted), 3, 3)), by_matrix], axis=2)
