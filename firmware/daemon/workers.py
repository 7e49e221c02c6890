"""Threads that stop together, and whether they are getting anywhere."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread, current_thread

from firmware.feedback import StoppedError

GRACE_S = 4.0  # from a stop to giving up on a thread. A driver can hang in the kernel
BUSY_GRACE_S = 8.0  # for one that is computing, and so only slow. systemd waits 10 s
BUSY_SHARE = 0.1  # of a core
LOOK_S = 0.25


class StuckError(Exception):
    """A worker outlived the stop. The process has to end without waiting for it."""


class Workers:
    def __init__(self, stop: Event) -> None:
        self._stop = stop
        self._threads: list[Thread] = []
        self._asked_s = 0.0
        self._failures: list[Exception] = []
        self._steps: dict[str, tuple[float, float]] = {}  # by thread: since when, and for how long at most

    def start(self, name: str, work: Callable[[], None], *ended: Event) -> None:
        """If it raises, all stop. Either way the events are then set."""

        def run() -> None:
            try:
                work()
            except StoppedError:
                pass
            except Exception as error:
                self._failures.append(error)
                self._stop.set()
            finally:
                for event in ended:
                    event.set()

        thread = Thread(target=run, name=name, daemon=True)
        thread.start()
        self._threads.append(thread)

    @contextmanager
    def step(self, limit_s: float) -> Iterator[None]:
        """A piece of the calling worker's work. One that takes longer counts as a hang."""
        name = current_thread().name
        self._steps[name] = time.monotonic(), limit_s
        try:
            yield
        finally:
            self._steps.pop(name, None)

    def extend(self) -> None:
        """The calling worker's step has got somewhere, so its time starts again."""
        if step := self._steps.get(name := current_thread().name):
            self._steps[name] = time.monotonic(), step[1]

    def ask_for_time(self) -> None:
        """Put off giving up after a stop, for work that would otherwise be lost."""
        self._asked_s = time.monotonic()

    def overdue(self) -> list[str]:
        now_s = time.monotonic()
        return [name for name, (since_s, limit_s) in self._steps.copy().items() if now_s > since_s + limit_s]

    def join(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Wait for all, and raise the first failure."""
        stopped_s, is_busy = math.inf, False
        while alive := [thread for thread in self._threads if thread.is_alive()]:
            now_s, cpu_s = time.monotonic(), time.process_time()
            if self._stop.is_set():
                stopped_s = min(stopped_s, now_s)
            if now_s > max(stopped_s, self._asked_s) + (BUSY_GRACE_S if is_busy else GRACE_S):
                stuck = [it for it in alive if it.name in self._steps] or alive
                raise StuckError(
                    "; ".join(
                        [*map(str, self._failures), *(f"the {it.name} worker is stuck" for it in stuck)]
                    )
                )
            meanwhile()
            alive[0].join(LOOK_S)
            is_busy = not alive[0].is_alive() or time.process_time() - cpu_s > BUSY_SHARE * LOOK_S
        if self._failures:
            raise self._failures[0]
