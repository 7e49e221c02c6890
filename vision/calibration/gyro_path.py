"""The turn that the gyro measured between any two moments."""

import numpy as np

from vision.arrays import Array
from vision.quaternion import IDENTITY, multiply, normalised, turn_by

LONGEST_GAP_S = 0.05  # between samples; after a longer one the turn is unknown


class GyroPath:
    """Grows with every sample, so it is for a bounded time."""

    def __init__(self) -> None:
        self._rows = np.empty((0, 6))  # time, gaps so far, quaternion
        self._last: list[float] | None = None
        self._gaps, self._attitude = 0, IDENTITY

    def add(self, samples: Array) -> None:
        """Rows that start with the time and the rate, less its offset."""
        rows = []
        for now in samples[:, :4].tolist():
            if self._last:
                (t_s, x, y, z), (before_s, a, b, c) = now, self._last
                if t_s <= before_s:
                    continue
                self._gaps += t_s - before_s > LONGEST_GAP_S
                turn = turn_by((x + a, y + b, z + c), (t_s - before_s) / 2)
                self._attitude = normalised(multiply(self._attitude, turn))
            self._last = now
            rows.append((now[0], self._gaps, *self._attitude))
        self._rows = np.asfortranarray(np.vstack([self._rows, np.reshape(rows, (-1, 6))]))

    def covers(self, starts_s: Array, ends_s: Array) -> Array:
        if not len(self._rows):
            return np.zeros(len(starts_s), bool)
        before, after = np.interp([starts_s, ends_s], self._rows[:, 0], self._rows[:, 1], np.nan, np.nan)
        whole: Array = before == after
        return whole

    def turns(self, starts_s: Array, ends_s: Array) -> Array:
        """Rotation vectors (..., 3) that take the IMU's axes at the ends into those at the starts."""
        (a, w), (b, x), (c, y), (d, z) = (
            np.interp([starts_s, ends_s], self._rows[:, 0], column) for column in self._rows.T[2:]
        )
        w, x, y, z = multiply((a, -b, -c, -d), (w, x, y, z))
        sine = np.sqrt(x * x + y * y + z * z) + 1e-12
        turns: Array = np.stack([x, y, z], axis=-1) * (2 * np.arctan2(sine, w) / sine)[..., None]
        return turns


def turned(vectors: Array, turns: Array) -> Array:
    """Each vector (..., 3) turned by its rotation vector."""
    angles = np.linalg.norm(turns, axis=-1, keepdims=True) + 1e-12
    across = np.cross(turns, vectors) / angles
    result: Array = (
        vectors + np.sin(angles) * across + (1 - np.cos(angles)) / angles * np.cross(turns, across)
    )
    return result
