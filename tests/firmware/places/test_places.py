import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from drivers.simulated import SITES
from firmware.demo import stepped
from vision.places.sequence import NEIGHBOURS, supported

BARN, GARDEN, COTTAGE = list(SITES.values())[:3]


def listed(lookback):
    return {each["name"]: each["views"] for each in json.loads(lookback("places", "list", "--json").stdout)}


def test_places_are_renamed_merged_and_removed_with_undo(taught, field, tmp_path):
    field.photo(tmp_path / "in/a.jpg", stepped(BARN, 0.5))
    taught("import", tmp_path / "in")
    for words, place in (
        (["rename", "old BARN", "Stodola č. 1"], "Stodola č. 1"),
        (["merge", "Stodola č. 1", "Rock garden"], "Rock garden"),
        (["remove", "Rock garden"], ""),
    ):
        taught("places", *words)
        assert taught.export()[0]["place"] == place
    assert listed(taught) == {}
    taught("undo")
    assert listed(taught) == {"Rock garden": 2}
    taught("undo")
    assert taught.recognize(tmp_path / "in")["a.jpg"]["place"] == "Stodola č. 1"


def test_a_confirmed_visit_teaches_a_season_and_keeps_the_first_photo(taught, field, tmp_path):
    def first_photo():
        return json.loads(taught("places", "show", "Old barn", "--json").stdout)["views"][0]["photos"]

    before = first_photo()
    field.photo(tmp_path / "away.jpg", COTTAGE)
    assert "° away" in taught("places", "confirm", tmp_path / "away.jpg", "Old barn").stderr
    taught("delete", tmp_path / "away.jpg")
    field.photo(tmp_path / "burnt.jpg", stepped(COTTAGE, 0.1), pose=False)  # nothing like the barn
    field.photo(tmp_path / "next.jpg", stepped(COTTAGE, 0.3))
    taught("places", "confirm", tmp_path / "burnt.jpg", "Old barn")
    assert taught.export()[0]["place"] == "Old barn"
    assert taught.recognize(tmp_path / "next.jpg")["next.jpg"]["place"] == "Old barn"
    assert first_photo() == before
    taught("places", "deny", tmp_path / "burnt.jpg")
    assert taught.export()[0]["place"] == ""
    assert taught.recognize(tmp_path / "next.jpg")["next.jpg"]["place"] is None


def test_a_visit_goes_to_the_view_that_it_looks_like(taught, field, tmp_path):
    behind = replace(BARN, heading_deg=BARN.heading_deg + 150)
    field.photo(tmp_path / "places/Old barn/south.jpg", behind, pose=False)
    field.photo(tmp_path / "again.jpg", stepped(behind, 0.3))
    taught("import", tmp_path / "places")
    assert 'view "south"' in taught("places", "confirm", tmp_path / "again.jpg", "Old barn").stdout


def test_a_look_alike_is_a_warning(taught, field, tmp_path):
    field.photo(tmp_path / "places/Shed/view.jpg", stepped(BARN, 0.6))
    assert 'view.jpg: looks like "Old barn"' in taught("import", tmp_path / "places").stderr


def test_a_place_is_not_known_by_what_moves(taught, field, tmp_path):
    field.photo(tmp_path / "a.jpg", stepped(BARN, 0.5))
    assert taught("classes", "moving").stdout == "Moving: sky.\n"
    every = [each["name"] for each in json.loads(taught("classes", "list", "--json").stdout)]
    taught("classes", "moving", *every)
    assert taught.recognize(tmp_path / "a.jpg")["a.jpg"]["place"] is None
    taught("undo")
    assert taught.recognize(tmp_path / "a.jpg")["a.jpg"]["place"] == "Old barn"


@pytest.mark.parametrize("name", ["=1+1", "<b>", "../x", "--help me"])
def test_any_text_is_a_safe_name(taught, field, tmp_path, name):
    field.photo(tmp_path / "in/a.jpg", BARN)
    taught("places", "rename", "--", "Old barn", name)
    assert taught.recognize(tmp_path / "in", "--draw", tmp_path / "why")["a.jpg"]["place"] == name
    assert [path.name for path in (tmp_path / "why").iterdir()] == ["a.jpg.why.jpg"]


def test_a_picture_that_cannot_be_written_costs_no_answer(taught, field, tmp_path):
    names = [f"{'a' * 247}.jpg", "b.jpg"]
    for name in names:
        field.photo(tmp_path / "in" / name, BARN, pose=False)
    assert list(taught.recognize(tmp_path / "in", "--draw", tmp_path / "why", exits=1)) == names
    assert [path.name for path in (tmp_path / "why").iterdir()] == ["b.jpg.why.jpg"]


def test_bad_views_are_named_and_the_rest_answered(taught, teaching, tmp_path):
    folder = shutil.copytree(teaching / "places/Old barn", tmp_path / "in")
    shutil.copy(folder / "view.a.jpg", folder / "half.b.jpg")
    shutil.copy(folder / "view.a.jpg", folder / "sizes.a.jpg")
    Image.open(folder / "view.b.jpg").resize((320, 240)).save(folder / "sizes.b.jpg")
    Image.fromarray(np.full((480, 640, 3), 4, np.uint8)).save(folder / "dark.jpg")
    done = taught("recognize", folder, exits=1)
    assert "half.b.jpg" in done.stderr and "sizes.b.jpg: is 320x240" in done.stderr
    assert "view.a.jpg: Old barn" in done.stdout and "dark.jpg: no place (too dark" in done.stdout


names = st.sampled_from([None, "a", "b"])


@given(st.lists(st.tuples(names, names), max_size=12))
def test_neighbours_only_settle_a_leaning_close_to_a_sure_frame(frames):
    sure, leaning = [each[0] for each in frames], [each[1] for each in frames]
    for at, place in enumerate(supported(sure, leaning)):
        if place != sure[at]:
            assert sure[at] is None and place == leaning[at]
            assert place in sure[max(0, at - NEIGHBOURS) : at + NEIGHBOURS + 1]


def test_support_runs_both_ways_and_stops_at_a_stranger():
    assert supported([None, "a", None, None, None], ["a", None, "a", None, "a"]) == [
        "a",
        "a",
        "a",
        None,
        None,
    ]


def test_a_mistaken_or_dark_visit_is_filed_and_not_learned(taught, field, tmp_path):
    field.photo(tmp_path / "barn.jpg", stepped(BARN, 0.5), pose=False)
    Image.fromarray(np.full((480, 640, 3), 4, np.uint8)).save(tmp_path / "dark.jpg")
    assert 'like "Old barn"' in taught("places", "confirm", tmp_path / "barn.jpg", "Rock garden").stderr
    assert "too dark" in taught("places", "confirm", tmp_path / "dark.jpg", "Rock garden").stderr
    assert "too dark" in taught("places", "mark", "Cave", tmp_path / "dark.jpg", exits=1).stderr
    assert listed(taught) == {"Old barn": 1, "Rock garden": 1}
    assert [frame["place"] for frame in taught.export()] == ["Rock garden"] * 2
    taught("places", "mark", "Old barn", tmp_path / "barn.jpg")
    assert taught.export()[0]["place"] == "Old barn"
    assert "a view of" in taught("places", "deny", tmp_path / "barn.jpg", exits=1).stderr


def test_marking_again_keeps_the_first_photo_and_its_depth(taught, field, teaching, tmp_path):
    shutil.copy(teaching / "places/Old barn/view.a.jpg", tmp_path / "first.jpg")
    field.photo(tmp_path / "later.jpg", stepped(BARN, 1))
    for photo in ("first.jpg", "later.jpg"):
        taught("places", "mark", "Old barn", tmp_path / photo)
    views = json.loads(taught("places", "show", "Old barn", "--json").stdout)["views"]
    assert [len(view["photos"]) for view in views] == [2, 1]
