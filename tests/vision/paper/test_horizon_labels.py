import cv2
import numpy as np
import pytest

from vision.arrays import UNKNOWN, shares_of
from vision.geometry import Pose
from vision.labels import Lesson
from vision.paper.glance import Glance
from vision.paper.labels import Horizon, Settings, learner
from vision.paper.labels.labeller import describe
from vision.paper.labels.neighbours import Neighbours, histograms_of
from vision.paper.labels.patches import ABOVE, BELOW, NO_POSE, ON, ZONES, colour_counts, zones_of
from vision.paper.method import PaperMethod

LEVEL, UP, DOWN = (Pose.from_angles(pitch, 0) for pitch in (0.5, 70, -70))
GREEN, BLUE, RED = (40, 160, 40), (60, 90, 230), (200, 40, 40)
QUICK = Settings(texture=False)


def halves(top, bottom, shape=(480, 640)):
    picture = np.full(shape + np.shape(top), top, np.uint8)
    picture[shape[0] // 2 :] = bottom
    return picture


def lessons_of(method, *examples):
    return [Lesson(str(i), [0, 1], method.study(*each).copy) for i, each in enumerate(examples)]


def taught(settings, *examples):
    method = PaperMethod(settings)
    labeller = method.labeller(method.learn(lessons_of(method, *examples), 2, {}))
    return lambda image, pose: labeller.label(method.look(image, pose))


def test_colour_is_twenty_bins_for_each_channel():
    counts = colour_counts(Glance(halves((0, 128, 255), RED), Pose()))
    assert counts.shape == (300, 60)
    assert np.flatnonzero(counts[0]).tolist() == [0, 30, 59]
    assert np.flatnonzero(counts[-1]).tolist() == [15, 23, 43]
    assert set(counts.sum(axis=1)) == {3 * 32 * 32}


def test_a_patch_is_on_the_horizon_unless_all_four_corners_agree():
    def zones(pose, shape=(480, 640)):
        return zones_of(Glance(halves(RED, RED, shape), pose))

    assert zones(LEVEL).tolist() == [ABOVE] * 140 + [ON] * 20 + [BELOW] * 140
    assert zones(Pose.from_angles(0.5, 180)).tolist() == [BELOW] * 140 + [ON] * 20 + [ABOVE] * 140
    assert zones(Pose.from_angles(0.5, 90)).tolist() == ([ABOVE] * 10 + [ON] + [BELOW] * 9) * 15
    assert zones(LEVEL, (200, 90)).tolist() == [ABOVE] * 150 + [ON] * 15 + [BELOW] * 135
    assert [set(zones(pose)) for pose in (UP, DOWN, Pose())] == [{ABOVE}, {BELOW}, {NO_POSE}]


@pytest.mark.parametrize("texture", [False, True])
@pytest.mark.parametrize("horizon", Horizon)
def test_each_variant_picks_what_the_papers_own_formula_picks(horizon, texture):
    random = np.random.default_rng(0)

    def patches(count):
        bins = {"colours": 60, "words": 100} if texture else {"colours": 60}
        found = {name: random.gamma(0.1, size=(count, n)) for name, n in bins.items()}
        return found | {"zones": random.integers(3, size=count), "classes": np.arange(count)}

    def intersection(name):
        a, b = (each[name] / each[name].sum(axis=1, keepdims=True) for each in (asked, model))
        return np.minimum(a[:, None], b).sum(axis=2)

    model, asked = patches(150), patches(100)
    parts = [intersection(name) for name in ("colours", "words") if name in model]
    apart = abs(asked["zones"][:, None] - model["zones"])
    score = {
        Horizon.IGNORED: sum(parts),
        Horizon.RETRIEVAL_SETS: np.where(apart, -np.inf, sum(parts)),
        Horizon.CONCATENATION: sum(parts) + (apart == 0),
        Horizon.PENALTY: np.mean(parts, axis=0) - 0.1 * apart,
    }[horizon]
    matches = Neighbours(model).search(histograms_of(asked), np.ones((100, ZONES), bool))
    picked = matches.winners(Settings(horizon, texture).penalties()[asked["zones"]])
    assert picked.tolist() == score.argmax(axis=1).tolist()


def test_the_horizon_tells_tree_from_grass_of_one_colour():
    green = halves(GREEN, GREEN)
    label = taught(QUICK, (green, LEVEL, halves(0, 1)))
    assert shares_of(label(green, UP).cells(), 2).tolist() == [1, 0, 0]
    assert shares_of(label(green, DOWN).cells(), 2).tolist() == [0, 1, 0]


def test_texture_tells_apart_stripes_of_the_same_colours():
    y, x = np.mgrid[:480, :640]
    stripes = np.where((np.where(y < 256, x, y) // 4 % 2)[..., None], GREEN, BLUE).astype(np.uint8)
    truth = (y >= 256).astype(np.uint8)
    assert len(np.unique(describe(Glance(stripes, UP), None), axis=0)) == 1
    label = taught(Settings(), (stripes, UP, truth))
    got = label(stripes[::-1], UP).full_map(stripes, (640, 480), False)
    assert (got == truth[::-1]).mean() > 0.95
    # The camera rolls 40 degrees clockwise, so the picture turns the other way.
    turn = cv2.getRotationMatrix2D((320, 240), 40, 1)
    rolled, want = (cv2.warpAffine(each, turn, (640, 480)) for each in (stripes, truth + 1))
    got = label(rolled, Pose.from_angles(70, 40)).full_map(rolled, (640, 480), False)
    assert (got + 1 == want)[want > 0].mean() > 0.9


@pytest.mark.parametrize(("taught_at", "asked_at"), [(Pose(), LEVEL), (LEVEL, Pose()), (UP, DOWN)])
def test_two_small_dabs_teach_whatever_the_poses(taught_at, asked_at):
    mask = np.full((1500, 2000), UNKNOWN, np.uint8)
    mask[130, 130], mask[1310:1330, 510:530] = 0, 1
    got = taught(QUICK, (halves(BLUE, GREEN), taught_at, mask))(halves(BLUE, GREEN), asked_at)
    assert shares_of(got.cells(), 2) == pytest.approx([0.5, 0.5, 0], abs=0.04)


@pytest.mark.parametrize("level", [6, 128, 250])
def test_a_dark_or_blank_frame_is_unknown_unless_a_guess_is_asked_for(level):
    frame = (level + np.random.default_rng(0).integers(-4, 5, (480, 640, 3))).astype(np.uint8)
    got = taught(QUICK, (halves(BLUE, GREEN), LEVEL, halves(0, 1)))(frame, LEVEL)
    assert shares_of(got.cells(), 2).tolist() == [0, 0, 1]
    assert (got.full_map(frame, (33, 21), guess=False) == UNKNOWN).all()
    assert (got.full_map(frame, (33, 21), guess=True) < 2).all()


@pytest.mark.parametrize("count", [0, 1])
def test_with_nothing_annotated_all_is_unknown(count):
    image = halves(BLUE, GREEN)
    label = taught(Settings(), *[(image, LEVEL, halves(UNKNOWN, UNKNOWN))] * count)
    assert shares_of(label(image, LEVEL).cells(), 2).tolist() == [0, 0, 1]


def test_neither_the_order_of_lessons_nor_the_memo_changes_the_model(monkeypatch):
    monkeypatch.setattr(learner, "CODEBOOK_LESSONS", 2)
    random, method = np.random.default_rng(0), PaperMethod(Settings())
    mask = halves(UNKNOWN, UNKNOWN)
    mask[:40, :90], mask[400:, :40] = 0, 1
    lessons = lessons_of(
        method, *[(random.integers(256, size=(120, 160, 3), dtype=np.uint8), LEVEL, mask) for _ in range(4)]
    )
    fresh, memo = method.learn(lessons[:3], 2, {}), {}
    for before in (lessons[3:], lessons):
        method.learn(before, 2, memo)
        np.testing.assert_equal(method.learn(lessons[2::-1], 2, memo), fresh)
        assert lessons[3].key not in memo
