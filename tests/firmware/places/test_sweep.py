"""Marking and recognising with sweeps, through the real command and daemon."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from drivers.simulated import SITES, Walk
from firmware.analysis import last_steps
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.demo import stepped
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from store.records import FRAME
from store.store import Store
from vision.flow import pixel_grid, sample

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


def inside_out(field, folder, stance):
    """A pair that looks like the view from `stance`, but whose far things are near."""
    seen = field.photo(folder / "view.a.jpg", stance)
    shutil.copy(folder / "view.a.pose.json", folder / "view.b.pose.json")
    grid = pixel_grid(seen.image.shape)
    grid[..., 0] += np.maximum(26 - 90 * cv2.blur(1 / seen.depth_m, (15, 15)), 2)
    Image.fromarray(sample(seen.image, grid)).save(folder / "view.b.jpg", quality=90)


def test_the_last_steps_tell_twins_apart(lookback, field, sweeps, tmp_path):
    lookback("places", "mark", "Barn", sweeps / "side")
    inside_out(field, tmp_path / "places/Twin", stepped(SITE, 0.01))
    assert "no depth" not in lookback("import", tmp_path / "places").stderr
    start, end = stepped(SITE, -1.5), stepped(SITE, -0.8)
    walk = Walk([(0, start), (5, start), (6, end), (20, end)])
    lookback("run", "--replay", field.recording(tmp_path / "walk", walk, [5, 6, 19]))
    # Only the second frame has a step behind it.
    frames = lookback.export()
    assert [frame["place"] for frame in frames] == ["", "Barn", ""]

    with Store(lookback.store) as store:
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))
        again = [analyst.place_of(each, analyst.sighting(each.value)) for each in store.facts.all(FRAME)]
    assert sorted(bool(each.place) for each in again) == [False, False, True]

    lookback("places", "mark", "Path", *(frame["frame_id"] for frame in frames))
    assert shown(lookback, "Path") == [("view", 2, True)]


def test_a_clear_answer_reads_no_earlier_frame(taught, recording, monkeypatch):
    taught("run", "--replay", recording)
    monkeypatch.setattr(last_steps, "walked_depth", lambda *_: pytest.fail("depth was measured"))
    with Store(taught.store) as store:
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))
        places = [
            analyst.place_of(each, analyst.sighting(each.value)).place for each in store.facts.all(FRAME)
        ]
    assert any(places)
    assert not all(places)
