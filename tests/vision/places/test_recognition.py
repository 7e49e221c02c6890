"""Recognition from photo to answer, on drawn scenes."""

import cv2
import numpy as np
import pytest
import safetensors.numpy

from vision.depth import Depth
from vision.geometry import Pose
from vision.places import Atlas, describe, keep
from vision.sight import look

UPRIGHT = Pose()


def photo(seed, shift_px=0):
    """A 320x240 window on a wider wall of shapes."""
    random = np.random.default_rng(seed)
    wall = np.full((240, 400, 3), 128, np.uint8)
    for _ in range(150):
        corners = random.integers((0, 0), (400, 240)) + random.integers(-35, 35, (random.integers(3, 6), 2))
        cv2.fillPoly(wall, [corners.astype(np.int32)], random.integers(0, 256, 3).tolist())
    return np.ascontiguousarray(wall[:, shift_px : shift_px + 320])


def atlas(views, places):
    return Atlas(np.array([view["gist"] for view in views]), places, views.__getitem__)


@pytest.fixture(scope="module")
def see(network):
    return lambda image, pose=UPRIGHT, depth=None: describe(look(network, image, pose), depth)


@pytest.fixture(scope="module")
def views(see):
    """Through the file format that they are cached in."""
    return [safetensors.numpy.load(safetensors.numpy.save(keep(see(photo(seed))))) for seed in range(12)]


@pytest.mark.parametrize("count", [1, 2, 12])
def test_names_a_place_from_aside_in_dimmer_light(see, views, count):
    found = atlas(views[:count], "abcdefghijkl"[:count]).recognize(see(photo(0, 40) // 2))
    assert (found.place, found.reason, found.candidates[0].view) == ("a", "", 0)


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("seed", range(20, 26))
def test_somewhere_else_gets_candidates_but_no_name(see, views, count, seed):
    found = atlas(views[:count], "abcdefghijkl"[:count]).recognize(see(photo(seed)))
    scores = [candidate.score for candidate in found.candidates]
    assert found.place is None
    assert found.reason
    assert scores
    assert scores == sorted(scores, reverse=True)


def test_matches_join_the_same_things(see, views):
    query = see(photo(0, 32))
    here, there = atlas(views[:1], "a").recognize(query).candidates[0].matches.T
    moved_px = (views[0]["points"][there] - query["points"][here]) * (320, 240)
    assert len(here) > 100
    assert (abs(moved_px - (32, 0)) < 1).all(axis=1).mean() > 0.95


@pytest.mark.parametrize("roll_deg", [30, 90, -135, 180])
def test_names_a_place_at_any_roll(see, views, roll_deg):
    turned = cv2.warpAffine(photo(3), cv2.getRotationMatrix2D((160, 120), roll_deg, 1), (320, 240))
    query = see(turned, Pose.from_angles(0, roll_deg))
    assert (abs(query["points"] - 0.5) <= 0.5).all()
    assert atlas(views, "abcdefghijkl").recognize(query).place == "d"


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((240, 320, 3)),
        np.full((240, 320, 3), 255),
        np.random.default_rng(0).normal(6, 2, (480, 640, 3)).clip(0),
        np.linspace((60, 120, 230), (200, 220, 255), 240)[:, None].repeat(320, axis=1),
        cv2.GaussianBlur(photo(0), (0, 0), 25),
    ],
    ids=["black", "white", "dark noise", "clear sky", "blurred"],
)
def test_a_bare_frame_is_nowhere_even_if_it_was_taught(see, image):
    query = see(image.astype(np.uint8))
    found = atlas([keep(query)], "a").recognize(query)
    assert found.place is None
    assert "bare" in found.reason


@pytest.mark.parametrize("shape", [(1, 1), (8, 900), (900, 8)])
def test_odd_shapes_get_no_place(see, views, shape):
    assert atlas(views, "abcdefghijkl").recognize(see(cv2.resize(photo(40), shape))).place is None


def test_an_empty_atlas(see):
    found = atlas([], []).recognize(see(photo(0)))
    assert (found.place, found.candidates) == (None, [])
    assert "taught" in found.reason


def test_views_of_one_place_are_not_rivals(see, views):
    found = atlas([views[0], views[0], views[1]], "aab").recognize(see(photo(0, 20)))
    assert found.place == "a"
    assert [candidate.place for candidate in found.candidates] == ["a", "b"]


@pytest.mark.parametrize("copies", [1, 20, 200])
def test_a_twin_is_noticed_however_many_views_the_other_has(see, views, copies):
    found = atlas([views[0]] * (copies + 1), ["a"] * copies + ["b"]).recognize(see(photo(0, 20)))
    assert found.place is None
    assert "two places" in found.reason


def test_depth_order_tells_twins_apart(see):
    ramp = np.linspace(1, 9, 320, dtype=np.float32)[None].repeat(240, axis=0)
    twins = [keep(see(photo(0), depth=Depth(distance))) for distance in (ramp, 10 - ramp)]
    assert atlas(twins, "ab").recognize(see(photo(0, 20), depth=Depth(ramp**2))).place == "a"
    assert atlas(twins, "ab").recognize(see(photo(0, 20), depth=Depth(1 / ramp))).place == "b"
    assert atlas(twins, "ab").recognize(see(photo(0, 20))).place is None


def test_the_same_things_in_another_order_score_less(see, views):
    def score(image):
        return np.arctanh(atlas(views[:1], "a").recognize(see(image)).candidates[0].score)

    in_place = score(photo(0))
    assert score(np.vstack(np.split(photo(0), 3)[::-1])) < 0.5 * in_place
    assert score(np.hstack(np.split(photo(0), 4, axis=1)[::-1])) < 0.7 * in_place


def test_a_large_atlas_reads_only_a_few_views(see, views):
    gists = np.random.default_rng(0).integers(0, 256, (10_000, len(views[0]["gist"])), np.uint8)
    gists[7777] = views[0]["gist"]
    read = []

    def load(view):
        read.append(view)
        return views[0 if view == 7777 else 1]

    assert Atlas(gists, [str(i) for i in range(10_000)], load).recognize(see(photo(0, 20))).place == "7777"
    assert len(read) < 10
    assert gists.nbytes < 24e6
    assert sum(array.nbytes for array in views[0].values()) < 43e3


@pytest.mark.parametrize("site", [(50, 8, np.nan), (np.nan, np.nan, 350), (50, 8, 180)])
def test_a_fix_or_a_heading_finds_a_view_that_the_gist_misses(see, views, site):
    query = see(photo(0, 20))
    gists = np.array([views[0]["gist"], *[query["gist"]] * 199])
    sites = np.array([(50, 8, 10), *[(51, 8, 180)] * 199], float)
    crowded = Atlas(gists, [str(i) for i in range(200)], lambda row: views[min(row, 1)], sites)
    assert crowded.recognize(query).place is None
    assert crowded.recognize(query, np.array(site)).place == "0"


def test_no_near_fix_or_heading_hides_a_place_or_names_a_stranger(see, views):
    sites = np.array([(50 + i / 5000, 8, 30 * i) for i in range(12)], float)
    placed = Atlas(np.array([view["gist"] for view in views]), "abcdefghijkl", views.__getitem__, sites)
    known, stranger = see(photo(0, 40) // 2), see(photo(20))
    for site in [*sites, *sites * (np.nan, np.nan, 1), np.full(3, np.nan)]:
        assert placed.recognize(known, site).place == "a"
        assert placed.recognize(stranger, site).place is None


@pytest.mark.parametrize("copies", [1, 300])
def test_a_look_alike_is_found_past_the_views_of_its_own_place(see, views, copies):
    own, others = [views[0]] * copies, [views[1], keep(see(photo(0, 40)))]
    assert atlas(own + others, ["a"] * copies + ["b", "c"]).look_alike(views[0], "a") == "c"
    assert atlas(own + others[:1], ["a"] * copies + ["b"]).look_alike(views[0], "a") is None
    assert atlas(own, ["a"] * copies).look_alike(views[0], "a") is None


def test_what_is_ignored_names_no_place(network, views):
    sight, left = look(network, photo(0), UPRIGHT), np.array([[True, False]])
    assert atlas(views[:1], "a").recognize(describe(sight, ignored=left)).place == "a"
    found = atlas(views[:1], "a").recognize(describe(sight, ignored=np.ones((3, 4), bool)))
    assert (found.place, found.leaning) == (None, None)
    assert "sky" in found.reason


def test_checking_every_view_gives_the_same_name(see, views):
    query = see(photo(5, 20))
    scores = [atlas([view], "a").recognize(query).candidates[0].score for view in views]
    found = atlas(views, "abcdefghijkl").recognize(query)
    assert (found.place, found.candidates[0].score, np.argmax(scores)) == ("f", max(scores), 5)


def test_a_good_fix_rules_out_a_place_whose_every_position_is_far_off(see, views):
    def answer(north_m, error_m=0.0, rows=(0, 1), places="ab", latitudes=(50, 50)):
        sites = np.array([(each, 8, np.nan) for each in latitudes])
        chosen = [views[row] for row in rows]
        placed = Atlas(np.array([view["gist"] for view in chosen]), places, chosen.__getitem__, sites)
        return placed.recognize(see(photo(0, 20)), np.array([50 + north_m / 111_195, 8, np.nan]), error_m)

    assert answer(200).place == answer(2000, error_m=1000).place == "a"
    assert (answer(2000).place, answer(2000).reason) == (None, "too far from any place taught")
    assert answer(2000, latitudes=(np.nan, 50)).place == "a"
    assert answer(2000, places="aa", latitudes=(np.nan, 50)).place is None
    assert answer(0, rows=(0, 0), latitudes=(51, 50)).place == "b"  # of twins, the one that is here


@pytest.mark.parametrize("zoom", [1.5, 2])
def test_a_place_is_found_through_another_lens_either_way_round(see, views, zoom):
    zoomed = see(cv2.warpAffine(photo(4), cv2.getRotationMatrix2D((150, 125), 0, zoom), (320, 240)))
    assert atlas(views, "abcdefghijkl").recognize(zoomed).place == "e"
    assert atlas([*views[:4], keep(zoomed)], "abcde").recognize(see(photo(4))).place == "e"


def test_the_same_far_view_at_another_scale_over_other_ground_is_only_near(see, views):
    walked = cv2.warpAffine(photo(4), cv2.getRotationMatrix2D((160, 90), 0, 1.6), (320, 240))
    walked[130:], walked[:, :70], walked[:, 250:] = photo(30)[130:], photo(31)[:, :70], photo(32)[:, 250:]
    found = atlas(views[4:5], "e").recognize(see(walked))
    assert (found.place, found.leaning, found.near) == (None, None, "e")
