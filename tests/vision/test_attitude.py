import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from vision.attitude import EPOCH, GYRO_ONLY, HAS_HEADING, SETTLED, AttitudeFilter

FIELD_UT = np.array([0.0, 20.0, -42.0])
START = Rotation.from_rotvec([1.0, -2.0, 0.5])
seeds = st.integers(0, 2**32 - 1)


def still(t):
    return Rotation.from_rotvec(np.zeros((len(t), 3)))


def waving(t):
    return Rotation.from_euler(
        "ZYX", np.column_stack([2 * np.sin(0.4 * t), np.sin(0.7 * t), np.sin(1.1 * t)])
    )


def turning(rate_deg_s, after_s=0):
    return lambda t: Rotation.from_rotvec(np.outer(np.maximum(t - after_s, 0), rate_deg_s), degrees=True)


def record(motion, seconds, start=START, bias_deg_s=0, field=FIELD_UT, push=0, t=None):
    """Noisy samples of a motion in world axes, and the true attitudes."""
    t = np.arange(0, seconds, 0.02) if t is None else t
    truth = motion(t) * start
    rate = (truth[:-1].inv() * truth[1:]).as_rotvec() / np.diff(t)[:, None]
    back = (motion(t - np.diff(t, prepend=t[0]) / 2) * start).inv()
    force = np.array([0, 0, 9.81]) + push * np.sin(np.outer(t, [5.0, 7.0, 11.0]))
    field = field(t) if callable(field) else field
    rate = np.vstack([rate[:1], rate]) + np.radians(bias_deg_s)
    samples = np.column_stack([t, rate, back.apply(force), back.apply(field)])
    samples[:, 1:] += np.random.default_rng(0).normal(size=(len(t), 9)) * np.repeat([0.002, 0.03, 0.4], 3)
    return samples, truth


def rotations(columns):
    return Rotation.from_quat(columns[..., [1, 2, 3, 0]])


def error_deg(states, truth):
    return np.degrees((rotations(states) * truth.inv()).magnitude())


def tilt_error_deg(states, truth):
    return np.degrees(np.arccos((rotations(states) * truth.inv()).apply([0, 0, 1])[:, 2].clip(-1, 1)))


def drift_deg(states):
    first, last = rotations(states[0, GYRO_ONLY]), rotations(states[-1, GYRO_ONLY])
    return np.degrees((first.inv() * last).magnitude())


def run(samples):
    return AttitudeFilter().update(samples)


def magnet(from_s, to_s):
    return lambda t: FIELD_UT + np.outer((t >= from_s) & (t < to_s), [30, 0, -15])


@given(seeds)
def test_starts_at_any_attitude(seed):
    samples, truth = record(still, 3, Rotation.random(random_state=seed))
    states = run(samples)
    assert tilt_error_deg(states, truth).max() < 1
    assert error_deg(states, truth)[-1] < 1.5
    assert not states[0, SETTLED]
    assert states[-1, SETTLED] and states[-1, HAS_HEADING]


def test_starts_exactly_upside_down():
    states = run(np.array([[0, 0, 0, 0, 0, 0, -9.81, 0, -20, 42]]))
    assert error_deg(states, Rotation.from_rotvec([np.pi, 0, 0])) < 1e-6


@pytest.mark.parametrize("compass_every", [1, 7])
def test_follows_a_carried_camera_at_uneven_steps(compass_every):
    t = np.cumsum(np.random.default_rng(1).uniform(0.002, 0.03, 2000))
    samples, truth = record(waving, None, push=3, t=t)
    samples[np.arange(len(t)) % compass_every > 0, 7:] = np.nan
    states = run(samples)
    assert tilt_error_deg(states, truth)[t > 6].max() < 1.5
    assert error_deg(states, truth)[t > 10].max() < 3
    assert states[t > 6][:, [SETTLED, HAS_HEADING]].all()
    assert not states[:, EPOCH].any()


@pytest.mark.parametrize("reading", [np.nan, 0, 500])
def test_without_a_compass_there_is_tilt_but_no_heading(reading):
    samples, truth = record(waving, 15)
    samples[:, 7:] = reading
    states = run(samples)
    assert tilt_error_deg(states, truth).max() < 1
    assert not states[:, HAS_HEADING].any()


@given(st.lists(st.integers(0, 300), max_size=20))
def test_batches_make_no_difference(cuts):
    samples, _ = record(waving, 6)
    samples[100:130, 1] = np.nan
    attitude = AttitudeFilter()
    parts = [attitude.update(part) for part in np.split(samples, sorted(cuts))]
    assert np.array_equal(np.vstack(parts), run(samples))


@given(st.integers(1, 148), st.integers(0, 6), st.sampled_from([np.nan, np.inf, -np.inf, -1e300]))
def test_a_bad_row_is_as_if_absent(row, column, value):
    samples, _ = record(waving, 3)
    samples[row, column] = value
    states = run(samples)
    assert np.array_equal(states[row], states[row - 1])
    assert np.array_equal(np.delete(states, row, 0), run(np.delete(samples, row, 0)))


def test_one_time_far_ahead_does_not_stop_the_filter():
    samples, truth = record(waving, 15)
    samples[100, 0] = 1e9
    assert error_deg(run(samples), truth)[-1] < 1


def test_a_gap_starts_an_epoch_and_unsettles():
    samples, truth = record(waving, 25, push=2)
    kept = np.r_[:500, 650:1250]
    states = run(samples[kept])
    assert states[:, EPOCH].tolist() == [0] * 500 + [1] * 600
    assert states[499, SETTLED] and not states[500, SETTLED] and states[-1, SETTLED]
    assert tilt_error_deg(states, truth[kept])[states[:, SETTLED] > 0].max() < 2.5


@pytest.mark.parametrize(("rate_deg_s", "epoch"), [(0, 0), (90, 1)])
def test_a_short_hole_is_a_gap_only_if_it_hides_a_turn(rate_deg_s, epoch):
    samples, _ = record(turning([0, 0, rate_deg_s], after_s=1.1), 2)
    assert run(np.delete(samples, np.s_[50:60], 0))[-1, EPOCH] == epoch


@pytest.mark.parametrize("compass", [FIELD_UT, np.full(3, np.nan)])
@pytest.mark.parametrize("bias_deg_s", [[0.3, -0.2, 0.4], [3, -2, 4], [30, -25, 20]])
def test_learns_bias_at_rest(bias_deg_s, compass):
    samples, truth = record(still, 20, bias_deg_s=bias_deg_s, field=compass)
    states = run(samples)
    assert drift_deg(states[-500:]) < 0.5
    assert states[250:, SETTLED].all()
    assert tilt_error_deg(states, truth)[states[:, SETTLED] > 0].max() < 1.5


@pytest.mark.parametrize("bias_deg_s", [[2, -1, 2], [4, 3, -4], [15, -20, 10]])
def test_learns_bias_in_motion(bias_deg_s):
    samples, truth = record(waving, 120, bias_deg_s=bias_deg_s, push=2)
    states = run(samples)
    assert tilt_error_deg(states, truth)[-500:].max() < 1
    assert error_deg(states, truth)[-500:].max() < 3
    assert tilt_error_deg(states, truth)[states[:, SETTLED] > 0].max() < 10


def test_follows_bias_as_the_chip_warms():
    samples, truth = record(still, 600)
    samples[:, 1:4] += np.radians(samples[:, :1] / 600)
    assert error_deg(run(samples), truth)[500:].max() < 2


@pytest.mark.parametrize("after_s", [0, 10])
@pytest.mark.parametrize("rate_deg_s", [[0, 0, 0.5], [0, 0, 1.5], [0, 0, 10], [0.5, 0, 0], [0, 3, 0]])
def test_slow_turning_is_not_bias(rate_deg_s, after_s):
    samples, truth = record(turning(rate_deg_s, after_s), 90)
    states = run(samples)
    assert drift_deg(states[-501:]) == pytest.approx(10 * max(rate_deg_s), abs=0.7)
    assert error_deg(states, truth)[100:].max() < 3


def test_a_pan_after_rest_is_not_bias_even_without_a_compass():
    samples, _ = record(turning([0, 0, 1], after_s=10), 50, field=np.full(3, np.nan))
    assert drift_deg(run(samples)) == pytest.approx(40, abs=2)


@pytest.mark.parametrize("motion", [still, waving])
def test_ignores_a_passing_magnet(motion):
    samples, truth = record(motion, 50, field=magnet(25, 40))
    states = run(samples)
    assert error_deg(states, truth)[200:].max() < 2
    assert states[:, HAS_HEADING].all()


@pytest.mark.parametrize(("motion", "seconds"), [(waving, 120), (still, 220)])
def test_takes_up_a_new_steady_field(motion, seconds):
    samples, truth = record(motion, seconds, field=magnet(30, np.inf))
    states = run(samples)
    assert error_deg(states, truth)[-1] == pytest.approx(np.degrees(np.arctan2(30, 20)), abs=3)
    assert states[-1, HAS_HEADING]


def test_recovers_from_a_disturbed_start():
    samples, truth = record(waving, 15, field=magnet(0, 5))
    assert error_deg(run(samples), truth)[-1] < 2


def test_heading_lapses_long_after_the_compass_stops():
    samples, _ = record(still, 140)
    samples[500:, 7:] = np.nan
    states = run(samples)
    assert states[3000, HAS_HEADING] and not states[-1, HAS_HEADING]
