import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load, save

from vision.arrays import UNKNOWN
from vision.geometry import Pose
from vision.labels import study


@given(st.integers(1, 1500), st.integers(1, 1500), st.floats(0, 0.999), st.sampled_from([0, UNKNOWN]))
def test_a_single_pixel_becomes_an_example_in_its_place(network, width, height, along, rest):
    mask = np.full((height, width), rest, np.uint8)
    x, y = int(along * width), int(along * height)
    mask[y, x] = 254
    pose = Pose.from_angles(10, 30)
    bundle = study(network, np.zeros((48, 64, 3), np.uint8), pose, mask)
    point = np.array([(x + 0.5) / width * 64, (y + 0.5) / height * 48])
    found = bundle["elevations_deg"][bundle["classes"] == 254]
    assert found == pytest.approx([pose.elevation_deg(point, (64, 48))], abs=0.1)


def test_a_mask_of_another_resolution_gives_the_same_areas(garden):
    image, mask = garden.photo(0)
    small, large = (study(garden.network, image, Pose(), mask.repeat(n, 0).repeat(n, 1)) for n in (1, 10))
    assert large["class_areas"] == pytest.approx(small["class_areas"], rel=0.03)


def test_a_bundle_is_small_and_survives_the_cache(garden):
    bundle = garden.lessons(1)[0].load()
    assert len(save(bundle)) < 3 * 45_000
    np.testing.assert_equal(load(save(bundle)), bundle)
