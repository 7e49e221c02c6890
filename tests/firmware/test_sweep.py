"""Marking and recognising with sweeps, through the real command."""

import json
from dataclasses import replace

import pytest
from PIL import Image

from drivers.simulated import SITES
from firmware.demo import stepped

SITE = next(iter(SITES.values()))


@pytest.fixture(scope="module")
def sweeps(field, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps")
    for i in range(4):
        field.photo(folder / f"side/{i}.jpg", stepped(SITE, 0.2 * i))
        field.photo(folder / f"turn/{i}.jpg", replace(SITE, heading_deg=SITE.heading_deg + 2 + 3 * i))
    return folder


def shown(lookback, name):
    views = json.loads(lookback("places", "show", name, "--json").stdout)["views"]
    return [
        (view["name"], len(view["photos"]), any(each["depth"] for each in view["landmarks"]))
        for view in views
    ]


def test_a_sweep_marks_with_depth_and_a_turn_without(lookback, sweeps):
    done = lookback("places", "mark", "Barn", sweeps / "side", "--view", "north")
    assert done.stderr == ""
    assert "side/0.jpg and" in done.stdout
    assert shown(lookback, "Barn") == [("north", 2, True)]

    warned = lookback("places", "mark", "Shed", *sorted(sweeps.glob("turn/*.jpg"))).stderr
    assert "move further sideways" in warned
    assert 'looks like "Barn"' in warned
    assert shown(lookback, "Shed") == [("view", 1, False)]
    assert len(list(lookback.store.rglob("*.jpg"))) == 3


def test_marking_again_after_an_undo_marks_again(lookback, sweeps):
    words = "places", "mark", "Barn", sweeps / "side/0.jpg"
    assert lookback(*words).stderr == ""
    assert "already" in lookback(*words).stdout
    lookback("undo")
    assert "already" not in lookback(*words).stdout
    assert shown(lookback, "Barn") == [("view", 1, False)]


def test_bad_photos_are_named_and_the_rest_are_used(lookback, sweeps, tmp_path):
    (tmp_path / "torn.jpg").write_bytes((sweeps / "side/1.jpg").read_bytes()[:5000])
    Image.open(sweeps / "side/1.jpg").resize((320, 240)).save(tmp_path / "small.jpg")
    photos = tmp_path / "torn.jpg", sweeps / "side/0.jpg", tmp_path / "small.jpg", sweeps / "side/2.jpg"
    errors = lookback("places", "mark", "Barn", *photos, exits=1).stderr
    assert "torn.jpg: is half-written" in errors
    assert "small.jpg: is 320x240" in errors
    assert shown(lookback, "Barn") == [("view", 2, True)]


def test_a_sweep_gets_one_answer(taught, sweeps, tmp_path):
    [line] = taught.recognize("--sweep", sweeps / "side", "--draw", tmp_path / "why").values()
    assert (line["place"], line["pair"][0]) == (next(iter(SITES)), str(sweeps / "side/0.jpg"))
    assert (tmp_path / "why/0.jpg.why.jpg").exists()
    turned = taught("recognize", "--sweep", sweeps / "turn")
    assert turned.stdout.endswith(f"0.jpg: {line['place']}\n")
    assert "move further sideways" in turned.stderr
