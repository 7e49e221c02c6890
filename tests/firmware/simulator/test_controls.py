from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image

from drivers.devices import SCREEN_SIZE
from drivers.simulated import SITES, handheld
from firmware.simulator.controls import FULL_REFRESH_S, QUICK_REFRESH_S, Controls


@pytest.fixture
def device(field):
    return handheld.Handheld(field.world, SITES["Old barn"])


def test_the_camera_goes_with_a_jump_and_the_imu_feels_none(device):
    controls = Controls(device, None, SITES)
    for site in ("Rock garden", "White cottage"):
        controls.jump(site)
        assert astuple(device.walk.at(1000)) == pytest.approx(astuple(SITES[site]))
    felt_m = device.walk.track(np.arange(0, 60, 0.01))[:, :3]
    assert np.ptp(felt_m, axis=0).max() < 0.02


def test_refreshes_are_slow_until_that_is_turned_off(device, monkeypatch):
    controls, slept_s = Controls(device, None, SITES), []
    monkeypatch.setattr(device.screen.closed, "wait", slept_s.append)
    for _ in range(2):
        for quick in (False, True):
            device.screen.show(Image.new("1", SCREEN_SIZE), quick)
        controls.delay(False)
    assert slept_s == [FULL_REFRESH_S, QUICK_REFRESH_S, 0, 0]
