import cv2
import numpy as np
import pytest

from drivers.simulated import SITES, World
from vision.alignment import Features, align
from vision.geometry import Pose


@pytest.fixture(scope="module")
def photos():
    world = World()
    return [world.render(site).image for site in SITES.values()]


@pytest.mark.parametrize(("seed", "scale"), [(0, 1.0), (1, 0.7), (2, 2.5)])
def test_a_known_warp_is_found_to_half_a_pixel_at_any_size_and_light(photos, seed, scale):
    photo = photos[seed]
    corners = np.float32([[0, 0], [640, 0], [640, 480], [0, 480]])
    moved = np.float32((corners + np.random.default_rng(seed).uniform(-30, 30, (4, 2))) * scale)
    truth = cv2.getPerspectiveTransform(corners, moved)
    other = cv2.warpPerspective(photo, truth, (round(640 * scale), round(480 * scale))) // 2 + 20
    found = align(Features(photo), Features(other))
    spots = corners[None] * 0.8 + [64, 48]
    back = cv2.perspectiveTransform(
        cv2.perspectiveTransform(spots, truth) + 0.5, np.linalg.inv(found.second_from_first)
    )
    assert abs(back - 0.5 - spots).max() < 0.5
    assert found.inliers.mean() > 0.9


def test_the_foreground_is_low_in_the_world_whichever_way_the_camera_is_held(photos):
    snowed = photos[0].copy()
    snowed[290:] = 230
    for turns, pose in ((0, Pose()), (2, Pose.from_angles(0, 180))):
        first, later = (Features(np.rot90(each, turns).copy()) for each in (photos[0], snowed))
        assert align(first, first).foreground(pose, first.size) > 0.9
        assert align(first, later).foreground(pose, first.size) < 0.1


def test_other_scenes_mirrors_and_empty_photos_do_not_align(photos):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    first = Features(photos[0])
    for other in (*photos[1:], photos[0][:, ::-1], noise, noise * 0, noise[:1, :1], noise[:2]):
        assert align(first, Features(other)) is None
        assert align(Features(other), first) is None
