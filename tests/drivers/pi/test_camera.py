from contextlib import ExitStack, closing
from itertools import cycle

import numpy as np
import pytest
import simplejpeg

from drivers.errors import DeviceError
from drivers.fakes.camera import FakePicamera2
from drivers.fakes.camera_frames import BARS, colour_bars
from drivers.pi.camera import CameraSettings, PiCamera, advice, sensors, stream
from drivers.pi.camera import camera as guard


@pytest.fixture
def rigged(monkeypatch):
    monkeypatch.setattr(stream, "FRAME_TIMEOUT_S", 60)
    with ExitStack() as stack:

        def make(model="imx219", **settings):
            fake = FakePicamera2(model, frame_s=0.001)
            return fake, stack.enter_context(closing(PiCamera(lambda: fake, CameraSettings(**settings))))

        yield make


def bars(image):
    return image[image.shape[0] // 2, image.shape[1] // 10 :: image.shape[1] // 5].astype(int)


@pytest.mark.parametrize(
    ("model", "size", "shape", "hfov_deg"),
    [
        ("ov5647", "binned", (972, 1296), 53.5),
        ("imx219", "binned", (1232, 1640), 62.2),
        ("imx708", "binned", (1296, 2304), 66),
        ("imx708_wide", "binned", (1296, 2304), 102),
        ("imx708_wide_noir", "binned", (1296, 2304), 102),
        ("imx477", "binned", (1520, 2028), 55),
        ("ov5647", "full", (1944, 2592), 53.5),
    ],
)
def test_each_camera_gives_its_whole_view_in_true_colours(rigged, model, size, shape, hfov_deg):
    fake, camera = rigged(model, size=size)
    seen = []
    fake.scene = lambda size, hfov_deg: seen.append(hfov_deg) or colour_bars(size, hfov_deg)
    exposure = camera.capture()
    photo = simplejpeg.decode_jpeg(exposure.jpeg)
    assert photo.shape[:2] == shape
    assert [*seen, camera.hfov_deg] == pytest.approx([hfov_deg] * 2, abs=0.05)
    for image in (photo, exposure.small):
        assert np.abs(bars(image) - BARS[0]).max() <= 5
    assert exposure.monotonic_s == pytest.approx(fake.exposed_s, abs=1e-5)
    assert size == "full" or fake.buffer_bytes < 16e6


def test_the_angle_follows_a_crop(rigged, monkeypatch):
    monkeypatch.setitem(sensors.SENSORS, "imx708", sensors.Sensor("Cropped", (1536, 864), 66))
    _, camera = rigged("imx708")
    camera.open()
    assert camera.hfov_deg == pytest.approx(46.8, abs=0.1)


def test_an_unknown_lens_is_said_to_be_assumed(rigged):
    assert "1552x1164, 55.0 degrees wide (assumed" in rigged("imx519")[1].describe()
    assert "assumed" in rigged("imx477")[1].describe()
    assert "22.0 degrees wide," in rigged("imx477", hfov_deg=22)[1].describe()


def test_exposure_settles_after_a_rest(rigged):
    fake, camera = rigged()
    camera.glimpse()
    camera.rest()
    assert not fake.holder.started
    fake.exposure_us = 300  # so short that the very next frame begins after the call
    assert np.abs(bars(camera.glimpse().image) - BARS[0]).max() <= 5


def test_moving_shortens_that_very_photo(rigged):
    fake, camera = rigged()
    fake.exposure_us = 200
    for moving, exposure_us in ((False, 200), (True, 100), (False, 200)):
        camera.capture(moving)
        assert fake.metadata["ExposureTime"] == pytest.approx(exposure_us, rel=0.05)


def test_fixed_values_hold_through_a_rest_a_reopening_and_a_measurement(rigged):
    fake, camera = rigged("imx708", white_balance=(2.5, 1.1), focus_dioptres=0.0)
    for between in (camera.rest, camera.close, camera.measure_fixed):
        between()
        camera.glimpse()
        assert (fake.metadata["ColourGains"], fake.metadata["LensPosition"]) == ((2.5, 1.1), 0.0)
    assert camera.measure_fixed() == ((1.9, 1.6), 0.4)


def test_white_balance_can_be_fixed_while_in_use(rigged):
    fake, camera = rigged("imx708", focus_dioptres=2.0)
    camera.glimpse()
    camera.fix_white_balance((2.5, 1.1))
    camera.capture()
    assert (fake.metadata["ColourGains"], fake.metadata["LensPosition"]) == ((2.5, 1.1), 2.0)


def test_a_camera_with_no_motor_says_so(rigged):
    _, camera = rigged(focus_dioptres=1.0)
    assert camera.capture().jpeg
    assert "focus_dioptres does nothing" in camera.describe()
    assert camera.measure_fixed() == ((1.9, 1.6), None)


def test_a_failed_focus_is_not_measured_but_photos_go_on(rigged):
    fake, camera = rigged("imx708")
    fake.dioptres = None
    with pytest.raises(DeviceError, match="could not focus"):
        camera.measure_fixed()
    assert camera.glimpse().image.any()


def test_flicker_is_not_measured_but_photos_go_on(rigged, monkeypatch):
    monkeypatch.setattr(stream, "SETTLE_S", 0.05)
    monkeypatch.setattr(stream, "MEASURE_S", 0.05)
    fake, camera = rigged()
    reds = cycle([1.0, 1.5, 2.0])
    monkeypatch.setattr(type(fake), "gains", property(lambda _: (next(reds), 1.6)), False)
    with pytest.raises(DeviceError, match="did not settle"):
        camera.measure_fixed()
    assert camera.glimpse().image.any()


@pytest.mark.parametrize(
    ("fault", "value", "messages"),
    [("hung", True, ["stopped sending"] * 2), ("plugged", False, ["stopped sending", "no camera was found"])],
)
def test_it_comes_back_by_itself(rigged, monkeypatch, fault, value, messages):
    fake, camera = rigged()
    camera.glimpse()
    setattr(fake, fault, value)
    for message in messages:
        with monkeypatch.context() as patch, pytest.raises(DeviceError, match=message):
            patch.setattr(stream, "FRAME_TIMEOUT_S", 0.05)
            camera.capture()
    setattr(fake, fault, not value)
    assert camera.capture().jpeg


def test_a_stuck_library_holds_nobody_up(rigged, monkeypatch):
    fake, camera = rigged()
    camera.glimpse()
    monkeypatch.setattr(guard, "CALL_S", 0.1)
    monkeypatch.setattr(guard, "CLOSE_S", 0.1)
    fake.free.clear()
    for call in (camera.rest, camera.capture):
        with pytest.raises(DeviceError, match="stuck"):
            call()
    camera.close()
    fake.free.set()
    camera._worker.join(60)
    assert fake.holder is None
    assert camera.capture().jpeg


@pytest.mark.parametrize(
    ("fault", "value", "fix"), [("busy", True, "systemctl stop"), ("memory_bytes", 1, "binned")]
)
def test_a_failure_to_open_names_the_fix(rigged, fault, value, fix):
    fake, camera = rigged()
    setattr(fake, fault, value)
    with pytest.raises(DeviceError, match=fix):
        camera.open()
    assert fake.holder is None


def test_devices_that_may_not_be_opened_mean_the_wrong_group(rigged, monkeypatch, tmp_path):
    fake, camera = rigged()
    fake.plugged = False
    (tmp_path / "media0").touch()
    monkeypatch.setattr(advice, "DEVICES", tmp_path)
    monkeypatch.setattr(advice.os, "access", lambda *_: False)
    with pytest.raises(DeviceError, match="usermod -aG video"):
        camera.open()


@pytest.mark.parametrize(
    ("error", "fix"),
    [
        (ModuleNotFoundError(name="libcamera"), "apt install python3-picamera2"),
        (ValueError("numpy.dtype size changed, may indicate binary incompatibility"), "simplejpeg>=1.9"),
        (ImportError("libcamera.so.0.5: cannot open shared object file"), "--reinstall"),
    ],
)
def test_a_library_that_does_not_load_names_the_fix(error, fix):
    def load():
        raise error

    with pytest.raises(DeviceError, match=fix):
        PiCamera(load, CameraSettings()).open()
