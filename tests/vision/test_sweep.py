"""Sweeps in the simulated world, with a swaying hand, a noisy sensor and an imperfect IMU."""

import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest

from drivers.simulated import SITES, World
from tests.vision.layers import photograph, scene
from vision import depth, sweep
from vision.geometry import Pose
from vision.ranks import spearman

SIZE = (480, 360)
SITE = next(iter(SITES.values()))
POINTS = np.random.default_rng(0).uniform(size=(600, 2))


@pytest.fixture(scope="module")
def world():
    return World()


def swept(world, site, across_m=0.0, turn_deg=0.0, count=6, seed=0):
    """Frames whose payload is their number, and the true depth of each at POINTS."""
    rng, frames, truths = np.random.default_rng(seed), [], []
    heading = np.radians(site.heading_deg)
    for i, part in enumerate(np.linspace(0, 1, count)):
        sway_m, sway_deg = rng.normal(0, 0.004, 3), rng.normal(0, 0.5, 3)
        stance = replace(
            site,
            east_m=site.east_m + part * across_m * np.cos(heading) + sway_m[0],
            north_m=site.north_m - part * across_m * np.sin(heading) + sway_m[1],
            height_m=site.height_m + sway_m[2],
            heading_deg=site.heading_deg + part * turn_deg + sway_deg[0],
            pitch_deg=site.pitch_deg + sway_deg[1],
            roll_deg=sway_deg[2],
        )
        seen = world.render(stance, SIZE)
        pitch, roll, yaw = rng.normal([stance.pitch_deg, stance.roll_deg, stance.heading_deg], 0.15)
        frames.append((noisy(seen.image, rng), Pose.from_angles(pitch, roll, 62, yaw), i))
        truths.append(seen.depth_m[tuple((POINTS * SIZE).astype(int).T[::-1])])
    return frames, truths


def noisy(image, rng):
    return np.clip(image + rng.normal(0, 2, image.shape), 0, 255).astype(np.uint8)


def blurred(frame, px=15):
    return cv2.blur(frame[0], (px, 1)), *frame[1:]


def assert_true_order(choice, truths):
    assert choice.depth.reason == ""
    got, truth = choice.depth.at(POINTS), truths[choice.frames[0]]
    known = np.isfinite(got + truth)
    assert known.mean() > 0.15
    assert spearman(got[known], truth[known]) > 0.9


@pytest.fixture(scope="module")
def sideways(world):
    return swept(world, SITE, 0.7, -3, count=8)


@pytest.fixture
def measures(monkeypatch):
    calls, measure = [], depth.measure_greys
    monkeypatch.setattr(depth, "measure_greys", lambda *pair: calls.append(1) or measure(*pair))
    return calls


def test_a_sweep_gives_the_first_frame_its_depth_with_one_measure(sideways, measures):
    choice = sweep.choose(sideways[0])
    assert choice.frames[0] == 0
    assert_true_order(choice, sideways[1])
    assert len(measures) == 1


def test_blurred_frames_are_passed_over(sideways):
    frames, truths = sideways
    choice = sweep.choose(each if each[2] in (1, 6) else blurred(each) for each in frames)
    assert choice.frames == (1, 6)
    assert_true_order(choice, truths)


def test_a_shaken_first_frame_gives_way_unless_it_must_be_kept(sideways):
    frames = [(*blurred(sideways[0][0], 5)[:2], "shaken"), *sideways[0]]
    assert depth.quality(depth.working_grey(frames[0][0]))[1] == ""
    assert sweep.choose(frames).frames[0] == 0
    assert sweep.choose(frames, keep_first=True).frames[0] == "shaken"


def test_with_nothing_sharp_the_least_blurred_is_chosen(sideways):
    choice = sweep.choose(blurred(each, 13 if each[2] == 2 else 25) for each in sideways[0][:4])
    assert (choice.frames, choice.depth.reason) == ((2,), depth.BLURRED)
    assert sweep.choose([]).frames == ()


def test_a_live_sweep_guides_until_it_has_enough(sideways):
    frames, truths = sideways
    live = sweep.Sweep()
    told = [live.add(*frame) for frame in (frames[0], blurred(frames[1]), *frames[1:])]
    assert [each.advice for each in told[:3]] == [sweep.FURTHER, depth.BLURRED, sweep.FURTHER]
    assert [each.share for each in told] == sorted(each.share for each in told)
    assert told[-1].enough
    assert_true_order(live.finish(), truths)


def assert_no_depth(frames):
    live = sweep.Sweep()
    assert not any(live.add(*frame).enough for frame in frames)
    for choice in (live.finish(), sweep.choose(frames)):
        assert choice.frames == (0,)
        assert choice.depth.distance is None
        assert "move further sideways" in choice.depth.reason


@pytest.mark.parametrize("site", list(SITES)[:3])
def test_a_turn_on_the_spot_gives_no_depth(world, site):
    assert_no_depth(swept(world, SITES[site], turn_deg=15, count=4)[0])


def test_a_far_view_gives_no_depth(world):
    high_up = replace(SITE, height_m=60, pitch_deg=-20)
    assert_no_depth(swept(world, high_up, 0.5, count=4)[0])


def test_flat_ground_from_above_gives_no_depth(world):
    assert_no_depth(swept(world, replace(SITE, pitch_deg=-85), 0.4, count=4)[0])


def test_a_long_sweep_of_a_wall_holds_few_frames_and_measures_seldom(measures):
    class Payload:
        pass

    rng, live, held = np.random.default_rng(0), sweep.Sweep(), weakref.WeakSet()
    wall = scene()[:1]
    for across_m in np.linspace(0, 4, 20):
        pose = Pose.from_angles(*rng.normal(0, 0.5, 2), heading_deg=-4 * across_m)
        held.add(payload := Payload())
        assert not live.add(noisy(photograph(wall, pose, (across_m, 0, 0))[0], rng), pose, payload).enough
    assert len(held) <= 8
    assert 1 <= len(measures) <= 4
    assert live.finish().depth.distance is None
