"""Which parts are failing. Each fault is told once, and so is its end."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from drivers.errors import DeviceError

log = logging.getLogger(__name__)


class Faults:
    def __init__(self) -> None:
        self._standing: dict[str, tuple[str, float]] = {}  # by part: the message, and since when

    @contextmanager
    def of(self, part: str) -> Iterator[None]:
        """A failing part ends this block alone."""
        try:
            yield
        except DeviceError as error:
            self.begin(part, str(error))
        else:
            self.end(part)

    def begin(self, part: str, message: str) -> None:
        before, since_s = self._standing.get(part, ("", time.monotonic()))
        self._standing[part] = message, since_s
        if message != before:
            log.warning("%s: %s", part, message)

    def end(self, part: str) -> None:
        if self._standing.pop(part, None):
            log.info("%s: working again", part)

    def now(self) -> dict[str, str]:
        return {part: message for part, (message, _) in self._standing.copy().items()}

    def lasted_s(self, part: str) -> float:
        return time.monotonic() - fault[1] if (fault := self._standing.get(part)) else 0.0
