import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from vision.quaternion import multiply, rotate, slerp, turn_by, upright

pairs = st.integers(0, 2**32 - 1).map(lambda seed: Rotation.random(2, random_state=seed))
vectors = st.tuples(*[st.integers(-9, 9)] * 3)


def plain(rotation):
    return tuple(np.roll(rotation.as_quat(), 1))


def same(quaternion, rotation):
    return abs(np.dot(quaternion, plain(rotation))) == pytest.approx(1, abs=1e-12)


@given(pairs, vectors)
def test_products_and_turns_match_scipy(pair, vector):
    assert same(multiply(plain(pair[0]), plain(pair[1])), pair[0] * pair[1])
    assert rotate(plain(pair[0]), vector) == pytest.approx(pair[0].apply(vector))
    assert same(turn_by(vector, 0.3), Rotation.from_rotvec(np.multiply(vector, 0.3)))


@given(pairs, st.floats(0, 1), st.sampled_from([1, -1]))
def test_slerp_takes_the_shorter_way(pair, share, sign):
    end = tuple(np.multiply(plain(pair[1]), sign))
    assert same(slerp(plain(pair[0]), end, share), Slerp([0, 1], pair)(share))


@given(vectors)
def test_upright_points_a_vector_up(vector):
    assert rotate(upright(vector), vector) == pytest.approx([0, 0, np.linalg.norm(vector)], abs=1e-9)
