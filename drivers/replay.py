"""A recording played back as devices."""

from collections.abc import Callable, Iterator

import numpy as np

from drivers.devices import Clock, Exposure, Floats, Glimpse, ImuBatch
from drivers.errors import DeviceError

LONGEST_BATCH_S = 1.0  # well within the history that the daemon keeps


class ReplayedImu:
    """Gives the samples up to the clock's time, and the next, so that a pose can be interpolated."""

    def __init__(self, chunks: Iterator[Floats], clock: Clock) -> None:
        self._chunks, self._clock = chunks, clock
        self._waiting: Floats | None = np.empty((0, 10))
        self._until_s = -np.inf

    def read(self) -> ImuBatch:
        if self._until_s >= self._clock.monotonic_s():
            self._clock.wait_for_change(self._until_s, 0.05)
        now_s = self._clock.monotonic_s()
        while self._waiting is not None and not len(self._waiting):
            self._waiting = next(self._chunks, None)
        if self._waiting is None:
            self._until_s = np.inf
        if self._waiting is None or self._until_s >= now_s:
            return ImuBatch(np.empty((0, 10)), self._until_s)
        times = self._waiting[:, 0]
        count = np.searchsorted(times, min(now_s, times[0] + LONGEST_BATCH_S)) + 1
        samples, self._waiting = self._waiting[:count], self._waiting[count:]
        self._until_s = samples[-1, 0]
        return ImuBatch(samples, self._until_s)


class ReplayedCamera:
    """Shows whichever recorded frame was cued last."""

    def __init__(self, load: Callable[[str], bytes]) -> None:
        self._load = load
        self._cued: tuple[float, str, tuple[float, float] | None] = 0.0, "", None

    def cue(self, t_s: float, file: str, position: tuple[float, float] | None = None) -> None:
        self._cued = t_s, file, position

    def capture(self, moving: bool = False) -> Exposure:
        t_s, file, position = self._cued
        return Exposure(t_s, self._load(file), file, position=position)

    def glimpse(self) -> Glimpse:
        raise DeviceError("a recording has only the frames that were taken")

    def rest(self) -> None:
        pass
