import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES, SITES
from firmware.demo import stepped

BARN, GARDEN, COTTAGE = list(SITES.values())[:3]


def named(folder, stem):
    names = np.array([*(folder / "classes.txt").read_text().splitlines(), *["unknown"] * 256])
    return names[np.asarray(Image.open(folder / f"{stem}.labels.png"))]


@pytest.mark.parametrize(("roll_deg", "pose"), [(0, False), (35, True), (-160, True)])
def test_labels_are_right_at_any_roll(taught, field, tmp_path, roll_deg, pose):
    truth = field.photo(tmp_path / "in/a.jpg", replace(stepped(BARN, 1), roll_deg=roll_deg), pose).labels
    taught("label", tmp_path / "in", "--out", tmp_path / "out", "--guess")
    labels = named(tmp_path / "out", "a")
    assert "unknown" not in labels
    assert (labels == np.array(CLASSES)[truth]).mean() > 0.85
    assert Image.open(tmp_path / "out/a.overlay.jpg").width == 640


def test_a_guess_is_not_learned_and_never_overwrites_a_lesson(taught, field, teaching, tmp_path):
    folder = shutil.copytree(teaching / "lessons", tmp_path / "in")
    field.photo(folder / "new.jpg", stepped(GARDEN, 1))
    before = (folder / "0.labels.png").read_bytes()
    assert "0.labels.png: is a lesson" in taught("label", folder, "--out", folder, exits=1).stderr
    assert (folder / "0.labels.png").read_bytes() == before
    assert (folder / "new.labels.png").exists()
    taught("import", folder)
    assert taught.status() == {"frames": 1, "lessons": 3, "places": 2, "pending": 1}


def test_places_are_named_and_strangers_are_not(taught, field, tmp_path):
    field.photo(tmp_path / "in/barn.jpg", replace(stepped(BARN, 0.5), roll_deg=20))
    field.photo(tmp_path / "in/garden.a.jpg", stepped(GARDEN, -0.5))
    field.photo(tmp_path / "in/garden.b.jpg", stepped(GARDEN, -0.1))
    field.photo(tmp_path / "in/cottage.jpg", COTTAGE, pose=False)
    (tmp_path / "in/bad.jpg").write_text("not a photo")
    answers = taught.recognize(tmp_path / "in", exits=1)
    places = {name: answer["place"] for name, answer in answers.items()}
    assert places == {"barn.jpg": "Old barn", "garden.a.jpg": "Rock garden", "cottage.jpg": None}
    assert answers["cottage.jpg"]["candidates"]
    assert taught.status()["frames"] == 0


def test_asking_before_teaching_says_what_to_do(lookback, teaching, tmp_path):
    assert "no lessons yet" in lookback("label", teaching, "--out", tmp_path / "out", exits=1).stderr
    assert "no places yet" in lookback("recognize", teaching, exits=1).stderr
    assert 'no place called "x"' in lookback("places", "show", "x", exits=1).stderr
    assert lookback.export() == []
    assert not (tmp_path / "out").exists()
