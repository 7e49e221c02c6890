import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy import stats

from drivers.simulated import SITES, World
from firmware.demo import stepped
from vision.depth import Depth
from vision.geometry import Pose
from vision.paper.glance import Glance
from vision.paper.places import Atlas, Measure, Settings, describe
from vision.paper.places.atlas import MOST_CANDIDATES, decide
from vision.paper.places.saliency import regions, saliency
from vision.paper.places.similarity import correlations, match, score
from vision.paper.places.skyline import skyline
from vision.places import Candidate

STANCES = list(SITES.values())


@pytest.fixture(scope="module")
def glance():
    world = World()
    return lambda at: Glance(world.render(at).image, Pose.from_angles(at.pitch_deg, at.roll_deg, 62))


@pytest.fixture(scope="module")
def views(glance):
    return [describe(glance(stance)) for stance in STANCES[:3]]


def made_up(seed, count=90):
    random = np.random.default_rng(seed)
    points = random.random((count, 2), np.float32)
    return {
        "points": points,
        "upright": points * 400,
        "depth": random.random(count, np.float32),
        "channels": np.arange(count, dtype=np.uint8) % 3,
        "descriptors": random.integers(0, 256, (count, 128), np.uint8),
    }


def score_of(query, view, **settings):
    return score(query, view, match(query, view), Settings(**settings))


def test_the_skyline_follows_the_roofs_and_passes_a_wire():
    image = np.full((200, 300, 3), (140, 180, 240), np.uint8)
    image[150:], image[80:, 100:200] = (60, 110, 40), (150, 70, 50)
    image[30] = 110
    line = skyline(image, np.ones((200, 300), bool))
    assert line[[40, 150, 260]] == pytest.approx([150, 80, 150], abs=4)


@pytest.mark.parametrize("odd", ["colour", "brightness", "direction"])
def test_the_odd_one_out_is_most_salient(odd):
    image, spot = np.full((360, 480, 3), 60, np.uint8), (330, 150)
    for x in range(30, 480, 60):
        for y in range(30, 360, 60):
            kind = odd if (x, y) == spot else ""
            half = np.array((4, 18) if kind == "direction" else (18, 4))
            colour = {"colour": (240, 90, 90), "brightness": (255,) * 3}.get(kind, (140,) * 3)
            cv2.rectangle(image, np.subtract((x, y), half), np.add((x, y), half), colour, -1)
    salience = saliency(image)
    assert np.unravel_index(salience.argmax(), salience.shape)[::-1] == pytest.approx(spot, abs=25)
    chosen = regions(salience, np.ones(salience.shape, bool))
    assert chosen[spot[::-1]]
    assert not chosen.all()


@pytest.mark.parametrize("seed", range(5))
def test_equation_one_with_ties_and_unknown_depths(seed):
    random = np.random.default_rng(seed)
    here = random.integers(0, 6, (40, 3)).astype(float)
    there, weights = here + random.integers(0, 4, (40, 3)), random.dirichlet([1, 1, 1])
    here[:9, 2] = np.nan
    axes = np.array(
        [
            [each(a, b, nan_policy="omit").statistic for each in (stats.spearmanr, stats.kendalltau)]
            for a, b in zip(here.T, there.T, strict=True)
        ]
    )
    assert correlations(here, there, weights) == pytest.approx(weights @ axes)
    here[:, 2] = np.nan
    assert correlations(here, there, weights) == pytest.approx(weights[:2] @ axes[:2] / weights[:2].sum())


def test_the_score_is_share_times_order():
    view = made_up(0)
    half = {name: np.concatenate([view[name][:45], made_up(1)[name][45:]]) for name in view}
    assert score_of(half, view) == pytest.approx(0.5)
    inside_out = view | {"depth": -view["depth"]}
    assert score_of(inside_out, view) == pytest.approx(1 / 3)
    assert score_of(inside_out, view, weights=(1, 1, 0)) == pytest.approx(1)
    shuffled = view | {name: made_up(1)[name] for name in ("upright", "depth")}
    assert score_of(shuffled, view, measure=Measure.SHARE) == 1
    assert score_of(shuffled, view, measure=Measure.EPIPOLAR) < 0.25
    assert score_of(shuffled, view) < 0.15


def test_a_match_is_unambiguous_and_within_one_channel():
    view = made_up(0)
    assert sorted(match(view, view).tolist()) == [[i, i] for i in range(90)]
    doubled = {name: np.concatenate([part, part]) for name, part in view.items()}
    assert not len(match(view, doubled))
    doubled["descriptors"][:90] ^= 1
    assert sorted(match(doubled, view).tolist()) == [[90 + i, i] for i in range(90)]
    assert not len(match(view, view | {"channels": (view["channels"] + 1) % 3}))


@pytest.mark.parametrize(
    ("scores", "place"),
    [
        ([("a", 0.021)], "a"),
        ([("a", 0.019)], None),
        ([("a", 0.1), ("b", 0.119)], None),
        ([("a", 0.1), ("b", 0.121)], "b"),
        ([("a", 0.1), ("a", 0.11), ("b", 0.05)], "a"),
    ],
)
def test_the_decision(scores, place):
    answer = decide(made_up(0), [Candidate(name, 0, value, None) for name, value in scores], Settings())
    assert answer.place == place
    assert bool(answer.reason) == (place is None)


def test_every_view_is_checked_and_none_is_held():
    loaded = []

    def load(row):
        assert not any(each() is not None for each in loaded)
        view = made_up(row)
        loaded.append(weakref.ref(view["descriptors"]))
        return view

    answer = Atlas(list(map(str, range(50))), load, Settings()).recognize(made_up(37))
    assert (answer.place, len(loaded), len(answer.candidates)) == ("37", 50, MOST_CANDIDATES)


@pytest.mark.parametrize("roll_deg", [0, 40, 90])
def test_a_place_is_known_from_a_step_away_at_any_roll(glance, views, roll_deg):
    query = describe(glance(replace(stepped(STANCES[1], 0.4), roll_deg=roll_deg)))
    for measure in Measure:
        assert Atlas("abc", views.__getitem__, Settings(measure)).recognize(query).place == "b"
    assert Atlas("ac", views[::2].__getitem__, Settings()).recognize(query).place is None


def test_look_alike(views):
    atlas = Atlas("abcd", [*views, views[0]].__getitem__, Settings())
    assert (atlas.look_alike(views[0], "a"), atlas.look_alike(views[1], "b")) == ("d", None)


def test_features_keep_their_depth_and_avoid_what_is_ignored(glance):
    ramp = Depth(np.tile(np.linspace(0, 1, 200), (100, 1)))
    scene = describe(glance(STANCES[0]), ramp, np.array([[True, False]]))
    assert set(scene["channels"]) == {0, 1, 2}
    assert scene["points"][:, 0].min() > 0.49
    assert scene["depth"] == pytest.approx(scene["points"][:, 0], abs=0.01)


@pytest.mark.parametrize("kind", ["dark", "blank", "blurred", "sky", "sliver"])
def test_a_useless_frame_has_no_place_and_matches_none(glance, views, kind):
    noise = np.random.default_rng(0).integers(0, 6, (480, 640, 3), np.uint8)
    image = {
        "dark": lambda: glance(STANCES[0]).image // 16 + noise,
        "blank": lambda: 128 + noise,
        "blurred": lambda: cv2.GaussianBlur(glance(STANCES[0]).image, (0, 0), 25),
        "sky": lambda: glance(replace(STANCES[0], pitch_deg=70)).image,
        "sliver": lambda: noise[:1],
    }[kind]()
    scene = describe(Glance(image, Pose()))
    answer = Atlas("abc", views.__getitem__, Settings()).recognize(scene)
    assert (answer.place, answer.reason) == (None, "too dark, blurred or bare to tell")
    assert Atlas("a", [scene].__getitem__, Settings()).recognize(views[1]).place is None
