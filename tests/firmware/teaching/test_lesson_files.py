import json
import shutil
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import SITES


def log(lookback):
    return (lookback.store / "facts.log").read_bytes()


@pytest.fixture
def new(field, tmp_path):
    field.photo(tmp_path / "in/new.jpg", replace(SITES["Old barn"], heading_deg=25))
    return tmp_path / "in/new.jpg"


def test_a_round_trip_changes_nothing(lookback, tmp_path):
    """On a PNG photo large enough for its mask to be reduced, after a renaming."""
    (tmp_path / "in").mkdir()
    Image.new("RGB", (1900, 1300), "green").save(tmp_path / "in/a.png")
    blocks = np.random.default_rng(0).choice(np.array([0, 1, 255], np.uint8), (100, 100))
    Image.fromarray(blocks.repeat(13, 0).repeat(19, 1)).save(tmp_path / "in/a.labels.png")
    (tmp_path / "in/classes.txt").write_text("sky\nмох", "utf-8")
    lookback("import", tmp_path / "in")
    lookback("classes", "rename", "sky", "heaven")
    before = log(lookback)
    for form in ("png", "labelme", "voc"):
        lookback("lessons", "export", tmp_path / "out" / form, "--format", form)
    assert "3 already known" in lookback("import", tmp_path / "out").stdout
    assert log(lookback) == before
    assert json.loads(lookback("lessons", "list", "--json").stdout)[0]["classes"] == ["heaven", "мох"]
    assert "1 lesson" in lookback("lessons", "remove", "a.png").stdout
    assert lookback.status()["lessons"] == 0


@pytest.mark.parametrize(("form", "name"), [("png", "new.labels.png"), ("voc", "SegmentationClass/new.png")])
def test_a_flattened_guess_is_learned_only_once_confirmed(taught, new, form, name):
    taught("label", new, "--out", new.parent, "--format", form)
    Image.open(new.parent / name).convert("RGB").save(new.parent / name)
    taught("import", new.parent)
    assert taught.status()["lessons"] == 3
    assert "1 lesson" in taught("lessons", "confirm", new.parent / name).stdout


def test_only_the_corrected_shape_of_a_guess_is_learned(taught, new, tmp_path):
    label, path = ("label", new, "--out", tmp_path / "out", "--format", "labelme"), tmp_path / "out/new.json"
    taught(*label)
    document = json.loads(path.read_text())
    for shape in document["shapes"]:
        shape["points"] = np.array(shape["points"], float).tolist()
    path.write_text(json.dumps(document, indent=2))
    taught("import", path)
    assert taught.status()["lessons"] == 3
    document["shapes"][0]["label"] = "Moss"
    path.write_text(json.dumps(document))
    taught("import", path)
    assert "new: moss\n" in taught("lessons", "list").stdout
    assert "is kept" in taught(*label, exits=1).stderr
    assert json.loads(path.read_text()) == document


def test_a_cvat_zip_finds_its_photos_in_the_store_and_names_its_faults(lookback, new, tmp_path):
    lookback("import", new)
    masks = tmp_path / "task/SegmentationClass"
    masks.mkdir(parents=True)
    (masks.parent / "labelmap.txt").write_text(
        "# label:color_rgb:parts:actions\nbackground:0,0,0::\n Sky:1,2,3::\n"
    )
    mask = Image.new("RGB", (640, 480))
    mask.paste((1, 2, 3), (0, 0, 640, 100))
    for name in ("new.png", "lost.png"):
        mask.save(masks / name)
    shutil.make_archive(tmp_path / "cvat", "zip", masks.parent)
    with ZipFile(tmp_path / "outside.zip", "w") as archive:
        archive.writestr("../labelmap.txt", "x")
    errors = lookback("import", tmp_path / "outside.zip", tmp_path / "cvat.zip", exits=1).stderr
    assert "cvat.zip/SegmentationClass/lost.png: has no photo" in errors
    assert "lies outside it" in errors
    assert "new: sky\n" in lookback("lessons", "list").stdout
    assert not list(lookback.store.glob(".unpacked*"))
    mask.putpixel((0, 0), (9, 8, 7))
    mask.save(masks / "new.png")
    assert "colour (9, 8, 7)" in lookback("import", masks / "new.png", exits=1).stderr
