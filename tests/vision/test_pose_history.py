import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision.pose_history import PoseHistory


def spin(from_s, to_s):
    """A level sensor that turns at 1 rad/s, with no compass."""
    t = np.arange(round(from_s * 100), round(to_s * 100) + 1) / 100
    return np.column_stack([t, np.tile([0, 0, 1, 0, 0, 9.81, np.nan, np.nan, np.nan], (len(t), 1))])


def history_of(*batches, **options):
    history = PoseHistory(**options)
    for batch in batches:
        history.add(batch)
    return history


@given(st.floats(0, 5))
def test_gives_the_pose_between_samples(t_s):
    attitude = history_of(spin(0, 2), spin(2, 5)).at(t_s)
    expected = pytest.approx([np.cos(t_s / 2), 0, 0, np.sin(t_s / 2)], abs=1e-9)
    assert attitude.gyro_only == expected
    assert attitude.world_from_imu == expected
    assert not attitude.has_heading


def test_knows_nothing_outside_what_it_saw():
    history = history_of(spin(1, 2), spin(3, 8))
    assert [history.at(t_s) for t_s in (0.9, 2.5, 8.1, np.nan)] == [None] * 4
    assert [history.at(t_s).epoch for t_s in (0.99, 2, 3, 8.01)] == [0, 0, 1, 1]
    assert [history.at(t_s).settled for t_s in (3.1, 8)] == [False, True]


def test_bad_samples_are_not_poses():
    samples = spin(0, 3)
    samples[:50, 1] = samples[100:200, 4] = np.nan
    assert history_of(samples[:0], samples[:50]).at(0) is None
    assert [history_of(samples).at(t_s) is None for t_s in (0.2, 0.7, 1.5, 2.5)] == [True, False, True, False]


def test_forgets_beyond_its_span():
    history = history_of(spin(0, 10), span_s=2)
    assert history.at(7.9) is None
    assert history.at(8.1) is not None


def test_outlives_one_time_far_ahead():
    samples = spin(0, 3)
    samples[100, 0] = 1e9
    history = history_of(samples[:101], samples[101:])
    assert history.at(2.5) is not None
    assert history.at(1e9) is None
