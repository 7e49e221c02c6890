import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vision.places.matching import SIDE_WEIGHT, Grid, _with_surroundings, match
from vision.places.order import judge

SHAPES = st.tuples(st.integers(2, 9), st.integers(2, 9))


def grid(features, inside=None):
    inside = np.ones(features.shape[:2], bool) if inside is None else inside
    each = np.ones(inside.sum(), np.float32)
    return Grid(
        {
            "inside": inside,
            "features": features[inside],
            "detail": each,
            "weights": each,
            "depth": each * np.nan,
        }
    )


@given(SHAPES, SHAPES, st.integers(0, 99))
def test_matches_are_one_to_one_and_the_score_is_a_share(first, second, seed):
    random = np.random.default_rng(seed)
    query, view = (
        grid(random.normal(size=(*shape, 8)), (random.random(shape) < 0.8) | np.eye(*shape, dtype=bool))
        for shape in (first, second)
    )
    matches = match(query, view)
    assert len(set(matches.here)) == len(set(matches.there)) == len(matches.strength)
    assert (matches.there >= 0).all()
    assert 0 <= judge(query, view, matches)[0] <= 1


def test_surroundings_are_a_tall_cross():
    alike = np.zeros((7 * 6, 7 * 4), np.float32)
    alike[3 * 6 + 2, 3 * 4 + 1] = 1
    total = _with_surroundings(alike, 6, 4).reshape(7, 6, 7, 4)
    assert [total[row, 2, row, 1] for row in range(7)] == [0, 1, 2, 3, 2, 1, 0]
    assert total[3, 1, 3, 0] == total[3, 3, 3, 2] == SIDE_WEIGHT
    assert np.count_nonzero(total) == 7


def test_the_frame_edge_is_no_landmark():
    same = grid(np.random.default_rng(0).normal(size=(5, 6, 32)))
    matches = match(same, same)
    assert (
        matches.here.tolist()
        == matches.there.tolist()
        == np.arange(30).reshape(5, 6)[1:-1, 1:-1].ravel().tolist()
    )
