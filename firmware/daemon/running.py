"""The daemon: workers that share a store. A mode decides when to shoot, and what to show."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

from drivers.devices import Clock, Rig
from firmware.analysis.analyst import Analyst
from firmware.analysis.model import NoModelError
from firmware.daemon.backlog import Backlog
from firmware.daemon.capturing import Capture
from firmware.daemon.device import Device
from firmware.daemon.space import PatientWorkers
from firmware.daemon.state import Outlook, Publisher, State
from firmware.daemon.strain import is_strained, rest_s
from firmware.daemon.watchdog import Watchdog
from firmware.daemon.workers import Workers
from firmware.feedback import StoppedError
from firmware.settings import Settings
from firmware.settings_file import change
from store.database import BAD_PAGE
from store.errors import LookbackError

IDLE_S = 1.0  # how soon an idle daemon sees what another process has put in the store
WORTH_RESTING_S = 10.0  # the camera takes up to two seconds to wake
MODEL_RETRY_S = 5.0
LONGEST_SILENCE_S = 600.0  # of a long job, from one item to the next
LONGEST_CAMERA_FAULT_S = 900.0  # by then, a new process is the last thing left to try

Mode = Callable[["Daemon"], None]
Service = Callable[["Daemon", Event], None]  # a worker that runs beside the mode, until the event is set


class Daemon:
    def __init__(
        self, analyst: Analyst, rig: Rig, settings: Settings | None = None, settings_file: Path | None = None
    ) -> None:
        engine = analyst.engine
        self.analyst, self.store, self.stop = analyst, engine.store, engine.feedback.stop
        self.rig, self.settings = rig, settings or Settings()
        self._settings_file = settings_file
        self.mode, self.mode_ended = "", Event()  # set by firmware.daemon.modes
        self.outlook = Outlook()  # set by a mode that has a schedule
        self.attended_s = -math.inf  # until when a person is at the keys of an unattended mode
        self.workers = (
            PatientWorkers(self.stop, lambda: self.capture.note_full())
            if rig.clock.live
            else Workers(self.stop)
        )
        self.device = Device(engine.store.facts, rig, self.settings.site)
        self.capture = Capture(
            engine.store,
            self.device,
            self.workers,
            engine.feedback,
            analyst.offer,
            lambda: self.settings.capture.reserve_mb,
        )
        self._publisher = Publisher(engine.store.folder)
        self._jobs: dict[str, Callable[[], object]] = {}
        self._guarded: list[str] = []
        self._backlog = Backlog(engine.results)

    def change_settings(self, changes: dict[str, object]) -> None:
        if self._settings_file is None:
            raise LookbackError("this daemon has no settings file")
        self.settings = change(self._settings_file, changes)

    def run(self, mode: Mode, **services: Service) -> None:
        """Ends when the mode has and all frames are analysed, or soon after a stop."""
        shot_last, stored_last, watchdog = Event(), Event(), Watchdog()
        if self.rig.imu and self.rig.device_id and self.device.calibration["camera_from_imu"] is None:
            self.device.faults.begin(
                "calibration", "frames have no horizon until you run `lookback calibrate`"
            )
        self.device.start(self.workers, stored_last)
        self.workers.start(
            "store", lambda: self.capture.keep(shot_last, self.stop), stored_last, self.capture.news
        )
        self.workers.start("analysis", lambda: self._analyse(stored_last))
        for name, service in services.items():
            self.workers.start(name, partial(service, self, shot_last))
        self.workers.start("camera", lambda: mode(self), shot_last)
        if self.rig.clock.live:
            self.workers.start("state", lambda: self._keep_state(stored_last))
        with closing(self._publisher):
            self.workers.join(lambda: watchdog.report(self._hung(), self.device.faults.now()))

    def publish(self) -> None:
        settings, faults = self.settings, self.device.faults.now()
        self._publisher.publish(
            State(self.mode, settings.capture.reserve_mb, settings.site.time_zone, faults, self.outlook)
        )

    def after_analysis(self, part: str, job: Callable[[], object]) -> None:
        """Have it done, guarded, once the new frames are analysed. It replaces that part's waiting job."""
        self._jobs[part] = job
        self.capture.news.set()

    def at_work(self) -> set[str]:
        """The parts whose guarded work is under way, or waiting."""
        return {*self._jobs.copy(), *self._guarded}

    @contextmanager
    def guarded(self, part: str, folder: Path | None = None) -> Iterator[None]:
        """For a service's work. Whatever goes wrong is that part's fault, and never stops the camera."""
        faults = self.device.faults
        self._guarded.append(part)
        try:
            with self.workers.step(LONGEST_SILENCE_S):
                yield
        except StoppedError:
            raise
        except OSError as error:
            faults.begin(part, f"{folder or error.filename or self.store.folder}: {error.strerror or error}")
        except Exception as error:
            faults.begin(part, str(error) if isinstance(error, LookbackError) else repr(error))
        else:
            faults.end(part)
        finally:
            self._guarded.remove(part)

    def _keep_state(self, stored_last: Event) -> None:
        while not stored_last.wait(IDLE_S):
            if damage := self.store.facts.index.damage:
                raise damage  # the next start repairs it
            self.capture.has_room()
            self.publish()
        self.publish()

    def _hung(self) -> list[str]:
        dead_camera = self.device.faults.lasted_s("camera") > LONGEST_CAMERA_FAULT_S
        return self.workers.overdue() + ["camera"] * dead_camera

    def _analyse(self, stored_last: Event) -> None:
        feedback, news, faults = self.analyst.engine.feedback, self.capture.news, self.device.faults
        feedback.on_progress = self.workers.extend
        while not self.stop.is_set():
            news.clear()
            finished = stored_last.is_set()
            strained, start_s = is_strained(self.rig.system, faults), time.monotonic()
            if (frame_id := self._backlog.next()) is None and self._jobs:
                part = next(iter(self._jobs.copy()))
                with self.guarded(part):
                    self._jobs.pop(part)()
            elif frame_id := frame_id or (None if strained else self._old_frame(finished)):
                try:
                    with self.workers.step(LONGEST_SILENCE_S), feedback.one_file():
                        self.analyst.analyse(frame_id)
                    faults.end("model")
                    faults.end("analysis")
                except NoModelError as error:
                    if finished:
                        raise
                    faults.begin("model", f"frames are being stored, and will be analysed later: {error}")
                    stored_last.wait(MODEL_RETRY_S)
                    self._backlog.start_again()
                except (StoppedError, *BAD_PAGE):
                    raise
                except Exception as error:
                    if not self.rig.clock.live:
                        raise
                    faults.begin("analysis", f"frames are still being stored, but one failed: {error!r}")
            elif finished:
                return
            else:
                news.wait(IDLE_S)
                continue
            if strained:
                self.stop.wait(rest_s(time.monotonic() - start_s))

    def _old_frame(self, finished: bool) -> str | None:
        if not self.rig.clock.live:
            return self._backlog.next_old(stale_too=True) if finished else None
        on_battery = self.rig.system is not None and self.settings.power.on_battery
        return self._backlog.next_old(stale_too=not on_battery)


def on_schedule(times_s: Iterable[float], ended: Event | None = None) -> Mode:
    """The plainest mode: a photo at each monotonic time."""

    def shoot(daemon: Daemon) -> None:
        for due_s in times_s:
            if due_s - daemon.rig.clock.monotonic_s() > WORTH_RESTING_S:
                daemon.device.rest_camera()
            daemon.rig.clock.wait_until(due_s, ended or daemon.stop)
            if (ended or daemon.stop).is_set():
                return
            daemon.capture.take_surely()

    return shoot


def every(interval_s: float, clock: Clock) -> Iterator[float]:
    """A steady schedule from now on. Moments that were missed are not made up in a burst."""
    due_s = clock.monotonic_s()
    while True:
        yield due_s
        due_s = max(due_s + interval_s, clock.monotonic_s())
