import json
from pathlib import Path, PurePath

import numpy as np
import pytest

from firmware.inbox.listing import fence_round
from store.errors import BadFileError
from store.formats.companions import FoundLesson
from store.formats.fence import fenced
from store.formats.folders import FoundPhoto, FoundView, find_photos, find_views, sort_out
from store.formats.mask_folder import GuessFolder
from store.formats.walk import walk


def scan(paths):
    return sort_out(walk(paths))


def labelme(image_path, data=None):
    return json.dumps({"flags": {}, "shapes": [], "imagePath": image_path, "imageData": data})


def causes(found):
    return {Path(item.path).name: item.cause for item in found if isinstance(item, BadFileError)}


def test_photos_lessons_and_views(put, tmp_path):
    plain, taught, mask = put("day/a.JPEG"), put("b.png"), put("b.Labels.PNG")
    shapes = put("b.json", labelme("renamed.jpg"))
    first, second = put("Places/ Old  oak/v.A.jpg"), put("Places/ Old  oak/v.b.jpg")
    assert scan([tmp_path, tmp_path / "day", plain]) == [
        FoundView("Old oak", "v", first, second, Path("Places/ Old  oak/v.A.jpg")),
        FoundLesson(taught, (mask, shapes), Path("b.png")),
        FoundPhoto(plain, Path("day/a.JPEG")),
    ]


def test_litter_is_passed_over(put, tmp_path):
    for name in [
        *("._a.jpg", ".syncthing.a.jpg.tmp", "a.sync-conflict-20260621-140000-ABCDEFG.jpg", "a.overlay.jpg"),
        *("a (conflicted copy 2026-06-21).jpg", ".stversions/a.jpg", "__MACOSX/a.jpg", "@eaDir/a.jpg"),
        *("Thumbs.db", "notes.txt", "broken.json", "store/lookback-store.json", "store/photos/a.jpg"),
    ]:
        put(name)
    put("a.json", '{"title": "from a photo service"}')
    GuessFolder(tmp_path / "out", ["sky"]).write(PurePath("a"), np.zeros((2, 2), np.uint8))
    photo = put("a.jpg")
    assert scan([tmp_path]) == find_photos([tmp_path]) == [FoundPhoto(photo, Path("a.jpg"))]


@pytest.mark.parametrize("given", ["a.jpg", "a.labels.png", "a.json", "a.pose.json"])
def test_one_file_finds_its_companions(put, tmp_path, given):
    photo, mask, shapes = put("a.jpg"), put("a.labels.png"), put("a.json", labelme("a.jpg"))
    for name in ("a.pose.json", "b.jpg", "b.json", "c.labels.png"):
        put(name)
    assert scan([tmp_path / given]) == [FoundLesson(photo, (mask, shapes), Path("a.jpg"))]


def test_labelme_finds_its_photo_elsewhere_or_inside(put, tmp_path):
    photo = put("images/a.jpg")
    put("notes/one.json", labelme("..\\images\\a.jpg"))
    put("images/two.json", labelme("C:\\Users\\field\\a.jpg"))
    embedded = put("notes/three.json", labelme("gone.jpg", "AAAA"))
    outside, inside = scan([tmp_path])
    assert outside.photo.samefile(photo)
    assert [path.name for path in outside.annotations] == ["two.json", "one.json"]
    assert (inside.photo, inside.annotations) == (None, (embedded,))


@pytest.mark.parametrize("given", ["", "places", "places/oak", "places/oak/v.a.jpg", "places/oak/v.b.jpg"])
def test_a_view_is_found_from_any_level(put, tmp_path, given):
    first, second = put("places/oak/v.a.jpg"), put("places/oak/v.b.jpg")
    [view] = scan([tmp_path / given])
    assert (view.place, view.view, view.first, view.second) == ("oak", "v", first, second)


def test_a_view_is_found_from_inside_its_folder(put, monkeypatch):
    monkeypatch.chdir(put("places/oak/v.jpg").parent)
    assert [view.place for given in (".", "v.jpg") for view in scan([Path(given)])] == ["oak", "oak"]


def test_a_distant_folder_called_places_means_nothing(put):
    photo = put("places/2026/trip/a.jpg")
    assert scan([photo.parent]) == scan([photo]) == [FoundPhoto(photo, Path("a.jpg"))]


def test_faults_are_named_and_the_rest_is_found(put, tmp_path):
    for name in (
        "places/oak/v.b.jpg",
        "lost.labels.png",
        "twin.jpg",
        "twin.png",
        "twin.labels.png",
        "cut.jpg",
    ):
        put(name)
    put("cut.json", labelme("cut.jpg")[:20])
    good = put("good.jpg")
    found = scan([tmp_path / "absent", put("notes.txt"), tmp_path])
    assert [item.path for item in found if not isinstance(item, BadFileError)] == [good]
    expected = {
        "absent": "no such file",
        "notes.txt": "is not a photo",
        "v.b.jpg": "v.a.jpg is missing",
        "lost.labels.png": "has no photo",
        "twin.labels.png": "twin.jpg or twin.png",
        "cut.json": "half-written",
    }
    assert causes(found).keys() == expected.keys()
    assert all(expected[name] in cause for name, cause in causes(found).items())


def test_links(put, tmp_path):
    put("neighbour.jpg")
    put("top/raw/v.jpg")
    plain = put("top/day/a.jpg")
    top = tmp_path / "top"
    (top / "places").mkdir()
    links = {"up": "..", "self": "self", "again": "day", "day/there": "../raw", "raw/back": "../day"}
    for link, target in links.items():
        (top / link).symlink_to(target)
    (top / "places/oak").symlink_to("../raw")
    assert [item.path for item in find_photos([top])] == [plain, top / "raw/v.jpg"]
    (top / "raw/back").unlink()
    photo, view = scan([top])
    assert (photo.path, view.place) == (plain, "oak")


def test_photos_whose_results_would_share_a_name(put, tmp_path):
    first, _ = put("x/a.jpg"), put("y/a.png")
    found = find_photos([tmp_path / "x", tmp_path / "y"])
    assert found[0] == FoundPhoto(first, Path("a.jpg"))
    assert "would take the name" in causes(found)["a.png"]


def test_views_to_recognize(put, tmp_path):
    single, first, second = put("s.jpg"), put("v.a.jpg"), put("v.b.jpg")
    put("s.labels.png")
    pair = FoundView("", "v", first, second, Path("v.a.jpg"))
    assert find_views([tmp_path]) == [FoundView("", "s", single, None, Path("s.jpg")), pair]
    assert find_views([first, second]) == find_views([second]) == [pair]


def test_its_own_pictures_and_copies_are_not_taken_for_photos(put, tmp_path):
    for name in ("a.jpg.why.jpg", "1-a.question.jpg", "backup/lookback-bundle.json", "backup/photos/a.jpg"):
        put(name)
    assert scan([tmp_path]) == []
    found = scan([tmp_path / "backup", put("team.lookback")])
    assert len(found) == 2
    assert all("lookback merge" in item.cause for item in found)


def test_a_recording_is_left_to_a_replay_but_for_its_lessons(put, tmp_path):
    put("walk/recording.json"), put("walk/frames.csv")
    first, second, other = put("walk/frames/0.jpg"), put("walk/frames/1.jpg"), put("a.jpg")
    photo, refusal = scan([tmp_path])
    assert (photo.path, refusal.path) == (other, tmp_path / "walk")
    assert "run --replay" in refusal.cause
    assert len(find_photos([tmp_path])) == 3
    assert scan([second]) == [FoundPhoto(second, Path("1.jpg"))]
    mask = put("walk/frames/0.labels.png")
    assert scan([tmp_path / "walk"]) == [FoundLesson(first, (mask,), Path("frames/0.jpg"))]


def test_an_inbox_takes_no_photo_out_of_a_bundle(put, tmp_path):
    put("bundle/lookback-bundle.json")
    inside, outside = put("bundle/photos/ab/ab.jpg"), put("a.jpg")
    with fenced(fence_round(tmp_path, [], tmp_path / "store")):
        photo, refusal = scan([inside, outside])
    assert (photo.path, refusal.path) == (outside, inside)
    assert scan([inside]) == [FoundPhoto(inside, Path("ab.jpg"))]
