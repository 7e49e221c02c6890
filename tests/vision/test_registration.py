import cv2
import numpy as np
import pytest

from drivers.simulated import SITES, World
from vision.flow import moved
from vision.geometry import Pose
from vision.registration import Photo, register
from vision.registration.correlation import correlate

SPOTS = np.array([[0.1, 0.1], [0.9, 0.1], [0.9, 0.9], [0.1, 0.9]])
PIXELS = np.array([[640, 0, -0.5], [0, 480, -0.5], [0, 0, 1]])


@pytest.fixture(scope="module")
def photos():
    world = World()
    return [world.render(site).image for site in SITES.values()]


@pytest.fixture(scope="module")
def photo(network):
    return lambda image, pose=None: Photo(image, lambda: network, pose)


def error_px(found, truth, spots=SPOTS):
    return abs((moved(np.linalg.inv(found.second_from_first) @ truth, spots) - spots) * [640, 480]).max()


@pytest.mark.parametrize(("seed", "scale"), [(0, 1.0), (1, 0.7), (2, 2.5)])
def test_a_known_warp_is_found_to_half_a_pixel_at_any_size_and_light(photos, photo, seed, scale):
    corners = np.float32([[0, 0], [640, 0], [640, 480], [0, 480]])
    warp = cv2.getPerspectiveTransform(
        corners, np.float32((corners + np.random.default_rng(seed).uniform(-30, 30, (4, 2))) * scale)
    )
    size = round(640 * scale), round(480 * scale)
    found = register(photo(photos[seed]), photo(cv2.warpPerspective(photos[seed], warp, size) // 2 + 20))
    pixels = np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])
    assert error_px(found, np.linalg.inv(pixels) @ warp @ PIXELS) < 0.5
    assert found.inliers.mean() > 0.9


@pytest.mark.parametrize(("roll_deg", "zoom"), [(0, 2.2), (0, 1.5), (12, 1.1), (100, 1.2), (-160, 1.2)])
def test_another_lens_or_any_roll_is_found_either_way_round(photos, photo, roll_deg, zoom):
    warp = np.vstack([cv2.getRotationMatrix2D((300, 250), roll_deg, zoom), [0, 0, 1]])
    one, other = photo(photos[0]), photo(cv2.warpPerspective(photos[0], warp, (640, 480)))
    truth, middle = np.linalg.inv(PIXELS) @ warp @ PIXELS, 0.35 + 0.3 * SPOTS
    assert error_px(register(one, other), truth, middle) < 1
    assert error_px(register(other, one), np.linalg.inv(truth), middle) < 2


def test_the_foreground_is_low_in_the_world_whichever_way_the_camera_is_held(photos, photo):
    snowed = photos[0].copy()
    snowed[290:] = 230
    for turns, pose in ((0, Pose()), (2, Pose.from_angles(0, 180))):
        first, later = (photo(np.rot90(each, turns).copy(), pose) for each in (photos[0], snowed))
        assert register(first, first).foreground(pose, first.size) > 0.9
        assert register(first, later).foreground(pose, first.size) < 0.1


def test_other_scenes_mirrors_and_empty_photos_do_not_register(photos, photo):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    first = photo(photos[0])
    for other in map(photo, (*photos[1:], photos[0][:, ::-1], noise, noise * 0, noise[:1, :1], noise[:2])):
        assert register(first, other) is None
        assert register(other, first) is None
    assert register(photo(noise * 0), photo(noise * 0)) is None


@pytest.mark.parametrize("seed", range(5))
def test_correlation_finds_any_shift_under_noise_and_nothing_in_noise_alone(seed):
    rng = np.random.default_rng(seed)
    field, (x, y) = rng.standard_normal((40, 50, 32), np.float32), rng.integers(-5, 6, 2)
    first, second = field[10:26, 10:32], field[10 - y : 26 - y, 10 - x : 32 - x]
    noise = 2 * rng.standard_normal(first.shape, np.float32)
    peak = correlate(first, second + noise, (0.9, 1.0, 1.1))
    assert (peak.scale, peak.shift) == (1, pytest.approx((x, y), abs=0.1))
    assert peak.strength > 15 > 4.5 > correlate(first, noise, (0.9, 1.0, 1.1)).strength
