import json
import shutil

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import SITES
from firmware.demo import stepped
from firmware.drawing.lettering import legible

BARN = SITES["Old barn"]


@pytest.fixture
def framed(taught, field, tmp_path):
    field.photo(tmp_path / "frame.jpg", stepped(BARN, 1))
    taught("import", tmp_path / "frame.jpg")
    return taught


def cover(lookback):
    return lookback.export()[0]["cover"]


def listed(lookback):
    return {
        each["name"]: each["lessons"] for each in json.loads(lookback("classes", "list", "--json").stdout)
    }


def test_a_rename_relabels_nothing_and_outlasts_another_import(framed, teaching):
    before = cover(framed)
    framed("classes", "rename", " SKY", "Небо")
    framed("import", teaching)
    assert framed.status()["pending"] == 0
    assert cover(framed) == {name.replace("sky", "небо"): share for name, share in before.items()}
    assert "merge them" in framed("classes", "rename", "tree", "grass", exits=1).stderr
    assert 'Did you mean "tree"' in framed("classes", "rename", "tre", "oak", exits=1).stderr


def test_merging_and_removing_relabel_and_undo_restores_the_answers(framed):
    before = cover(framed)
    framed("classes", "merge", "tree", "grass")
    merged = cover(framed)
    assert "tree" not in merged
    assert merged["grass"] == pytest.approx(before["grass"] + before["tree"], abs=0.04)
    assert 'part of "grass"' in framed("classes", "remove", "tree", exits=1).stderr
    framed("classes", "remove", "building")
    assert "building" not in cover(framed)
    assert 'removal of the class "building"' in framed("undo").stdout
    assert cover(framed) == merged
    framed("undo")
    assert cover(framed) == before
    framed("redo")
    assert cover(framed) == merged
    framed("check")


def test_an_undone_import_stays_undone_and_later_lessons_keep_their_names(lookback, teaching):
    lookback("classes", "add", "Moss")
    lookback("import", teaching)
    assert "3 lessons and 2 views" in lookback("undo").stdout
    lookback("import", teaching)
    assert lookback.status() == {"frames": 0, "lessons": 0, "places": 0, "pending": 0}
    assert listed(lookback) == {"moss": 0}
    lookback("redo")
    assert listed(lookback)["sky"] == 3
    lookback("undo"), lookback("undo")
    assert "nothing to undo" in lookback("undo", exits=1).stderr


def test_the_order_of_lessons_does_not_matter(lookback, teaching, tmp_path):
    maps = []
    for order in ("012", "201"):
        lookback.store = tmp_path / order
        for number in order:
            lookback("import", teaching / f"lessons/{number}.jpg")
        lookback("label", teaching / "places/Old barn/view.a.jpg", "--out", tmp_path / f"out{order}")
        maps.append((tmp_path / f"out{order}/view.a.labels.png").read_bytes())
    assert maps[0] == maps[1]


def test_an_annotation_wins_on_its_own_frame(framed, tmp_path):
    mask = np.full((480, 640), 255, np.uint8)
    mask[:, :160] = 0  # sky, tree and grass alike
    Image.fromarray(mask).save(tmp_path / "frame.labels.png")
    (tmp_path / "classes.txt").write_text("rock\n")
    framed("import", tmp_path / "frame.jpg")
    assert cover(framed)["rock"] >= 0.25
    framed("label", tmp_path / "frame.jpg", "--out", tmp_path / "out")
    rock = (tmp_path / "out/classes.txt").read_text().splitlines().index("rock")
    assert (np.asarray(Image.open(tmp_path / "out/frame.labels.png"))[:, :160] == rock).all()


def lessons_listed(lookback):
    return {each["name"]: each for each in json.loads(lookback("lessons", "list", "--json").stdout)}


def test_an_edited_file_keeps_dabs_and_a_renamed_class(taught, teaching, tmp_path):
    folder = shutil.copytree(teaching / "lessons", tmp_path / "in")
    taught("dab", lessons_listed(taught)["0"]["id"], "moss", 0.5, 0.9)
    taught("classes", "rename", "sky", "空")
    mask = np.array(Image.open(folder / "0.labels.png"))
    mask[300:] = 255
    Image.fromarray(mask).save(folder / "0.labels.png")
    assert "New classes" not in taught("import", folder).stdout
    assert {"moss", "空"} <= set(lessons_listed(taught)["0"]["classes"])
    assert "Glyph" not in taught("evaluate", "--out", tmp_path / "out").stderr
    assert legible("空, Čaj") == "Kong, Čaj"
    assert "Added sky" in taught("classes", "add", "sky").stdout


def test_a_removed_lesson_returns_only_if_confirmed(taught, teaching):
    taught("lessons", "remove", "0")
    taught("import", teaching)
    assert "0" not in lessons_listed(taught)
    taught("lessons", "confirm", teaching / "lessons/0.jpg")
    assert "0" in lessons_listed(taught)
