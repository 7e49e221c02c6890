import numpy as np
import pytest

from drivers.simulated import SITES, Stance, Walk, tour

HERE, THERE = Stance(0, 0, heading_deg=350), Stance(2, 1, heading_deg=10, pitch_deg=5)


def test_a_walk_meets_its_keyframes_and_holds_both_ends():
    walk = Walk([(1, HERE), (4, THERE), (6, THERE), (9, HERE)])
    assert walk.duration_s == 9
    assert [walk.at(t) for t in (-1, 1, 4, 5.2, 9, 99)] == [HERE, HERE, THERE, THERE, HERE, HERE]


def test_one_keyframe_is_a_standstill():
    assert Walk([(0, HERE)], loop=True).at(7) == HERE


def test_a_turn_goes_the_short_way_and_the_hand_sways():
    walk = Walk([(0, HERE), (4, THERE)])
    assert walk.at(2).world_from_camera[1, 2] > 0.99
    assert 0.2 < max(abs(walk.at(t).roll_deg) for t in np.arange(0, 4, 0.1)) < 1


def test_the_tour_rests_then_visits_every_site_and_loops():
    walk = tour()
    assert walk.at(0) == walk.at(3) == walk.at(walk.duration_s + 1) == SITES["Old barn"]
    assert set(SITES.values()) <= {walk.at(t) for t in np.arange(walk.duration_s)}


def test_the_tour_goes_at_walking_pace_with_no_jolt():
    walk = tour()
    position_m = walk.track(np.arange(0, walk.duration_s + 5, 0.01))[:, :3]
    assert 1 < np.linalg.norm(np.diff(position_m, axis=0), axis=1).max() / 0.01 < 2.2
    assert np.abs(np.diff(position_m, n=3, axis=0)).max() / 0.01**2 < 0.15  # m/s² from sample to sample


@pytest.mark.parametrize(
    ("keyframes", "cause"),
    [([], "at least one"), ([(1, HERE), (1, HERE)], "increase"), ([(0, HERE), (1, THERE)], "must end on")],
)
def test_impossible_walks_are_refused(keyframes, cause):
    with pytest.raises(ValueError, match=cause):
        Walk(keyframes, loop=True)
