import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from store.errors import BadFileError
from store.formats.labelme import embedded_photo, read_labelme

SIZE = (100, 80)


def shape(kind, points, label="sky", **more):
    return {"label": label, "shape_type": kind, "points": points, **more}


def patch():
    """11x11, with its left 5 columns set."""
    out = io.BytesIO()
    Image.fromarray(np.tile(np.arange(11) < 5, (11, 1)).astype(np.uint8)).save(out, "PNG")
    return base64.b64encode(out.getvalue()).decode()


@pytest.fixture
def document(put):
    def write(*shapes, **more):
        return put("a.json", json.dumps({"shapes": shapes, "imagePath": "a.jpg", "imageData": None, **more}))

    return write


@pytest.mark.parametrize(
    ("drawn", "inside", "outside"),
    [
        (shape("polygon", [[10, 10], [50, 10], [10, 50]]), (20, 20), (40, 40)),
        (shape(None, [[10, 10], [50, 10], [10, 50]]), (20, 20), (40, 40)),
        (shape("rectangle", [[50.5, 10], [10, 30]]), (45, 28), (28, 45)),
        (shape("oriented_rectangle", [[30, 10], [50, 30], [30, 50], [10, 30]]), (30, 30), (12, 12)),
        (shape("circle", [[50, 40], [50, 20]]), (68, 40), (68, 58)),
        (shape("line", [[10, 10], [90, 10]]), (50, 14), (50, 17)),
        (shape("linestrip", [[10, 10], [90, 10], [90, 70]]), (90, 50), (50, 40)),
        (shape("point", [[20, 30]]), (24, 30), (27, 30)),
        (shape("points", [[20, 30], [60, 30]]), (60, 30), (40, 30)),
        (shape("mask", [[40, 30], [30, 20]], mask=patch()), (34, 30), (35, 30)),
    ],
)
def test_shapes(document, drawn, inside, outside):
    mask = read_labelme(document(drawn), SIZE).mask
    assert mask.shape == (80, 100)
    assert (mask[inside[::-1]], mask[outside[::-1]]) == (0, 255)


def test_later_shapes_win(document):
    labels = ["covered", "Tree", "__ignore__", " sky"]
    lefts = [0, 0, 30, 60]
    shapes = [shape("rectangle", [[x, 0], [99, 79]], label) for x, label in zip(lefts, labels, strict=True)]
    annotation = read_labelme(document(*shapes), SIZE)
    assert annotation.classes == ("sky", "tree")
    assert annotation.mask[40, [10, 40, 70]].tolist() == [1, 255, 0]


def test_dabs_on_a_large_photo_are_kept_in_place(document):
    dabs = {"a": (800, 600), "b": (4000, 3000), "c": (7200, 600)}
    path = document(
        shape("point", [dabs["a"]], "a"),
        shape("rectangle", [dabs["b"], dabs["b"]], "b"),
        shape("mask", [dabs["c"], (7210, 610)], "c", mask=patch()),
    )
    annotation = read_labelme(path, (8000, 6000))
    assert annotation.classes == tuple(dabs)
    for value, (x, y) in enumerate(dabs.values()):
        where = np.argwhere(annotation.mask == value).mean(axis=0) / annotation.mask.shape
        assert where == pytest.approx((y / 6000, x / 8000), abs=0.002)


@pytest.mark.parametrize(
    ("drawn", "cause"),
    [
        (shape("cuboid", [[1, 1]]), "unknown shape_type 'cuboid'"),
        (shape("circle", [[1, 1]]), "takes 2 points, not 1"),
        (shape("point", [[1, None]]), "pairs of numbers"),
        (shape("point", [[1e30, 1]]), "far outside"),
        (shape("point", "here"), "shape 1, 'sky'"),
        (shape("point", [[1, 1]], " "), "no label"),
        (shape("mask", [[1, 1], [2, 2]], mask="AAAA"), "not a PNG"),
        (7, "no label"),
    ],
)
def test_faults_are_named(document, drawn, cause):
    path = document(drawn)
    with pytest.raises(BadFileError, match=cause) as caught:
        read_labelme(path, SIZE)
    assert caught.value.path == path


def test_a_resized_photo_is_refused(document):
    with pytest.raises(BadFileError, match="drawn on a 200x160 picture"):
        read_labelme(document(imageWidth=200, imageHeight=160), SIZE)


def test_embedded_photo(document, picture):
    assert embedded_photo(document(imageData=base64.b64encode(picture()).decode())).jpeg == picture()
    with pytest.raises(BadFileError, match="the photo inside it is half-written"):
        embedded_photo(document(imageData=base64.b64encode(picture()[:-50]).decode()))
