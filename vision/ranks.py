"""Rank correlation of two equally long rows of numbers, ties allowed."""

import math

import numpy as np

from vision.arrays import Array


def spearman(first: Array, second: Array) -> float:
    """Spearman's rho, from -1 to 1; 0 if either row has no order."""
    return _cosine(_centred_ranks(first), _centred_ranks(second))


def kendall(first: Array, second: Array) -> float:
    """Kendall's tau-b, from -1 to 1; 0 if either row has no order. Costs the length squared."""
    return _cosine(_orders(first).ravel(), _orders(second).ravel())


def _centred_ranks(values: Array) -> Array:
    """How many values are smaller less how many are larger: the mid-rank, centred and doubled."""
    ordered = np.sort(values)
    centred: Array = ordered.searchsorted(values) + ordered.searchsorted(values, "right") - len(ordered)
    return centred.astype(float)


def _orders(values: Array) -> Array:
    larger = np.greater.outer(values, values)
    orders: Array = np.subtract(larger, larger.T, dtype=np.float32)
    return orders


def _cosine(first: Array, second: Array) -> float:
    lengths = math.sqrt(float(first @ first) * float(second @ second))
    return float(first @ second) / lengths if lengths else 0.0
