from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from PIL import Image

from store.errors import BadFileError
from store.formats import archive
from store.formats.voc import FoundVoc, read_voc

MAP = "# label:color_rgb:parts:actions\r\nbackground:0,0,0::\r\n\r\n Sky :9, 8, 7::\r\nsnow:255,255,255::\r\n"
NUMBERS = np.array([[0, 1, 2]], np.uint8)


@pytest.fixture
def read(put, tmp_path):
    def read(picture, label_map=MAP):
        put("labelmap.txt", label_map)
        picture.save(tmp_path / "a.png")
        annotation = read_voc(FoundVoc(tmp_path / "a.png", tmp_path, None), picture.size)
        return [dict(enumerate(annotation.classes)).get(value) for value in annotation.mask[0].tolist()]

    return read


def test_kinds_of_mask(read):
    indexed = Image.fromarray(NUMBERS)
    indexed.putpalette([0, 0, 0, 9, 8, 7, 255, 255, 255])
    for picture in (Image.fromarray(NUMBERS), indexed, indexed.convert("RGB"), indexed.convert("RGBA")):
        assert read(picture) == [None, "sky", "snow"]
    assert read(Image.new("RGB", (1, 1), "white")) == ["snow"]


@pytest.mark.parametrize(
    ("picture", "label_map", "cause"),
    [
        (Image.new("L", (1, 1), 3), MAP, "pixel value 3"),
        (Image.new("RGB", (1, 1), (9, 8, 6)), MAP, r"colour \(9, 8, 6\)"),
        (Image.new("RGB", (1, 1), (9, 8, 7)), MAP + "ice:9,8,7::", "Sky and ice"),
        (Image.new("L", (1, 1), 1), "sky:9,8,7::\nice:1,2,3::", "no background line"),
        (Image.new("L", (1, 1), 1), "sky:9,8::", "not name:R,G,B"),
        (Image.new("L", (1, 1), 1), "My classes\n" + MAP, "not name:R,G,B"),
    ],
)
def test_nothing_is_guessed(read, picture, label_map, cause):
    with pytest.raises(BadFileError, match=cause):
        read(picture, label_map)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"..\\a": b""}, "outside"),
        ({"a/../../a": b""}, "outside"),
        ({"a.ZIP": b""}, "another zip"),
        ({"a/" * 16 + "a": b""}, "nested deeper"),
        (dict.fromkeys("abc", b""), "limit of 2 files"),
        ({"a": bytes(1_000_000)}, "unpacks to more"),
    ],
)
def test_a_zip_past_a_limit_leaves_nothing(tmp_path, monkeypatch, members, cause):
    monkeypatch.setattr(archive, "MAX_MEMBERS", 2)
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 1000)
    with ZipFile(tmp_path / "in.zip", "w", ZIP_DEFLATED) as file:
        for name, data in members.items():
            file.writestr(name, data)
    with pytest.raises(BadFileError, match=cause), archive.unpacked(tmp_path / "in.zip", tmp_path):
        pass
    assert list(tmp_path.iterdir()) == [tmp_path / "in.zip"]
