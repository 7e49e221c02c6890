from pathlib import PurePath

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from store.errors import BadFileError
from store.formats.mask_folder import GuessFolder
from store.formats.masks import class_colour, read_mask

VALUES = np.array([[0, 2, 255], [2, 2, 0]], np.uint8)
SIZE = (3, 2)


def paletted(values, palette):
    picture = Image.fromarray(np.array(values, np.uint8))
    picture.putpalette(palette)
    return picture


@pytest.fixture
def lesson(put):
    def write(picture, classes="sky\nwater\ngrass\n"):
        path = put("classes.txt", classes).with_name("a.labels.png")
        picture.save(path)
        return path

    return write


def correct(path, value):
    """Change one pixel as an editor would that keeps the picture's notes."""
    with Image.open(path) as opened:
        picture, notes = opened.copy(), PngInfo()
        for key, text in opened.text.items():
            notes.add_text(key, text)
    picture.putpixel((2, 0), value)
    picture.save(path, pnginfo=notes)


@pytest.mark.parametrize(
    "mask",
    [
        Image.fromarray(VALUES),
        Image.fromarray(VALUES).convert("RGB"),
        Image.fromarray(VALUES.astype(np.uint16)),
        Image.fromarray(np.where(VALUES == 255, np.uint16(65535), VALUES)),
        Image.fromarray(np.dstack([VALUES % 255] * 3 + [(VALUES != 255) * np.uint8(255)])),
        paletted(VALUES, [0, 0, 0, 128, 0, 0, 0, 128, 0] + [9] * 759),
        paletted([[0, 1, 2], [1, 1, 0]], [0, 0, 0, 2, 2, 2, 255, 255, 255]),
    ],
)
def test_kinds_of_mask(lesson, mask):
    annotation = read_mask(lesson(mask, "\ufeff Sky \r\nwater\r\nGRASS\r\n\r\n"), SIZE)
    assert annotation.classes == ("grass", "sky")
    assert annotation.mask.tolist() == [[1, 0, 255], [0, 0, 1]]


@pytest.mark.parametrize(
    ("mask", "classes", "cause"),
    [
        (Image.new("L", (2, 3)), "sky", "is 2x3 but its photo is 3x2"),
        (Image.fromarray(VALUES), "sky\nwater", "pixel value 2"),
        (Image.fromarray(VALUES), "sky\n\nwater\n\ngrass", "line 2 of classes.txt is blank"),
        (Image.fromarray(VALUES), "forêt\na\nb".encode("cp1252"), "not UTF-8"),
        (Image.fromarray(VALUES), "a\n" * 256, "limit of 255"),
        (Image.new("RGB", SIZE, (128, 0, 0)), "sky", r"colour \(128, 0, 0\)"),
        (Image.new("I;16", SIZE, 256), "sky", "pixel value 256"),
    ],
)
def test_faults_are_named(lesson, mask, classes, cause):
    with pytest.raises(BadFileError, match=cause):
        read_mask(lesson(mask, classes), SIZE)


def test_a_mask_without_a_list_is_named_and_never_given_ours(tmp_path):
    Image.fromarray(VALUES).save(tmp_path / "a.labels.png")
    with pytest.raises(BadFileError, match="would misname"):
        GuessFolder(tmp_path, ["a", "b", "c"]).write(PurePath("b"), VALUES)
    with pytest.raises(BadFileError, match=r"no classes\.txt"):
        read_mask(tmp_path / "a.labels.png", SIZE)


def test_a_guess_is_replaced_and_not_learned_until_a_person_changes_it(tmp_path):
    folder = GuessFolder(tmp_path / "out", ["sky", "water", "grass"])
    folder.write(PurePath("day 1/a.b"), np.zeros_like(VALUES))
    path = folder.write(PurePath("day 1/a.b"), VALUES)
    assert path == tmp_path / "out/day 1/a.b.labels.png"
    assert (tmp_path / "out/classes.txt").read_text() == "sky\nwater\ngrass\n"
    assert np.array_equal(Image.open(path), VALUES)
    assert Image.open(path).convert("RGB").getpixel((0, 0)) == class_colour(" Sky")
    assert read_mask(path, SIZE) is None
    correct(path, 1)
    with pytest.raises(BadFileError, match="is a lesson"):
        folder.write(PurePath("day 1/a.b"), VALUES)
    assert read_mask(path, SIZE).mask.tolist() == [[1, 0, 2], [0, 0, 1]]


def test_saving_a_guess_again_is_no_change(tmp_path):
    path = GuessFolder(tmp_path, ["sky", "water", "grass"]).write(PurePath("a"), VALUES)
    Image.open(path).copy().save(path)
    assert not Image.open(path).text
    assert read_mask(path, SIZE) is None


def test_a_guess_with_the_most_classes(tmp_path):
    values = np.arange(256, dtype=np.uint8).reshape(16, 16)
    path = GuessFolder(tmp_path, [f"class {value}" for value in range(255)]).write(PurePath("a"), values)
    assert read_mask(path, (16, 16)) is None
    correct(path, 0)
    assert len(read_mask(path, (16, 16)).classes) == 254


def test_lessons_in_the_folder_keep_their_meaning(lesson, tmp_path):
    path = lesson(Image.fromarray(VALUES), "Grass\nrock\nsky").rename(tmp_path / "a.LABELS.PNG")
    before = read_mask(path, SIZE).digest
    folder = GuessFolder(tmp_path, ["sky", "water", "grass"])
    with pytest.raises(BadFileError, match="is a lesson"):
        folder.write(PurePath("a"), VALUES)
    guess = folder.write(PurePath("b"), np.array([[0, 1, 2, 255]], np.uint8))
    assert (tmp_path / "classes.txt").read_text() == "Grass\nrock\nsky\nwater\n"
    assert np.asarray(Image.open(guess)).tolist() == [[2, 3, 0, 255]]
    assert read_mask(path, SIZE).digest == before


def test_a_corrected_guess_beside_another_list_is_refused(put, tmp_path):
    path = GuessFolder(tmp_path, ["sky", "water", "grass"]).write(PurePath("a"), VALUES)
    correct(path, 1)
    put("classes.txt", "grass\nwater\nsky\n")
    with pytest.raises(BadFileError, match=r"colour of 'sky', but classes\.txt calls it 'grass'"):
        read_mask(path, SIZE)


def test_a_guess_whose_palette_an_editor_packed_is_refused(lesson):
    path = lesson(paletted([[0, 0, 1], [0, 0, 0]], [*class_colour("sky"), 0, 0, 0]))
    with pytest.raises(BadFileError, match="colour of 'unknown'"):
        read_mask(path, SIZE)


def test_an_unwritable_folder_is_named(put):
    with pytest.raises(BadFileError, match="cannot be written"):
        GuessFolder(put("a file"), ["a", "b", "c"]).write(PurePath("a"), VALUES)
