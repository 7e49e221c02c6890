"""The daemon: workers that share a store. A mode decides when to shoot, and what to show."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

from drivers.devices import Clock, Rig
from firmware.analysis.analyst import Analyst
from firmware.daemon.analysing import Analysis
from firmware.daemon.capturing import Capture
from firmware.daemon.device import Device
from firmware.daemon.space import PatientWorkers
from firmware.daemon.state import Outlook, Publisher, State
from firmware.daemon.watchdog import Watchdog
from firmware.daemon.workers import Workers
from firmware.feedback import StoppedError
from firmware.settings import Settings
from firmware.settings_file import change
from store.errors import LookbackError

STATE_S = 1.0  # between looks at the card's room and at the index
WORTH_RESTING_S = 10.0  # the camera takes up to two seconds to wake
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
        self._guarded: list[str] = []
        self._analysis = Analysis(self)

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
        self.workers.start("analysis", lambda: self._analysis.run(stored_last))
        for name, service in services.items():
            self.workers.start(name, partial(service, self, shot_last))
        self.workers.start("camera", lambda: mode(self), shot_last)
        if self.rig.clock.live:
            self.workers.start("state", lambda: self._keep_state(stored_last))
        with closing(self._publisher):
            self.workers.join(lambda: watchdog.report(self._hung(), self.device.faults.now()))

    def publish(self) -> None:
        self._publisher.publish(self._state)

    def after_analysis(self, part: str, job: Callable[[], object]) -> None:
        """Have it done, guarded, once the new frames are analysed. It replaces that part's waiting job."""
        self._analysis.jobs[part] = job
        self.capture.news.set()

    def at_work(self) -> set[str]:
        """The parts whose guarded work is under way, or waiting."""
        return {*self._analysis.jobs.copy(), *self._guarded}

    @contextmanager
    def guarded(
        self, part: str, folder: Path | None = None, unless: tuple[type[Exception], ...] = ()
    ) -> Iterator[None]:
        """Whatever goes wrong, `unless` of those kinds, is that part's fault and never stops the camera."""
        faults = self.device.faults
        self._guarded.append(part)
        try:
            with self.workers.step(LONGEST_SILENCE_S):
                yield
        except StoppedError:
            raise
        except unless:
            raise
        except OSError as error:
            faults.begin(part, f"{folder or error.filename or self.store.folder}: {error.strerror or error}")
        except Exception as error:
            faults.begin(part, str(error) if isinstance(error, LookbackError) else repr(error))
        else:
            faults.end(part)
        finally:
            self._guarded.remove(part)

    def _state(self) -> State:
        settings, faults = self.settings, self.device.faults.now()
        return State(self.mode, settings.capture.reserve_mb, settings.site.time_zone, faults, self.outlook)

    def _keep_state(self, stored_last: Event) -> None:
        while not stored_last.wait(STATE_S):
            if damage := self.store.facts.index.damage:
                raise damage  # the next start repairs it
            self.capture.has_room()
            self.publish()
        self.publish()

    def _hung(self) -> list[str]:
        dead_camera = self.device.faults.lasted_s("camera") > LONGEST_CAMERA_FAULT_S
        return self.workers.overdue() + ["camera"] * dead_camera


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
