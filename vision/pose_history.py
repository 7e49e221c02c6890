"""The last seconds of attitude, so that each frame gets the pose at its own time."""

import math
from bisect import bisect_left
from collections import deque
from itertools import takewhile
from operator import itemgetter

import numpy as np

from vision.arrays import Array
from vision.attitude import (
    EPOCH,
    GYRO_ONLY,
    HAS_HEADING,
    SETTLED,
    TIME,
    WORLD_FROM_IMU,
    Attitude,
    AttitudeFilter,
)
from vision.quaternion import Quaternion, slerp

REACH_S = 0.02  # how far before the oldest sample, or after the newest, that sample still stands
MOST_RATE_HZ = 1000  # a faster sensor shortens the span instead of taking more memory


class PoseHistory:
    """Not safe to share between threads without a lock."""

    def __init__(self, span_s: float = 30.0, first_epoch: float = 0) -> None:
        self._span_s = span_s
        self._filter = AttitudeFilter()
        self._first_epoch = first_epoch
        self._states: deque[list[float]] = deque(maxlen=2 + round(span_s * MOST_RATE_HZ))

    def restart(self) -> None:
        """Forget all, as when the samples change their meaning. Epochs go on counting."""
        self._first_epoch = self._states[-1][EPOCH] + 1 if self._states else self._first_epoch
        self._filter = AttitudeFilter()
        self._states.clear()

    def add(self, samples: Array) -> None:
        """Run the filter over samples (n, 10), as in `AttitudeFilter.update`."""
        states = self._states
        for state in self._filter.update(samples).tolist():
            t_s = state[TIME]
            if math.isnan(t_s):  # no usable sample yet
                continue
            state[EPOCH] += self._first_epoch
            while states and states[-1][TIME] >= t_s:  # a repeated state, or the clock went back
                states.pop()
            states.append(state)
        while states and states[0][TIME] < states[-1][TIME] - self._span_s:
            states.popleft()

    def turning_deg_per_s(self, span_s: float) -> float:
        """The mean rate of turn over the newest samples, to and fro alike."""
        recent = list(
            takewhile(lambda state: state[TIME] >= self._states[-1][TIME] - span_s, reversed(self._states))
        )
        if len(recent) < 2:
            return 0.0
        turns = np.array(recent)[:, GYRO_ONLY]
        cosines = np.minimum(abs(np.vecdot(turns[1:], turns[:-1])), 1)
        return math.degrees(2 * np.arccos(cosines).sum()) / (recent[0][TIME] - recent[-1][TIME])

    def at(self, t_s: float) -> Attitude | None:
        """The attitude at a time; None in a gap or outside the span."""
        states = self._states
        if not states or not states[0][TIME] - REACH_S <= t_s <= states[-1][TIME] + REACH_S:
            return None
        index = min(bisect_left(states, t_s, key=itemgetter(TIME)), len(states) - 1)
        after = states[index]
        if index == 0 or after[TIME] <= t_s:
            return _between(after, after, 0.0)
        before = states[index - 1]
        if before[EPOCH] != after[EPOCH]:
            return None
        return _between(before, after, (t_s - before[TIME]) / (after[TIME] - before[TIME]))


def _between(before: list[float], after: list[float], share: float) -> Attitude:
    def rotation(columns: slice) -> Quaternion:
        a, b, c, d = before[columns]
        w, x, y, z = after[columns]
        return slerp((a, b, c, d), (w, x, y, z), share)

    return Attitude(
        rotation(WORLD_FROM_IMU),
        rotation(GYRO_ONLY),
        bool(before[HAS_HEADING] and after[HAS_HEADING]),
        bool(before[SETTLED] and after[SETTLED]),
        int(after[EPOCH]),
    )
