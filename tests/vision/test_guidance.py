import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from drivers.simulated import SITES, World
from drivers.simulated.follower import angle_between_deg, obey
from firmware.analysis import model
from firmware.demo import stepped
from firmware.folders import default_model_folder
from vision.geometry import Pose
from vision.guidance import NOTHING, PICTURE, SENSORS, Advice, Guide
from vision.network import Network

BARN, ROCKS, COTTAGE = SITES.values()
NETWORK = cache(lambda: Network(model.find(default_model_folder(), fetch=True)))
BLANK = np.zeros((480, 640, 3), np.uint8)


@pytest.fixture(scope="module")
def world():
    return World()


def sensed(stance, compass_error_deg=0.0):
    heading_deg = None if compass_error_deg is None else stance.heading_deg + compass_error_deg
    return Pose.from_angles(stance.pitch_deg, stance.roll_deg, 62, heading_deg)


def guide_to(world, goal):
    return Guide(NETWORK, world.render(goal).image, sensed(goal))


@pytest.mark.parametrize(
    ("seed", "aside_m", "sensors"),
    [
        (0, 0, "good"),
        (1, 0, "none"),
        (2, 0, "noisy"),
        (3, 1.5, "noisy"),
        (4, -1.5, "no compass"),
        (5, 0.7, "none"),
    ],
)
def test_a_follower_ends_within_a_degree_from_twenty_off(world, seed, aside_m, sensors):
    rng, goal = np.random.default_rng(seed), (BARN, ROCKS, COTTAGE)[seed % 3]
    guide, way = guide_to(world, goal), rng.uniform(0, math.tau)
    stance = replace(
        stepped(goal, aside_m, aside_m / 2),
        heading_deg=goal.heading_deg + 20 * math.cos(way),
        pitch_deg=20 * math.sin(way),
        roll_deg=rng.uniform(-8, 8),
    )
    for _ in range(12):
        error_deg = {"good": 0, "noisy": rng.normal(0, 15)}.get(sensors)
        pose = Pose(hfov_deg=62) if sensors == "none" else sensed(stance, error_deg)
        if (advice := guide.advise(world.render(stance).image, pose)).matched:
            break
        assert aside_m or not advice.steps
        stance = obey(stance, advice, rng)
    assert advice.matched
    assert angle_between_deg(stance, goal) < 1
    assert math.dist(stance.position_m, goal.position_m) < 0.2


@pytest.mark.parametrize(
    ("right_m", "ahead_m", "steps"),
    [(0.7, 0, (-1, 0, 0)), (-0.7, 0, (1, 0, 0)), (0, 1, (0, -1, 0)), (0, -1, (0, 1, 0))],
)
def test_a_step_is_not_taken_for_a_turn(world, right_m, ahead_m, steps):
    advice = guide_to(world, BARN).advise(world.render(stepped(BARN, right_m, ahead_m)).image, sensed(BARN))
    assert (advice.step_right, advice.step_nearer, advice.step_up) == steps
    assert abs(advice.turn_deg) < 1
    assert not advice.matched


@pytest.mark.parametrize(("size", "hfov_deg"), [((900, 600), 35), ((400, 600), 45), ((800, 450), 85)])
def test_an_old_photo_through_another_lens_asks_for_no_walk(world, size, hfov_deg):
    grey = world.render(BARN, size, hfov_deg).image.mean(axis=2, keepdims=True).repeat(3, axis=2)
    guide = Guide(NETWORK, (30 + 200 * (grey / 255) ** 1.5).astype(np.uint8), Pose(), lens_known=False)
    stance = replace(BARN, heading_deg=BARN.heading_deg + 8, pitch_deg=-3)
    advice = guide.advise(world.render(stance).image, sensed(stance))
    assert advice.text == "left 8°, up 3°"
    zoom = math.tan(math.radians(31)) / math.tan(math.radians(hfov_deg / 2))
    assert advice.zoom == pytest.approx(zoom, rel=0.02)
    assert guide.advise(world.render(BARN).image, sensed(BARN)).matched


@pytest.mark.parametrize("goal", [replace(BARN, roll_deg=90), replace(ROCKS, pitch_deg=-88)])
def test_a_camera_on_its_side_or_looking_down_is_led_back(world, goal):
    guide, rng = guide_to(world, goal), np.random.default_rng(0)
    stance = replace(goal, pitch_deg=goal.pitch_deg + 9)
    advice = guide.advise(world.render(stance).image, sensed(stance))
    assert (advice.basis, advice.text) == (PICTURE, "down 9°")
    assert angle_between_deg(obey(stance, advice, rng), goal) < 2.5


def test_a_wrong_scene_never_matches_though_the_sensors_agree(world):
    guide = guide_to(world, BARN)
    for image in (BLANK, world.render(ROCKS).image, World(1).render(COTTAGE).image):
        advice = guide.advise(image, sensed(BARN))
        assert (advice.basis, advice.matched, advice.turns) == (SENSORS, False, [])


def test_one_thing_in_common_is_not_a_match(world):
    first, other = world.render(BARN).image, world.render(ROCKS).image
    other[170:300, 230:410] = first[170:300, 230:410]
    advice = Guide(NETWORK, first, sensed(BARN)).advise(other, sensed(BARN))
    assert (advice.basis, advice.matched) == (PICTURE, False)


@pytest.mark.parametrize(
    ("heading_deg", "pitch_deg", "roll_deg"), [(0, 0, 0), (0, 15, 0), (90, 15, 0), (0, 10, 90), (0, 15, 180)]
)
def test_the_same_skyline_from_another_site_is_not_a_match(world, heading_deg, pitch_deg, roll_deg):
    goal, elsewhere = (
        replace(site, heading_deg=heading_deg, pitch_deg=pitch_deg, roll_deg=roll_deg)
        for site in (BARN, COTTAGE)
    )
    guide = guide_to(world, goal)
    advice = guide.advise(world.render(elsewhere).image, sensed(elsewhere))
    assert (advice.basis, advice.matched) == (PICTURE, False)
    assert guide.advise(world.render(goal).image, sensed(goal)).matched


def test_a_crop_off_the_middle_is_not_taken_for_a_step(world):
    guide = Guide(NETWORK, world.render(BARN, (900, 600)).image[:, 150:], Pose(), lens_known=False)
    advice = guide.advise(world.render(BARN).image, sensed(BARN))
    assert (advice.steps, advice.matched) == ([], False)
    assert "cropped" in advice.reason


def test_a_passer_by_does_not_spoil_a_match(world):
    image = world.render(BARN).image
    image[150:, 400:520] = world.render(ROCKS).image[150:, 400:520]
    assert guide_to(world, BARN).advise(image, sensed(BARN)).matched


def test_sensors_say_only_what_both_photos_know():
    guide = Guide(NETWORK, BLANK, Pose.from_angles(5, 0, 62, 350))
    assert guide.advise(BLANK, Pose.from_angles(-5, 4, 62, 80)).turns == [
        "left 90°",
        "up 10°",
        "roll left 4°",
    ]
    advice = guide.advise(BLANK, Pose.from_angles(-5, 4, 62))
    assert (advice.turn_deg, advice.turns) == (None, ["up 10°", "roll left 4°"])
    assert guide.advise(BLANK, Pose()).basis == NOTHING
    down = Guide(NETWORK, BLANK, Pose.from_angles(-90, 0)).advise(BLANK, Pose.from_angles(-75, 0))
    assert (down.turns, down.roll_deg) == (["down 15°"], None)


def test_texts_are_short():
    advice = Advice(PICTURE, -4.2, 0.1, 0.6, step_right=1, parallax_deg=1)
    assert advice.text == "left 4°, roll right 0.6°, step right a little"


@pytest.mark.parametrize(("right_deg", "up_deg"), [(25, 0), (-10, 0), (0, 8)])
def test_the_shift_is_where_the_centre_lies_in_the_first_photo(world, right_deg, up_deg):
    goal = replace(BARN, pitch_deg=0)
    stance = replace(goal, heading_deg=goal.heading_deg + right_deg, pitch_deg=up_deg)
    advice = guide_to(world, goal).advise(world.render(stance).image, Pose(hfov_deg=62))
    x, y = np.tan(np.radians([right_deg, -up_deg])) / math.tan(math.radians(31)) / [2, 1.5]
    assert advice.shift == pytest.approx((x, y), abs=0.005)
    assert advice.turn_deg == pytest.approx(-right_deg, abs=1)


def test_a_view_whose_corners_are_all_gone_is_still_found(world):
    rng, guide = np.random.default_rng(0), guide_to(world, BARN)

    def changed(stance):
        grain = cv2.GaussianBlur(rng.normal(0, 110, (480, 640, 1)), (0, 0), 1.5)[..., None]
        return (world.render(stance).image[..., ::-1] * 0.6 + 50 + grain).clip(0, 255).astype(np.uint8)

    stance = replace(BARN, heading_deg=BARN.heading_deg + 9)
    assert guide.advise(changed(stance), sensed(stance, None)).turn_deg == pytest.approx(-9, abs=0.5)
    there = guide.advise(changed(BARN), sensed(BARN))
    assert (there.basis, there.turns, there.steps) == (PICTURE, [], [])
