from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.vision.layers import SIZE, Board, photograph, scene, sensed
from vision import depth
from vision.geometry import Pose

AHEAD = Pose.from_angles(0, 0, heading_deg=0)
TURNED = Pose.from_angles(1.5, -2, heading_deg=-3)
STEP_M = (0.25, 0, 0)
POINTS = np.random.default_rng(0).uniform(size=(600, 2))
KNOWLEDGE = ["all", "tilt", "nothing"]


def at_points(picture):
    columns, rows = (POINTS * picture.shape[1::-1]).astype(int).T
    return picture[rows, columns]


def shoot(boards, step_m=STEP_M, poses=(AHEAD, TURNED), knows="all", later=None, error_deg=0.2, size=SIZE):
    """The measured depth, the true distance at POINTS, and the board at each."""
    first, distance, index = photograph(boards, poses[0], size=size)
    second = photograph(later or boards, poses[1], step_m, size)[0]
    found = depth.measure(first, second, sensed(poses[0], knows), sensed(poses[1], knows, error_deg))
    return found, at_points(distance), at_points(index)


def assert_ordered(found, truth, least_share=0.5):
    assert found.reason == ""
    got = found.at(POINTS)
    known = np.isfinite(got)
    assert known.mean() > least_share
    got, truth = got[known], truth[known]
    assert (got[:, None] > got)[truth[:, None] > 1.2 * truth].mean() > 0.97


def assert_refused(found, *reasons):
    assert found.reason in reasons
    assert np.isnan(found.at(POINTS)).all()


@pytest.fixture(scope="module")
def pair():
    first, distance, _ = photograph(scene(), AHEAD)
    return first, photograph(scene(), TURNED, STEP_M)[0], at_points(distance)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    roll_deg=st.floats(-180, 180),
    turn_deg=st.tuples(*[st.floats(-5, 5)] * 3),
    side=st.sampled_from([-1, 1]),
    drift_m=st.tuples(*[st.floats(-0.15, 0.15)] * 2),
    knows=st.sampled_from(KNOWLEDGE),
)
def test_order_is_right_at_any_roll_and_to_either_side(seed, roll_deg, turn_deg, side, drift_m, knows):
    first = Pose.from_angles(0, roll_deg, heading_deg=0)
    second = Pose.from_angles(turn_deg[0], roll_deg + turn_deg[1], heading_deg=turn_deg[2])
    found, truth, _ = shoot(scene(seed), (0.25 * side, *drift_m), (first, second), knows)
    assert_ordered(found, truth, least_share=0.4)


def test_depth_is_in_steps_along_the_lens_axis(pair):
    first, second, truth = pair
    got = depth.measure(first, second, AHEAD, TURNED).at(POINTS)
    assert got.dtype == np.float32
    assert np.nanpercentile(abs(got * STEP_M[0] / truth - 1), 90) < 0.1


@pytest.mark.parametrize("knows", KNOWLEDGE)
def test_a_long_arc_around_the_subject_is_not_reversed(knows):
    # Turning back this far makes the background slide more than the foreground.
    found, truth, _ = shoot(scene(), (0.6, 0, 0), (AHEAD, Pose.from_angles(0, 0, heading_deg=-11)), knows)
    assert_ordered(found, truth, least_share=0.3)


@pytest.mark.parametrize("forward_m", [0.5, -0.5])
def test_walking_gives_depth_except_dead_ahead(forward_m):
    found, truth, _ = shoot(scene(), (0, forward_m, 0))
    assert_ordered(found, truth, least_share=0.3)
    assert np.isnan(found.at([[0.5, 0.5], [0.53, 0.47]])).all()


@pytest.mark.parametrize("error_deg", [-8, 8])
def test_the_pictures_outvote_a_disturbed_compass(error_deg):
    assert_ordered(*shoot(scene(), error_deg=error_deg)[:2])


@pytest.mark.parametrize(("size", "hfov_deg"), [((320, 240), 60), ((360, 640), 36)])
def test_other_photo_sizes_and_lenses(size, hfov_deg):
    poses = [replace(pose, hfov_deg=hfov_deg) for pose in (AHEAD, TURNED)]
    assert_ordered(*shoot(scene(), poses=poses, size=size)[:2], least_share=0.4)


def test_a_small_subject_before_a_wall_needs_the_measured_turn():
    boards = [Board(10), Board(4, half_side_m=0.5, seed=1)]
    poses = [replace(pose, hfov_deg=36) for pose in (AHEAD, TURNED)]
    assert_ordered(*shoot(boards, poses=poses)[:2])
    assert_refused(shoot(boards, poses=poses, knows="nothing")[0], depth.NO_PARALLAX)


def test_exposure_may_change(pair):
    first, second, truth = pair
    assert_ordered(depth.measure(first, (second * 0.6).astype(np.uint8), AHEAD, TURNED), truth)


@pytest.mark.parametrize("move_m", [(0, 0.1), (0.6, 0)], ids=["across the step", "overtaking it"])
def test_a_thing_that_moved_gets_no_depth(move_m):
    boards = scene()
    found, truth, index = shoot(boards, later=[*boards[:-1], boards[-1].moved(*move_m)])
    assert_ordered(found, truth, least_share=0.4)
    assert np.isnan(found.at(POINTS[index == 4])).mean() > 0.95


def test_plain_sky_gets_no_depth():
    found, _, index = shoot([Board(1000, contrast=0), *scene()[1:]])
    known = np.isfinite(found.at(POINTS))
    assert known[index > 0].mean() > 0.6
    assert known[index == 0].mean() < 0.05


@pytest.mark.parametrize("knows", KNOWLEDGE)
def test_no_depth_without_parallax(knows):
    assert_refused(shoot(scene(), (0, 0, 0), knows=knows)[0], depth.NO_PARALLAX)
    assert_refused(shoot(scene(scale=100), knows=knows)[0], depth.NO_PARALLAX)


def test_a_passer_by_does_not_give_depth_to_a_turn_on_the_spot():
    boards = scene()
    found, _, _ = shoot(boards, (0, 0, 0), later=[*boards[:-1], boards[-1].moved(0.2)])
    assert_refused(found, depth.NO_PARALLAX)


@pytest.mark.parametrize("heading_deg", [0, 30])
def test_a_flat_wall_has_no_depth(heading_deg):
    poses = [Pose.from_angles(0, 0, heading_deg=heading_deg - turn) for turn in (0, 3)]
    assert_refused(shoot([Board(2)], poses=poses)[0], depth.FLAT)


def test_near_and_far_are_not_guessed_through_a_long_lens():
    # So narrow a view hardly shows the turn, and the opposite step with more turn fits as well.
    poses = [Pose.from_angles(0, 0, 6, heading) for heading in (0, -0.3)]
    first, second = (photograph(scene(), AHEAD, (east_m, 0, 0))[0] for east_m in (0, 0.1))
    assert_refused(
        depth.measure(first, second, *(sensed(pose, "nothing") for pose in poses)), depth.AMBIGUOUS
    )


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda photo: np.full_like(photo, 200), depth.BLANK),
        (lambda photo: photo // 64, depth.BLANK),
        (lambda photo: cv2.GaussianBlur(photo, (0, 0), 4), depth.BLURRED),
        (lambda photo: cv2.GaussianBlur(photo, (31, 1), 6), depth.BLURRED),
        (lambda photo: photograph(scene(7), AHEAD)[0], depth.NOT_ONE_VIEW),
        (lambda photo: photo[:200], depth.TWO_SIZES),
    ],
    ids=["blank", "dark", "out of focus", "shaken", "elsewhere", "cropped"],
)
def test_either_photo_can_spoil_the_pair(pair, spoil, reason):
    first, second, _ = pair
    assert_refused(depth.measure(spoil(first), second, AHEAD, TURNED), reason)
    assert_refused(depth.measure(first, spoil(second), AHEAD, TURNED), reason)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (240, 320)])
def test_noise_of_any_shape_is_refused(shape):
    first, second = np.random.default_rng(0).integers(0, 256, (2, *shape, 3), np.uint8)
    assert_refused(
        depth.measure(first, second, Pose(), Pose()), depth.BLANK, depth.BLURRED, depth.NOT_ONE_VIEW
    )


def test_points_on_the_edge_count_and_points_beyond_do_not():
    found = depth.Depth(np.array([[1.0, 2.0], [3.0, 4.0]]))
    points = [[0, 0], [1, 0], [0.2, 1], [1.01, 0.5], [0.5, -0.01], [np.nan, 0]]
    np.testing.assert_array_equal(found.at(points), [1, 2, 3, np.nan, np.nan, np.nan])
    assert found.at(np.empty((0, 2))).shape == (0,)
