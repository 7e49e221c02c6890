import numpy as np

from vision import questions
from vision.labels.features import grid_points
from vision.labels.labelling import Evidence

POINTS = grid_points((20, 15))
X, Y = POINTS.T
IMAGE = np.random.default_rng(0).integers(60, 255, (30, 40, 3), np.uint8)


def survey(kinds, doubtful, closed=None):
    """A photo whose anchors are each of one kind, sure of class 3 unless doubtful."""
    votes = np.where(doubtful, [[0.49], [0.51]], [[1], [0]]).astype(np.float32)
    features = np.eye(4, dtype=np.float32)[kinds]
    return questions.survey(Evidence(POINTS, votes, np.ones(300), features, np.array([3, 7])), IMAGE, closed)


def test_the_common_doubt_comes_first_and_is_asked_once():
    common, rare = survey(1 * (X < 0.5), X < 0.5), survey(2 * (X > 0.7), X > 0.7)
    first, second = questions.choose([rare, common, common], 2)
    assert (first.survey, first.ranked, first.x < 0.5) == (1, [7, 3], True)
    assert (second.survey, second.x > 0.7) == (0, True)
    assert questions.choose_photos([rare, common, common], 2) == [1, 0]


def test_a_region_is_preferred_to_an_edge():
    doubtful = (abs(X - 0.125) < 0.01) | ((X > 0.7) & (Y > 0.7))
    assert questions.choose([survey(1 * doubtful, doubtful)], 1)[0].x > 0.7


def test_closed_parts_are_never_asked_about():
    closed = np.zeros((600, 800), np.uint8)
    closed[:, :400] = 1
    chosen = questions.choose([survey(1 * (X < 0.5), X < 0.5, closed)], 20)
    assert min(each.x for each in chosen) > 0.55
    assert questions.choose([survey(1 * (X < 0.5), X < 0.5, closed + 1)], 20) == []
