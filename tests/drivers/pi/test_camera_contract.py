"""What holds of any camera: the fake, and the real one where there is one."""

import time
from contextlib import closing
from importlib import import_module

import numpy as np
import pytest
import simplejpeg
from PIL import Image

from drivers.errors import DeviceError
from drivers.fakes.camera import FakePicamera2
from drivers.pi.camera import CameraSettings, PiCamera


@pytest.fixture(params=["fake", "real"])
def load(request):
    if request.param == "fake":
        fake = FakePicamera2(frame_s=0.002)
        return lambda: fake
    picamera2 = pytest.importorskip("picamera2", reason="picamera2 is not installed")
    if not picamera2.Picamera2.global_camera_info():
        pytest.skip("no camera is connected")
    return lambda: import_module("picamera2")


@pytest.fixture
def camera(load):
    with closing(PiCamera(load, CameraSettings())) as camera:
        camera.open()
        yield camera


def coarse(image):
    return np.asarray(Image.fromarray(image).resize((16, 12), Image.BOX), float)


def test_it_knows_what_it_is(camera):
    assert camera.model and camera.model in camera.describe()
    assert 1 < camera.hfov_deg < 170


def test_the_photo_and_the_small_frame_show_the_same(camera):
    exposure = camera.capture()
    photo, small = simplejpeg.decode_jpeg(exposure.jpeg), exposure.small
    assert photo.size > 3 * small.size > 2 * 640 * 480 * 3
    assert photo.shape[1] / photo.shape[0] == pytest.approx(small.shape[1] / small.shape[0], rel=0.005)
    assert np.abs(coarse(photo) - coarse(small)).mean() < 3
    assert camera.glimpse().image.shape == small.shape


def test_each_exposure_lies_within_its_call(camera):
    for take in (camera.capture, camera.glimpse, lambda: camera.capture(moving=True), camera.capture):
        before_s = time.monotonic()
        assert before_s < take().monotonic_s < time.monotonic()


def test_it_wakes_from_a_rest_and_opens_after_a_close(camera):
    shape = camera.glimpse().image.shape
    for pause in (camera.rest, camera.close):
        pause()
        pause()
        assert camera.capture().small.shape == shape


def test_only_one_can_have_it(camera, load):
    with closing(PiCamera(load, CameraSettings())) as second:
        with pytest.raises(DeviceError, match="in use"):
            second.open()
        assert camera.capture().jpeg
        camera.close()
        assert second.capture().jpeg
