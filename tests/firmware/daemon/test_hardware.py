"""The real drivers under the real daemon and commands, on fake parts that fail."""

import errno
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from threading import Thread

import pytest

from drivers.fakes.board import POSITION, STANCE, Fakes
from drivers.simulated.devices import MOUNTING
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon import device as device_module
from firmware.daemon import recording, rigging
from firmware.daemon import running as daemon_module
from firmware.daemon.running import Daemon, every, on_schedule
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.shots import pose_of
from firmware.frames.timekeeping import mended, note_time
from firmware.settings import Settings
from store.records import FRAME, Moment
from store.store import Store
from tests.checking import find_damage
from tests.waiting import until


@contextmanager
def running(folder, fakes):
    with Store(folder) as store, rigging.rig_of(fakes.board, Settings()) as rig:
        daemon = Daemon(Analyst(Engine(store, "default", Feedback(), default_model_folder(), False)), rig)
        thread = Thread(target=daemon.run, args=[on_schedule(every(0.3, rig.clock))])
        thread.start()
        try:
            yield daemon
        finally:
            daemon.stop.set()
            thread.join()
        assert store.facts.count(FRAME) == daemon.capture.stored
        assert not list(find_damage(store))


def next_shot(daemon):
    before = daemon.capture.stored
    until(lambda: daemon.capture.stored > before + 1)
    return daemon.store.facts.index.fact(daemon.capture.latest).value


def test_parts_that_fail_are_named_and_taken_up_again(tmp_path):
    fakes = Fakes()
    with running(tmp_path, fakes) as daemon:
        faults = daemon.device.faults.now
        until(lambda: {"attitude", "position"} <= set(next_shot(daemon)))
        fakes.bus.fails_with, fakes.gpsd.running = errno.EREMOTEIO, False
        until(lambda: {"IMU", "GPS"} <= set(faults()))
        until(lambda: not {"attitude", "position"} & set(next_shot(daemon)))
        fakes.camera.hung = True
        until(lambda: "camera" in faults())
        fakes.bus.fails_with, fakes.gpsd.running, fakes.camera.hung = None, True, False
        until(lambda: set(faults()) == {"calibration"})
        until(lambda: {"attitude", "position"} <= set(next_shot(daemon)))


def test_no_horizon_is_trusted_until_a_calibration_mends_it(tmp_path):
    with running(tmp_path, Fakes()) as daemon:
        shot = until(lambda: (shot := next_shot(daemon)).get("attitude", {}).get("settled") and shot)
        assert pose_of(daemon.store, shot).up is None
        daemon.device.calibrate({"camera_from_imu": MOUNTING.tolist()})
        pitch_deg, roll_deg, heading_deg = pose_of(daemon.store, shot).angles_deg()
        assert (pitch_deg, roll_deg) == pytest.approx((STANCE.pitch_deg, STANCE.roll_deg), abs=1)
        assert heading_deg is None  # the compass has not been calibrated


def test_the_watchdog_is_fed_only_while_there_is_progress(tmp_path, monkeypatch, caplog):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + (name := f"lookback-test-{os.getpid()}"))
        systemd.settimeout(90)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        monkeypatch.setenv("WATCHDOG_USEC", "400000")
        monkeypatch.setattr(daemon_module, "LONGEST_CAMERA_FAULT_S", 0)
        with running(tmp_path, fakes := Fakes()):
            assert systemd.recv(99).startswith(b"READY=1\nWATCHDOG=1")
            fakes.camera.plugged = False
            until(lambda: "no progress in camera" in caplog.text)
            systemd.setblocking(False)
            with suppress(BlockingIOError):
                while systemd.recv(99):  # those sent before the fault
                    pass
            caplog.clear()
            until(lambda: caplog.text.count("no progress in camera") > 1)
            with pytest.raises(BlockingIOError):
                systemd.recv(99)


WEDGED = """
import sys, threading
from drivers.fakes import board
from firmware.cli import main

class Wedged(board.Fakes):
    def __init__(self):
        super().__init__()
        threading.Thread(target=self.wedge, daemon=True).start()

    def wedge(self):
        sys.stdin.readline()
        self.camera.hung, self.panel.stuck, self.bus.fails_with = True, True, 121
        self.camera.free.clear()

board.Fakes = Wedged
main()
"""


def test_sigterm_is_obeyed_and_frames_are_kept_when_every_part_is_stuck(lookback, tmp_path):
    (tmp_path / "s.toml").write_text("[capture]\nmode = 'headless'\n[headless]\ninterval_s = 0.2")
    lookback.status()
    words = lookback.words("--board", "fake", "--settings", tmp_path / "s.toml", "run")[1:]
    with subprocess.Popen(
        [sys.executable, "-c", WEDGED, *words], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as daemon:
        try:
            stored = until(lambda: lookback.status()["frames"])
            daemon.stdin.write(b"\n"), daemon.stdin.flush()
            next(line for line in daemon.stderr if b"IMU" in line)
            daemon.send_signal(signal.SIGTERM)
            daemon.wait(90)
        finally:
            daemon.kill()
    assert lookback.status()["frames"] >= stored
    lookback("check")


def test_a_recording_replays_with_its_positions(lookback, command, lossless_imu, tmp_path, monkeypatch):
    record = recording.record

    def with_a_fix(device, *rest):
        until(device.fix)
        return record(device, *rest)

    monkeypatch.setattr(recording, "record", with_a_fix)
    monkeypatch.setattr(device_module, "OLDEST_FIX_S", 90)
    monkeypatch.setattr(daemon_module, "every", lambda *given: islice(every(*given), 3))
    assert command("record", tmp_path / "monday", "--seconds", 900, "--interval", 0.3).exit_code == 0
    assert "not empty" in lookback("--board", "fake", "record", tmp_path / "monday", exits=1).stderr
    assert lookback("run", "--replay", tmp_path / "monday").stderr == ""
    frames = lookback.export()
    assert len(frames) == len(list((tmp_path / "monday").glob("*.jpg"))) == 3
    assert (float(frames[-1]["lat"]), float(frames[-1]["lon"])) == POSITION
    assert frames[-1]["pitch_deg"] == ""


def test_a_recording_ends_when_its_time_is_up(command, tmp_path):
    assert command("record", tmp_path / "monday", "--seconds", 0.1, "--interval", 3600).exit_code == 0
    assert len(list((tmp_path / "monday").glob("*.jpg"))) <= 1


def test_doctor_fails_only_for_a_needed_part_and_names_each_fix(command):
    done = command("doctor")
    assert done.exit_code == 0
    assert all(text in done.stdout for text in ("MPU-9250", "ms a frame", "lookback calibrate"))
    command.fakes.bus.fails_with, command.fakes.panel.spi_errno = errno.EREMOTEIO, errno.ENOENT
    done = command("doctor")
    assert done.exit_code == 0
    assert "without IMU" in done.stdout and "SPI" in done.stdout
    command.fakes.camera.busy = True
    done = command("doctor")
    assert done.exit_code == 1
    assert "systemctl stop lookback" in done.stdout and "not tested" in done.stdout


def test_setting_the_clock_needs_an_offset_and_is_trusted(command):
    assert command("clock", "2027-06-21", "14:30").exit_code == 2
    assert command("clock", "2027-06-21", "14:30+02:00").stdout.startswith("2027-06-21T12:30:0")
    assert command("clock").stdout.endswith(", trusted\n")
    assert command.fakes.system.times_set == [datetime.fromisoformat("2027-06-21T12:30Z").timestamp()]


@pytest.mark.parametrize(
    ("trusted", "source", "wrong_s", "is_mended"),
    [
        (False, "system", 500, True),
        (True, "system", 500, False),
        (True, "gps", 500, True),
        (True, "gps", 1, False),
    ],
)
def test_a_known_time_mends_the_frames_of_its_boot(tmp_path, trusted, source, wrong_s, is_mended):
    frame = Moment(boot="a", monotonic_s=10, utc_s=1010 - wrong_s, trusted=trusted)
    with Store(tmp_path) as store:
        note_time(store.facts, Moment(boot="a", monotonic_s=100, utc_s=1100, trusted=True), source)
        assert mended(store.facts, frame) == (
            frame | {"utc_s": 1010, "trusted": True} if is_mended else frame
        )
        assert mended(store.facts, frame | {"boot": "b"}) == frame | {"boot": "b"}
