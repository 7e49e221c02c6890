from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from drivers.simulated import CLASSES, SITES, Stance, World

FOCAL_PX = 320 / np.tan(np.radians(31))
each_site = pytest.mark.parametrize("site", SITES.values(), ids=SITES)


def showing(rendering, *names):
    return np.isin(rendering.labels, [CLASSES.index(name) for name in names])


def flow(first, second):
    greys = [cv2.cvtColor(rendering.image, cv2.COLOR_RGB2GRAY) for rendering in (first, second)]
    return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*greys, None)


@each_site
def test_a_site_shows_most_classes_near_and_far(world, site):
    seen = world.render(site)
    assert (seen.image.shape, seen.image.dtype) == ((480, 640, 3), np.uint8)
    assert (seen.labels.dtype, seen.depth_m.dtype) == (np.uint8, np.float32)
    for name in ("sky", "grass", "path", "tree", "building", "rock"):
        assert showing(seen, name).mean() > 0.01, name
    standing = seen.depth_m[~showing(seen, "sky", "grass", "path")]
    assert standing.min() < 5 and standing.max() > 100


@pytest.mark.parametrize("pitch_deg", [-10, 0, 15])
def test_the_ground_ends_on_the_horizon_row(world, pitch_deg):
    seen = world.render(replace(SITES["Rock garden"], pitch_deg=pitch_deg))
    first_row = np.flatnonzero(showing(seen, "grass").any(axis=1))[0]
    hills_foot_px = FOCAL_PX * 1.6 / 330
    assert first_row == pytest.approx(240 + FOCAL_PX * np.tan(np.radians(pitch_deg)) + hills_foot_px, abs=2)


def test_rolling_clockwise_raises_the_ground_on_the_right(world):
    ground = showing(world.render(Stance(0, 10, heading_deg=140, roll_deg=30)), "grass", "path")
    assert ground[:, 320:].mean() > ground[:, :320].mean() + 0.2


@given(
    st.builds(
        Stance,
        *[st.floats(-40, 40)] * 2,
        st.floats(0.2, 5),
        st.floats(0, 360),
        st.floats(-90, 90),
        st.floats(-180, 180),
    )
)
@example(Stance(0, 10, pitch_deg=90))
@example(Stance(0, 10, pitch_deg=-90))
@example(Stance(0.5, -0.5))  # inside a tree
def test_depth_and_labels_agree_from_anywhere(world, stance):
    seen = world.render(stance, (81, 61), hfov_deg=90)
    np.testing.assert_array_equal(np.isinf(seen.depth_m), showing(seen, "sky"))
    assert seen.depth_m.min() > 0
    y, x = np.indices((61, 81))
    rise = np.dstack([(x - 40) / 40.5, (y - 30) / 40.5, np.ones_like(x)]) @ stance.world_from_camera[2]
    path = showing(seen, "path")
    np.testing.assert_allclose(stance.height_m + rise[path] * seen.depth_m[path], 0, atol=0.01)
    assert not showing(seen, "sky")[rise < -1e-4].any()


@each_site
def test_a_step_sideways_moves_each_pixel_by_its_depth(world, site):
    step_m = 0.3
    east_m, north_m, _ = site.position_m + step_m * site.world_from_camera[:, 0]
    first = world.render(site)
    moved = flow(first, world.render(replace(site, east_m=east_m, north_m=north_m)))
    error_px = np.hypot(moved[..., 0] + FOCAL_PX * step_m / first.depth_m, moved[..., 1])
    for name in ("sky", "grass", "path", "tree", "building", "rock"):
        assert np.median(error_px[showing(first, name)]) < 1, name


@each_site
def test_a_turn_on_the_spot_gives_no_parallax_and_no_shimmer(world, site):
    turned = replace(site, heading_deg=site.heading_deg + 4, pitch_deg=2, roll_deg=3)
    lens = np.array([[FOCAL_PX, 0, 319.5], [0, FOCAL_PX, 239.5], [0, 0, 1]])
    turn = lens @ site.world_from_camera.T @ turned.world_from_camera @ np.linalg.inv(lens)
    turned_back = cv2.warpPerspective(world.render(turned).image, turn, (640, 480))
    assert cv2.absdiff(turned_back, world.render(site).image)[70:-70, 70:-70].mean() < 3


def test_the_seed_alone_decides_the_picture(world):
    site = SITES["Old barn"]
    np.testing.assert_array_equal(World(0).render(site).image, world.render(site).image)
    assert cv2.absdiff(World(1).render(site).image, world.render(site).image).mean() > 5


def test_a_camera_under_the_ground_is_refused(world):
    with pytest.raises(ValueError, match="above the ground"):
        world.render(Stance(0, 0, height_m=0))
