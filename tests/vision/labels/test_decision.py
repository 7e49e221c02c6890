import numpy as np
import pytest

from vision.labels import learn
from vision.labels.context import Verdict
from vision.labels.decision import decide

POINTS = 100


@pytest.fixture(scope="module")
def model(garden):
    return learn(garden.lessons(), 3) | {"trust_in_axes": np.ones(1, np.float32)}


def known(model, confidence, distance):
    """Of a photo in the colours of the garden's sky, which always wins."""
    colours = np.linspace([60, 7, -45], [78, 0, -35], POINTS, dtype=np.float32)
    votes = np.repeat(np.float32([[1], [0], [0]]), POINTS, axis=1)
    evidence = (np.full(POINTS, each, np.float32) for each in (confidence, distance, 0))
    return decide(model, Verdict(votes, *evidence), colours).margin > 0


def test_strangeness_is_forgiven_only_if_the_whole_photo_has_it_and_only_so_far(model):
    assert known(model, 0.9, 0.9).all()
    half = np.arange(POINTS) < POINTS // 2
    np.testing.assert_equal(known(model, 0.9, np.where(half, 0.4, 0.9)), half)
    assert not known(model, 0.9, 1.3).any()


def test_a_low_score_is_enough_among_classes_that_are_alike(model):
    assert not known(model, 0.25, 0.5).any()
    assert known(model | {"usual_confidence": np.float32([0.7])}, 0.25, 0.5).all()
