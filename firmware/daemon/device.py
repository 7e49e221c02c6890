"""A rig at work: its sensors running, with the calibration, time and position that go with a photo."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime, timedelta
from threading import Event

from drivers.devices import Exposure, Fix, Pixels, Rig
from drivers.errors import DeviceError
from firmware.daemon.faults import Faults
from firmware.daemon.tracking import Tracker
from firmware.daemon.workers import Workers
from firmware.frames.shots import pose_under
from firmware.frames.timekeeping import NETWORK, SYSTEM, mended, note_time, read_clock
from firmware.settings import Site
from store.checksum import digest
from store.fact import Draft
from store.facts import Facts
from store.records import CALIBRATION, DEVICE, MEND, Attitude, Calibrated, Calibration, Moment, Mounting, Shot
from vision.geometry import Pose

POSE_WAIT_S = 0.25  # several drains of the IMU's FIFO; after that a frame has no pose
TURNING_SPAN_S = 0.25
OLDEST_FIX_S = 3.0
KEPT_FIXES = 120  # a slow card can hold a photo up
GPS_RETRY_S = 5.0
LONGEST_READ_S = 30.0


class Device:
    def __init__(self, facts: Facts, rig: Rig, site: Site) -> None:
        self._facts, self._site = facts, site
        self.rig, self.faults = rig, Faults()
        # A restart within one boot starts the gyro's frame afresh, so its epochs must be new too.
        first_epoch = int(1000 * rig.clock.monotonic_s()) if rig.clock.live else 0
        self.tracker = Tracker(rig.imu, self.faults, first_epoch)
        self._step: Callable[[float], AbstractContextManager[object]] = nullcontext
        self._fixes: deque[Fix] = deque(maxlen=KEPT_FIXES)
        self._gps_offset_s: float | None = None  # UTC less monotonic time
        self._load_calibration()

    def start(self, workers: Workers, done: Event) -> None:
        self._step = workers.step
        workers.start("imu", lambda: self.tracker.run(workers, done))
        workers.start("gps", lambda: self._locate(workers, done))

    def calibrate(self, found: Calibrated) -> None:
        """Add to what is known of this device. Frames taken with no known mounting get this one."""
        whole = self.calibrated | found
        whole["offsets"] = self.calibrated.get("offsets", {}) | found.get("offsets", {})
        whole["matrices"] = self.calibrated.get("matrices", {}) | found.get("matrices", {})
        drafts = [Draft(DEVICE, self.rig.device_id, whole)]
        if "camera_from_imu" in found:
            drafts += [
                Draft(MEND, fact.key, self._mounting(whole))
                for fact in self._facts.all(CALIBRATION)
                if fact.value.get("device") == self.rig.device_id
                and fact.value["camera_from_imu"] is None
                and not self._facts.get(MEND, fact.key)
            ]
        self._facts.commit(drafts)
        self._load_calibration()

    def moment(self, monotonic_s: float | None = None) -> Moment:
        """That moment, or now, by the best clock that there is."""
        clock = self.rig.clock
        at_s = clock.monotonic_s() if monotonic_s is None else monotonic_s
        if (offset_s := self._gps_offset_s) is not None:
            return Moment(boot=clock.boot_id, monotonic_s=at_s, utc_s=at_s + offset_s, trusted=True)
        moment = read_clock(clock, at_s)
        if not clock.live:
            return moment
        if moment["trusted"]:
            note_time(self._facts, moment, NETWORK if clock.is_synchronised() else SYSTEM)
        return mended(self._facts, moment)

    def fix(self, monotonic_s: float | None = None) -> Fix | None:
        """Where the device is, if the GPS has said so lately."""
        at_s = self.rig.clock.monotonic_s() if monotonic_s is None else monotonic_s
        fix = min(self._fixes.copy(), key=lambda fix: abs(at_s - fix.monotonic_s), default=None)
        return fix if fix and abs(at_s - fix.monotonic_s) <= OLDEST_FIX_S else None

    def glimpse(self) -> tuple[Pixels, Pose]:
        """A small frame that is not stored. Raises DeviceError."""
        with self._step(LONGEST_READ_S):
            at_s, image = self.rig.camera.glimpse()
        return image, self.pose_at(at_s)

    def rest_camera(self) -> None:
        with suppress(DeviceError):  # its next use tells of the fault
            self.rig.camera.rest()

    def turning_deg_per_s(self) -> float:
        """How fast the device has just been turning; 0 if that cannot be told."""
        return self.tracker.turning_deg_per_s(TURNING_SPAN_S)

    def pose_at(self, monotonic_s: float) -> Pose:
        return pose_under(self.calibration, self._attitude_at(monotonic_s))

    def shot_of(self, exposure: Exposure, photo: str) -> Shot:
        """What was measured with a photo. The facts that it refers to are committed here."""
        draft, moment = self._calibration_draft, self.moment(exposure.monotonic_s)
        shot = Shot(photo=photo, source=exposure.source, moment=moment, calibration=draft.key)
        if not self._facts.get(CALIBRATION, draft.key):
            self._facts.commit([draft])
        if attitude := self._attitude_at(exposure.monotonic_s):
            shot["attitude"] = attitude
        if (zone := self._site.zone) and (
            offset := datetime.fromtimestamp(moment["utc_s"], zone).utcoffset()
        ):
            shot["utc_offset_h"] = offset / timedelta(hours=1)
        if exposure.position:
            shot["position"] = list(exposure.position)
        elif fix := self.fix(exposure.monotonic_s):
            shot["position"] = [fix.latitude, fix.longitude]
            if fix.accuracy_m is not None:
                shot["accuracy_m"] = fix.accuracy_m
        return shot

    def _attitude_at(self, monotonic_s: float) -> Attitude | None:
        at_s = monotonic_s + self.calibrated.get("time_offset_s", 0.0)
        return self.tracker.attitude_at(at_s, POSE_WAIT_S if self.rig.clock.live else None)

    def _mounting(self, calibrated: Calibrated) -> Mounting:
        given = self.rig.camera_from_imu
        return Mounting(
            hfov_deg=calibrated.get("hfov_deg", self.rig.hfov_deg),
            camera_from_imu=calibrated.get("camera_from_imu") if given is None else given.tolist(),
        )

    def _load_calibration(self) -> None:
        fact = self._facts.get(DEVICE, self.rig.device_id) if self.rig.device_id else None
        self.calibrated: Calibrated = fact.value if fact else {}
        mounting = self._mounting(self.calibrated)
        calibration = Calibration(hfov_deg=mounting["hfov_deg"], camera_from_imu=mounting["camera_from_imu"])
        if self.rig.device_id:
            calibration["device"] = self.rig.device_id
            self.tracker.recalibrate(self.calibrated)
        if position := self._site.position:
            calibration["site"] = list(position)
        if self._site.declination_deg is not None:
            calibration["declination_deg"] = self._site.declination_deg
        self.calibration = calibration
        self._calibration_draft = Draft(CALIBRATION, digest(calibration), calibration)
        if calibration["camera_from_imu"] is not None:
            self.faults.end("calibration")

    def _locate(self, workers: Workers, done: Event) -> None:
        while self.rig.gps and not done.is_set():
            fix = None
            with workers.step(LONGEST_READ_S), self.faults.of("GPS"):
                fix = self.rig.gps.read()
            if "GPS" in self.faults.now():
                done.wait(GPS_RETRY_S)
            if fix:
                self._fixes.append(fix)
            if fix and fix.utc_s is not None:
                self._gps_offset_s = fix.utc_s - fix.monotonic_s
                known = Moment(
                    boot=self.rig.clock.boot_id, monotonic_s=fix.monotonic_s, utc_s=fix.utc_s, trusted=True
                )
                note_time(self._facts, known, "gps")


@contextmanager
def running(facts: Facts, rig: Rig, site: Site, stop: Event) -> Iterator[Device]:
    """The device with no daemon round it, for a command. A sensor's worker that dies sets `stop`."""
    device, done = Device(facts, rig, site), Event()
    workers = Workers(stop)
    device.start(workers, done)
    try:
        yield device
    finally:
        done.set()
        workers.join()
