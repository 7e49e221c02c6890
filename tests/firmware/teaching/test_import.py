import json
import shutil
from dataclasses import replace

import numpy as np
from PIL import Image

from drivers.simulated import SITES

BARN = SITES["Old barn"]


def test_importing_twice_changes_nothing(taught, teaching):
    assert taught.status() == {"frames": 0, "lessons": 3, "places": 2, "pending": 0}
    log = (taught.store / "facts.log").read_bytes()
    assert "5 already known" in taught("import", teaching).stdout
    assert (taught.store / "facts.log").read_bytes() == log


def test_a_changed_annotation_replaces_its_lesson_and_old_frames_follow(lookback, field, tmp_path):
    field.lesson(tmp_path / "in/a.jpg", BARN)
    field.photo(tmp_path / "in/plain.jpg", replace(BARN, heading_deg=15))
    lookback("import", tmp_path / "in")
    before = lookback.export()[0]["cover"]
    classes = tmp_path / "in/classes.txt"
    original = classes.read_text()

    classes.write_text(original.replace("sky", "heaven"))
    lookback("import", tmp_path / "in")
    assert lookback.status() == {"frames": 1, "lessons": 1, "places": 0, "pending": 1}
    after = lookback.export()[0]["cover"]
    assert abs(after["heaven"] - before["sky"]) < 0.03
    assert "sky" not in after

    classes.write_text(original)
    lookback("import", tmp_path / "in")
    assert lookback.export()[0]["cover"] == before


def test_bad_files_are_named_and_the_rest_are_taken(lookback, field, tmp_path):
    folder = tmp_path / "in"
    field.lesson(folder / "good.jpg", BARN)
    field.lesson(folder / "small.jpg", replace(BARN, heading_deg=50))
    Image.new("L", (10, 10)).save(folder / "small.labels.png")
    (folder / "empty.jpg").touch()
    (folder / "half.jpg").write_bytes((folder / "good.jpg").read_bytes()[:20_000])
    (folder / "._good.jpg").write_bytes(b"litter")
    field.photo(folder / "places/Lone/view.a.jpg", BARN)
    errors = lookback("import", folder, tmp_path / "absent.jpg", exits=1).stderr.splitlines()
    causes = {"small.labels.png": "10x10", "empty.jpg": "empty", "half.jpg": "half-written"}
    for name, cause in (causes | {"absent.jpg": "no such", "view.a.jpg": "pair"}).items():
        assert any(name in line and cause in line for line in errors), name
    assert len(errors) == 5
    assert lookback.status() == {"frames": 0, "lessons": 1, "places": 0, "pending": 0}
    lookback("check")


def test_an_empty_lesson_and_a_pair_without_depth_are_warnings(lookback, field, tmp_path):
    field.lesson(tmp_path / "in/a.jpg", BARN)
    Image.new("L", (640, 480), 255).save(tmp_path / "in/a.labels.png")
    field.photo(tmp_path / "in/places/Spot/view.a.jpg", BARN)
    field.photo(tmp_path / "in/places/Spot/view.b.jpg", replace(BARN, heading_deg=13))
    warnings = lookback("import", tmp_path / "in").stderr
    assert "a.labels.png: nothing is annotated" in warnings
    assert "view.a.jpg: the pair gives no depth" in warnings
    landmarks = json.loads(lookback("places", "show", "spot", "--json").stdout)["views"][0]["landmarks"]
    assert {mark["depth"] for mark in landmarks} == {None}


def test_one_photo_under_two_places_is_refused_and_a_moved_one_follows(lookback, field, tmp_path):
    field.photo(tmp_path / "places/A/view.jpg", BARN)
    shutil.copytree(tmp_path / "places/A", tmp_path / "places/B")
    assert "same photo" in lookback("import", tmp_path / "places", exits=1).stderr
    lookback("import", tmp_path / "places/B")
    assert lookback.recognize(tmp_path / "places/A/view.jpg")["view.jpg"]["place"] == "B"
    assert lookback.status()["places"] == 1


def test_a_place_keeps_its_depth_order(taught, field):
    landmarks = json.loads(taught("places", "show", "old BARN", "--json").stdout)["views"][0]["landmarks"]
    x, y, depth = np.array([(mark["x"], mark["y"], mark["depth"]) for mark in landmarks if mark["depth"]]).T
    true = field.world.render(BARN).depth_m[(y * 480).astype(int), (x * 640).astype(int)]
    apart = true[:, None] > 1.2 * true
    assert len(depth) > 100
    assert (depth[:, None] > depth)[apart].mean() > 0.97


def test_an_imported_photo_brings_its_time_but_no_made_up_zone(lookback, tmp_path):
    for name, offset in (("zoned", "-07:00"), ("=1+1", None)):
        exif = Image.Exif()
        exif.get_ifd(0x8769).update({0x9003: "2026:05:04 10:20:30"} | ({0x9011: offset} if offset else {}))
        Image.new("RGB", (64, 48), "green").save(tmp_path / f"{name}.jpg", exif=exif)
        lookback("import", tmp_path / f"{name}.jpg")
    assert [
        (row["source"], row["time"], row["local_time"], row["pitch_deg"]) for row in lookback.export()
    ] == [
        ("'=1+1.jpg", "", "2026-05-04T10:20:30.000", ""),
        ("zoned.jpg", "2026-05-04T10:20:30.000-07:00", "", ""),
    ]


def test_a_lesson_outlives_a_blank_save_and_a_missing_pose_file(lookback, field, tmp_path):
    field.lesson(tmp_path / "in/a.jpg", BARN)
    mask = tmp_path / "in/a.labels.png"
    drawn = mask.read_bytes()
    lookback("import", mask)
    Image.new("L", (640, 480), 255).save(mask)
    assert "withdrawn" in lookback("import", mask).stderr
    assert lookback.status()["lessons"] == 0
    mask.write_bytes(drawn)
    assert "1 lesson" in lookback("import", mask).stdout
    (tmp_path / "in/a.pose.json").unlink()
    assert "1 already known" in lookback("import", mask).stdout
