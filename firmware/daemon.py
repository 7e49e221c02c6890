"""The daemon: four workers that share a store, and how they start and stop."""

from collections.abc import Callable, Iterable, Iterator
from threading import Event, Thread

from drivers.devices import Clock, Rig
from firmware.analysis import Analyst
from firmware.backlog import Backlog
from firmware.capturing import Capture
from firmware.feedback import StoppedError
from firmware.model import NoModelError
from firmware.tracking import Tracker

IDLE_S = 1.0  # how soon an idle daemon sees what another process has put in the store
MODEL_RETRY_S = 5.0


class Daemon:
    def __init__(self, analyst: Analyst, rig: Rig) -> None:
        engine = analyst.engine
        self._analyst, self._stop = analyst, engine.feedback.stop
        self._live = rig.clock.live
        self._tracker = Tracker(rig.imu)
        self._backlog = Backlog(engine.results)
        self._failures: list[Exception] = []
        self.capture = Capture(engine.store, rig, self._tracker, engine.feedback)

    def run(self, schedule: Iterable[float]) -> None:
        """Take a frame at each monotonic time. Ends when all are analysed, or soon after a stop."""
        shot_last, stored_last = Event(), Event()
        workers = [
            self._start("imu", lambda: self._tracker.run(stored_last)),
            self._start("camera", lambda: self.capture.shoot(schedule, self._stop), shot_last),
            self._start(
                "store", lambda: self.capture.keep(shot_last, self._stop), stored_last, self.capture.news
            ),
            self._start("analysis", lambda: self._analyse(stored_last)),
        ]
        for worker in workers:
            worker.join()
        if self._failures:
            raise self._failures[0]

    def _start(self, name: str, work: Callable[[], None], *ended: Event) -> Thread:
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

        thread = Thread(target=run, name=name)
        thread.start()
        return thread

    def _analyse(self, stored_last: Event) -> None:
        analyst, feedback, news = self._analyst, self._analyst.engine.feedback, self.capture.news
        missing = None
        while not self._stop.is_set():
            news.clear()
            finished = stored_last.is_set()
            if frame_id := self._backlog.next(old_too=self._live or finished):
                try:
                    with feedback.one_file():
                        analyst.analyse(frame_id)
                except NoModelError as error:
                    if finished:
                        raise
                    if str(error) != missing:
                        feedback.warn(f"frames are being stored, and will be analysed later: {error}")
                    missing = str(error)
                    stored_last.wait(MODEL_RETRY_S)
                    self._backlog.start_again()
            elif finished:
                return
            else:
                news.wait(IDLE_S)


def every(interval_s: float, clock: Clock) -> Iterator[float]:
    """A steady schedule from now on. Moments that were missed are not made up in a burst."""
    due_s = clock.monotonic_s()
    while True:
        due_s = max(due_s + interval_s, clock.monotonic_s())
        yield due_s
