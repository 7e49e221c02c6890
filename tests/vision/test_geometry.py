import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from vision.geometry import Pose, matrix_from_quaternion

SIZE = (640, 480)
pitches, rolls, headings = st.floats(-89, 89), st.floats(-179, 179), st.floats(0, 359)
rotations = st.integers(0, 2**32 - 1).map(lambda seed: Rotation.random(random_state=seed))


@given(rotations, st.sampled_from([1, -1, 0.01, 30]))
def test_quaternion_of_any_length_matches_scipy(rotation, length):
    matrix = matrix_from_quaternion(np.roll(rotation.as_quat(), 1) * length)
    assert matrix == pytest.approx(rotation.as_matrix())


@given(pitches, rolls, headings)
def test_angles_follow_the_conventions(pitch_deg, roll_deg, heading_deg):
    pose = Pose.from_angles(pitch_deg, roll_deg, heading_deg=heading_deg)
    expected = Rotation.from_euler("ZXZ", [-heading_deg, pitch_deg - 90, roll_deg], degrees=True)
    assert pose.world_from_camera == pytest.approx(expected.as_matrix(), abs=1e-9)
    pitch, roll = np.radians([pitch_deg, roll_deg])
    up = [-np.sin(roll) * np.cos(pitch), -np.cos(roll) * np.cos(pitch), np.sin(pitch)]
    assert pose.up == pytest.approx(up, abs=1e-9)


@given(st.sampled_from([-90, 90]) | pitches, rolls, headings)
def test_angles_give_back_the_rotation_even_straight_up(pitch_deg, roll_deg, heading_deg):
    pose = Pose.from_angles(pitch_deg, roll_deg, heading_deg=heading_deg)
    pitch_deg, roll_deg, heading_deg = pose.angles_deg()
    again = Pose.from_angles(pitch_deg, roll_deg, heading_deg=heading_deg)
    assert again.world_from_camera == pytest.approx(pose.world_from_camera, abs=1e-9)


def test_what_was_not_measured_is_unknown():
    assert Pose().angles_deg() == (None, None, None)
    assert Pose().horizon(SIZE) is None
    assert Pose().elevation_deg(np.zeros((1, 2)), SIZE) is None
    assert Pose.from_angles(10, 20).angles_deg()[2] is None
    assert Pose.from_angles(10, 20, heading_deg=0).angles_deg()[2] == 0


def test_rays_span_the_field_of_view():
    rays = Pose(hfov_deg=90).rays(np.array([[0, 240], [320, 240], [320, 560]]), SIZE)
    assert rays == pytest.approx(np.array([[-1, 0, 1], [0, 0, 2**0.5], [0, 1, 1]]) / 2**0.5)


@given(pitches, rolls)
def test_the_middle_is_at_the_pitch(pitch_deg, roll_deg):
    elevation = Pose.from_angles(pitch_deg, roll_deg).elevation_deg(np.array([320, 240]), SIZE)
    assert elevation == pytest.approx(pitch_deg, abs=1e-6)


@given(st.floats(-20, 20), rolls)
def test_the_horizon_runs_edge_to_edge_at_no_elevation(pitch_deg, roll_deg):
    pose = Pose.from_angles(pitch_deg, roll_deg)
    ends = pose.horizon(SIZE)
    assert pose.elevation_deg(ends, SIZE) == pytest.approx([0, 0], abs=1e-6)
    assert abs(ends / SIZE - 0.5).max(axis=1) == pytest.approx([0.5, 0.5])


def test_the_horizon_sinks_with_pitch_and_rises_to_the_right_with_roll():
    assert (Pose.from_angles(10, 0).horizon(SIZE)[:, 1] > 240).all()
    left, right = sorted(Pose.from_angles(0, 10).horizon(SIZE).tolist())
    assert right[1] < 240 < left[1]
    assert Pose.from_angles(60, 30).horizon(SIZE) is None
