"""Stands in for the `time` module where a driver and its fake need not really wait."""


class FakeTimer:
    def __init__(self) -> None:
        self._now_s = 1000.0

    def monotonic(self) -> float:
        return self._now_s

    def sleep(self, duration_s: float) -> None:
        if duration_s < 0:
            raise ValueError("sleep length must be non-negative")
        self._now_s += max(duration_s, 1e-6)
