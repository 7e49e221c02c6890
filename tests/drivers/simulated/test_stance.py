import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from drivers.simulated import Stance
from vision.geometry import Pose

angles = st.floats(-180, 180)


def test_a_level_camera_facing_north_has_east_on_its_right():
    right, down, forward = Stance(0, 0).world_from_camera.T
    np.testing.assert_allclose([right, down, forward], [[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def test_rolling_clockwise_lowers_the_right_side():
    np.testing.assert_allclose(Stance(0, 0, roll_deg=90).world_from_camera[:, 0], [0, 0, -1], atol=1e-12)


@given(angles, angles, angles)
def test_a_stance_means_what_a_pose_means(heading, pitch, roll):
    stance = Stance(0, 0, heading_deg=heading, pitch_deg=pitch, roll_deg=roll)
    pose = Pose.from_angles(pitch, roll, heading_deg=heading)
    np.testing.assert_allclose(stance.world_from_camera, pose.world_from_camera, atol=1e-12)
