import json
from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from drivers.clock import SteppedClock
from drivers.simulated import SITES, Panorama, Walk
from drivers.simulated.flawed import Flaws, flawed_rig, tumbling, waving
from firmware.cli import calibrating as command
from firmware.cli import main
from firmware.cli.session import Session
from firmware.daemon import calibrating
from firmware.daemon.calibrating import CalibrationError, prompts
from firmware.daemon.device import running
from firmware.settings import Site
from store.fact import Draft
from store.records import FRAME
from store.store import Store
from vision.calibration.ellipsoid import WAYS

SITE = next(iter(SITES.values()))
SPECKS = np.random.default_rng(0).integers(0, 256, (200, 400, 3), np.uint8)
FAR = Panorama(cv2.resize(SPECKS, (2400, 1200), interpolation=cv2.INTER_CUBIC))  # quick to draw
BLANK = Panorama(np.full((8, 16, 3), 128, np.uint8))
STILL = Walk([(0, SITE)])


def rig_of(walk, seed=0, scene=FAR, spoil=None):
    """`spoil` changes each batch of samples in place."""
    rig = flawed_rig(scene, walk, SteppedClock(0, "test"), Flaws.random(seed), (400, 300))

    def read():
        batch = rig.imu.read()
        spoil(batch.samples)
        return batch

    return replace(rig, imu=SimpleNamespace(read=read)) if spoil else rig


@pytest.fixture
def device_on(tmp_path):
    @contextmanager
    def started(rig, gyro=True):
        with Store(tmp_path / "store") as store, running(store.facts, rig, Site(), Event()) as device:
            if gyro:
                carry_out(device, "gyro")
            yield device

    return started


@pytest.fixture
def calibrate(tmp_path, monkeypatch):
    monkeypatch.setattr(Session, "stop_on_signals", lambda _: None)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)

    def run(rig, *words, exits=0):
        monkeypatch.setattr(Session, "rig", lambda _: rig)
        words = ["--store", str(tmp_path / "store"), "calibrate", *words]
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == exits, done.output
        return done.output

    return run


def carry_out(device, step, pause_s=0):
    clock = device.rig.clock
    for prompt in prompts(device, step, Event()):
        assert 0 <= prompt.progress <= 1 and 0 < len(prompt.text) < 45
        clock.wait_until(clock.monotonic_s() + pause_s, Event())
    assert prompt.progress == 1


def no_compass(samples):
    samples[:, 7:] = np.nan


def test_finds_mounting_lens_and_delay_at_three_glimpses_a_second(device_on, field):
    flaws = Flaws.random(1)
    with device_on(rig_of(waving(SITE, 1), 1, field.world)) as device:
        carry_out(device, "camera", pause_s=1 / 3)
    found = device.calibrated
    assert np.linalg.det(found["camera_from_imu"]) == pytest.approx(1)
    twist = cv2.Rodrigues(flaws.camera_from_imu.T @ found["camera_from_imu"])[0]
    assert np.degrees(np.linalg.norm(twist)) < 0.5
    assert found["hfov_deg"] == pytest.approx(62, abs=1)
    assert found["time_offset_s"] == pytest.approx(flaws.time_offset_s, abs=0.003)
    assert found["offsets"]["gyro"] == pytest.approx(flaws.offsets[0], abs=0.006)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("step", "row", "strength", "rest_s", "most_error"),
    [("accelerometer", 1, 9.81, 2, 0.008), ("compass", 2, 48.3, 0.1, 0.025)],
)
def test_puts_readings_back_on_their_sphere(device_on, seed, step, row, strength, rest_s, most_error):
    flaws = Flaws.random(seed)
    with device_on(rig_of(tumbling(SITE, seed, rest_s), seed)) as device:
        carry_out(device, step)
    readings = strength * WAYS @ flaws.gains[row].T + flaws.offsets[row]
    mended = (readings - device.calibrated["offsets"][step]) @ np.transpose(
        device.calibrated["matrices"][step]
    )
    length = strength if step == "accelerometer" else np.linalg.norm(mended, axis=1).mean()
    assert np.abs(mended / length - WAYS).max() < most_error


def swapped_compass(samples):
    samples[:, 7:] = samples[:, [8, 7, 9]]


def passing_magnet(samples):
    samples[:, 7] += 15 * np.sin(samples[:, 0]) * (samples[:, 0] > 4)


def loose_board(samples):
    samples[:, 1] += 0.1 * np.sin(3 * samples[:, 0]) * (samples[:, 0] > 4)


def drifting_accelerometer(samples):
    samples[:, 4:7] *= 1 + 0.03 * np.sin(samples[:, :1] / 4) * (samples[:, :1] > 4)


def frozen(samples):
    samples[:, 1:4] = 0


def silent(samples):
    samples[:, 1:] = np.nan


def shaking(samples):
    samples[:, 1] += 0.02 * np.sin(5 * samples[:, 0])


@pytest.mark.parametrize(
    ("step", "limit_s", "walk", "options", "remedy"),
    [
        ("gyro", 8, STILL, {"spoil": shaking}, "never lay still"),
        ("gyro", 8, STILL, {"spoil": frozen}, "not a working gyro"),
        ("gyro", 8, STILL, {"spoil": silent}, "IMU is silent"),
        ("accelerometer", 10, STILL, {}, "too few still poses"),
        ("accelerometer", 100, tumbling(SITE, 0, 2), {"spoil": drifting_accelerometer}, "poses disagree"),
        ("compass", 20, waving(SITE, 0, (170, 5, 5)), {}, "not turned every way"),
        ("compass", 70, tumbling(SITE, 0, 0.1), {"spoil": swapped_compass}, "compass_axes"),
        ("compass", 70, tumbling(SITE, 0, 0.1), {"spoil": passing_magnet}, "away from cars"),
        ("camera", 5, waving(SITE, 0, (1, 1, 1)), {}, "too little motion"),
        ("camera", 8, waving(SITE, 0, (25, 0, 0)), {}, "all three axes. Tip it"),
        ("camera", 4, waving(SITE, 0), {"scene": BLANK}, "detailed scene"),
        ("camera", 26, waving(SITE, 0), {"spoil": loose_board}, "Fix the IMU firmly"),
    ],
)
def test_refuses_and_stores_nothing(device_on, monkeypatch, step, limit_s, walk, options, remedy):
    monkeypatch.setitem(calibrating.LIMITS_S, step, limit_s)
    with device_on(rig_of(walk, **options), gyro=step != "gyro") as device:
        before = json.dumps(device.calibrated)
        with pytest.raises(CalibrationError, match=remedy):
            carry_out(device, step)
    with device_on(rig_of(STILL), gyro=False) as device:
        assert json.loads(before) == device.calibrated


def test_a_cancelled_step_stores_nothing(device_on):
    stop = Event()
    with device_on(rig_of(STILL), gyro=False) as device:
        for prompt in prompts(device, "gyro", stop):
            if prompt.progress > 0.5:
                stop.set()
        assert stop.is_set() and device.calibrated == {}


def test_command_skips_a_missing_compass_and_keeps_finished_steps(calibrate, monkeypatch, caplog):
    assert tuple(calibrating.LIMITS_S) == command.STEPS
    assert "Nothing is calibrated" in calibrate(None, "--show")
    monkeypatch.setitem(calibrating.LIMITS_S, "camera", 2)
    assert "so it is skipped" in calibrate(rig_of(tumbling(SITE, 0, 2), 0, BLANK, no_compass), exits=1)
    assert "camera: not calibrated: the view could not be followed" in caplog.text
    shown = calibrate(None, "--show")
    for line in (
        "gyro: offset",
        "accelerometer: offset",
        "compass: not calibrated",
        "camera: not calibrated",
    ):
        assert line in shown
    calibrate(rig_of(STILL, spoil=no_compass), "Compass", exits=1)
    assert "no IMU" in calibrate(replace(rig_of(STILL), imu=None), exits=1)


def test_earlier_frames_get_their_horizon(calibrate, lookback):
    def true_but_for_mounting(walk):
        flaws = replace(Flaws.random(3), offsets=np.zeros((3, 3)), gains=np.tile(np.eye(3), (3, 1, 1)))
        return flawed_rig(FAR, walk, SteppedClock(0, "test"), flaws, (400, 300))

    rig = true_but_for_mounting(Walk([(0, replace(SITE, pitch_deg=12, roll_deg=-30))]))
    with Store(lookback.store) as store, running(store.facts, rig, Site(), Event()) as device:
        rig.clock.wait_until(6, Event())
        exposure = rig.camera.capture()
        store.facts.commit([Draft(FRAME, "early", device.shot_of(exposure, store.photos.put(exposure.jpeg)))])
    assert lookback.export()[0]["pitch_deg"] == ""
    assert "field of view 6" in calibrate(true_but_for_mounting(waving(SITE, 3)), "camera")
    (frame,) = lookback.export()
    assert [float(frame["pitch_deg"]), float(frame["roll_deg"])] == pytest.approx([12, -30], abs=0.7)
