import cv2
import numpy as np
import pytest

from drivers.clock import SteppedClock
from drivers.simulated import Panorama, Stance, Walk, simulated_rig
from vision.geometry import Pose


@pytest.fixture(scope="module")
def panorama():
    """Each pixel's colour is its direction: east, north and up."""
    heading, pitch = np.radians(np.meshgrid(np.arange(-179.5, 180), np.arange(89.5, -90, -1)))
    ways = np.dstack([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
    return Panorama(np.round(127.5 + 127.5 * ways).astype(np.uint8))


@pytest.mark.parametrize("angles", [(0, 0, 0), (180, 20, 35), (265, -90, 0)])
def test_each_pixel_shows_what_its_ray_points_at(panorama, angles):
    stance = Stance(0, 0, 1.6, *angles)
    rays = Pose(hfov_deg=80).rays(np.dstack(np.meshgrid(np.arange(64), np.arange(48))) + 0.5, (64, 48))
    expected = 127.5 + 127.5 * rays @ stance.world_from_camera.T
    assert abs(panorama.render(stance, (64, 48), 80).image - expected).max() < 2


def test_a_rig_can_look_at_it(panorama):
    east = Stance(0, 0, heading_deg=90)
    rig = simulated_rig(panorama, Walk([(0, east), (1, east)]), SteppedClock(0, "test"))
    image = cv2.imdecode(np.frombuffer(rig.camera.capture().jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert image[240, 320].tolist() == pytest.approx([255, 128, 128], abs=6)


def test_a_partial_panorama_is_refused():
    with pytest.raises(ValueError, match="twice as wide"):
        Panorama(np.zeros((100, 500, 3), np.uint8))
