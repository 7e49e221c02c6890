import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision.places.decision import chance_score, doubt, leans

QUERY = {"detail": np.ones(9), "tone": np.array([1.0, 0.0])}


@pytest.mark.parametrize(
    ("scores", "named"),
    [
        ([0.06], True),
        ([0.04], False),
        ([0.06, 0.03, 0.03], True),
        ([0.06, 0.05, 0.05], False),  # barely above a crowd
        ([0.40, 0.30, 0.30], True),  # neighbouring places share much of a view
        ([0.40, 0.39], False),
    ],
)
def test_a_name_needs_a_score_and_a_lead(scores, named):
    assert (doubt(QUERY, scores, chance=0.05) == "") == named


@given(st.lists(st.floats(0, 1), min_size=2, max_size=9))
def test_a_further_rival_never_earns_a_name(scores):
    scores = sorted(scores, reverse=True)
    assert doubt(QUERY, scores, 0.05) or not doubt(QUERY, scores[:-1], 0.05)


def test_the_bar_rises_with_likeness_with_perspective_and_with_the_number_of_views():
    usual = chance_score(0.5, 0, 1)
    assert usual == chance_score(0.1, 1, 10)
    assert usual < min(chance_score(0.9, 0, 1), chance_score(0.5, 9, 1), chance_score(0.5, 0, 10_000))


@pytest.mark.parametrize(
    ("scores", "leaning"), [([0.047], True), ([0.047, 0.02], True), ([0.047, 0.04], False), ([0.03], False)]
)
def test_a_leaning_is_near_the_bar_and_well_ahead(scores, leaning):
    assert leans(QUERY, scores, 0.05) == leaning
    assert not leans(QUERY | {"detail": np.zeros(9)}, scores, 0.05)
