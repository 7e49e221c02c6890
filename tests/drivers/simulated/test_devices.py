import io
from threading import Event

import cv2
import numpy as np
import pytest
from PIL import Image

from drivers.clock import SteppedClock
from drivers.simulated import Stance, Walk, simulated_rig

START = Stance(0, 10, heading_deg=340)
END = Stance(1.5, 11, 1.2, heading_deg=70, pitch_deg=-30, roll_deg=25)
WALK = Walk([(0, START), (4, START), (7, END)])


def make_rig(world, start_s=0.0, **options):
    clock = SteppedClock(0.0, "boot")
    clock.wait_until(start_s, Event())
    return simulated_rig(world, WALK, clock, **options)


def read_until(rig, *times_s):
    batches = []
    for t_s in times_s:
        rig.clock.wait_until(t_s, Event())
        batches.append(rig.imu.read())
        while batches[-1].until_s < t_s:
            batches.append(rig.imu.read())
    return np.vstack([batch.samples for batch in batches])


def test_at_rest_the_imu_feels_gravity_and_a_field_that_dips_north(world):
    rig = make_rig(world)
    gyro, force, field = np.split(read_until(rig, 3)[:, 1:], 3, axis=1)
    world_from_imu = START.world_from_camera @ rig.camera_from_imu
    np.testing.assert_allclose(world_from_imu @ force.mean(axis=0), [0, 0, 9.81], atol=0.01)
    np.testing.assert_allclose(world_from_imu @ field.mean(axis=0), [0, 20, -44], atol=0.15)
    assert 0.001 < np.linalg.norm(gyro.mean(axis=0)) < 0.01
    assert gyro.std(axis=0) == pytest.approx(0.002, rel=0.2)


@pytest.mark.parametrize("options", [{}, {"camera_from_imu": cv2.Rodrigues(np.array([0.3, -1.1, 2.0]))[0]}])
def test_the_imu_integrates_back_to_the_walk(world, options):
    rig = make_rig(world, **options)
    samples = read_until(rig, 7)
    bias = samples[:400, 1:4].mean(axis=0)
    world_from_imu = START.world_from_camera @ rig.camera_from_imu
    position_m, velocity = START.position_m, np.zeros(3)
    for sample in samples[400:]:
        half_turn = cv2.Rodrigues((sample[1:4] - bias) * 0.005)[0]
        world_from_imu = world_from_imu @ half_turn
        velocity += (world_from_imu @ sample[4:7] - [0, 0, 9.81]) * 0.01
        position_m += velocity * 0.01
        world_from_imu = world_from_imu @ half_turn
    np.testing.assert_allclose(world_from_imu @ rig.camera_from_imu.T, END.world_from_camera, atol=0.003)
    np.testing.assert_allclose(position_m, END.position_m, atol=0.05)


def test_samples_depend_on_the_seed_and_not_on_how_reads_fall(world):
    whole = read_until(make_rig(world), 9)
    np.testing.assert_allclose(read_until(make_rig(world), 0, 0.99, 1, 1.004, 5.37, 9), whole, atol=1e-12)
    assert not np.allclose(read_until(make_rig(world, seed=1), 9), whole)


def test_the_imu_keeps_one_sample_ahead_of_the_clock(world):
    rig = make_rig(world, start_s=50)
    np.testing.assert_allclose(read_until(rig, 50.255)[:, 0], 50 + np.arange(27) / 100)
    nothing_new = rig.imu.read()
    assert nothing_new.samples.shape == (0, 10)
    assert nothing_new.until_s == pytest.approx(50.26)
    rig.clock.wait_until(3600, Event())
    backlog = rig.imu.read()
    assert (len(backlog.samples), backlog.until_s) == (400, backlog.samples[-1, 0])


def test_the_camera_shows_the_walk_at_the_clocks_time(world):
    rig = make_rig(world, start_s=50, size=(320, 240))
    rig.clock.wait_until(55.5, Event())
    exposure = rig.camera.capture()
    assert exposure.monotonic_s == 55.5
    truth = world.render(WALK.at(5.5), (320, 240), rig.hfov_deg).image
    assert cv2.absdiff(np.asarray(Image.open(io.BytesIO(exposure.jpeg))), truth).mean() < 5


def test_photos_from_one_spot_differ_by_seeded_noise(world):
    rig = make_rig(world)
    first = rig.camera.capture()
    assert make_rig(world).camera.capture() == first
    rig.clock.wait_until(1, Event())
    assert rig.camera.capture().jpeg != first.jpeg
