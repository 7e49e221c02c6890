"""`NAME.json`: a lesson drawn in labelme."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw
from PIL.PngImagePlugin import PngImageFile

from store.errors import BadFileError
from store.formats.annotation import MAX_CLASSES, Annotation, band_centres, check_class_name, reduced_size
from store.formats.files import MEGABYTE, blaming, number, read_json
from store.formats.photo import Photo, photo_from_bytes
from store.formats.png import open_png
from store.formats.stamps import GUESS, is_confirmed, is_untouched, stamp_of
from store.formats.strips import strips
from store.names import fold, tidy
from vision.arrays import UNKNOWN, Array
from vision.geometry import Size

MAX_JSON_BYTES = 40 * MEGABYTE
MAX_SHAPES = 10_000
MAX_POINTS = 10_000  # in one shape
MAX_PATCH_PIXELS = 2_000_000_000  # in all the mask shapes of a file
LINE_WIDTH_PX, POINT_RADIUS_PX = 10, 5  # as labelme exports them

_POINT_COUNTS = {
    "polygon": (3, MAX_POINTS),
    "rectangle": (2, 4),  # tools built on labelme write all four corners
    "oriented_rectangle": (4, 4),
    "circle": (2, 2),
    "line": (2, 2),
    "linestrip": (1, MAX_POINTS),
    "point": (1, 1),
    "points": (1, MAX_POINTS),
    "mask": (2, 2),
}


def read_document(path: Path) -> dict[str, Any] | None:
    """The file's content, or None if it is sound JSON of some other kind."""
    content = read_json(path, MAX_JSON_BYTES)
    is_labelme = (
        isinstance(content, dict) and "shapes" in content and {"imagePath", "imageData"} & set(content)
    )
    return content if is_labelme else None


def _document(path: Path) -> dict[str, Any]:
    document = read_document(path)
    if document is None or not isinstance(document["shapes"], list):
        raise BadFileError(path, "is not a labelme file: it needs a list of shapes and an imagePath")
    return document


def embedded_photo(path: Path) -> Photo:
    data = _document(path).get("imageData")
    if not data:
        raise BadFileError(path, "has no photo inside it")
    with blaming(path, "its imageData is damaged"):
        data = base64.b64decode(data)
    try:
        return photo_from_bytes(data, path)
    except BadFileError as error:
        raise BadFileError(path, f"the photo inside it {error.cause}") from error


def read_labelme(path: Path, photo_size: Size, confirmed: bool = False) -> Annotation | None:
    """What a person drew, changed or confirmed. None for a guess in which that is nothing."""
    document = _document(path)
    confirmed = confirmed or is_confirmed(document)
    if not confirmed and is_untouched(document):
        return None
    guesses = patch_pixels = 0
    width, height = (
        number(path, key, document.get(key) or actual)
        for key, actual in zip(("imageWidth", "imageHeight"), photo_size, strict=True)
    )
    if (width, height) != photo_size:
        raise BadFileError(
            path,
            f"was drawn on a {width:g}x{height:g} picture but its photo is {photo_size[0]}x{photo_size[1]}",
        )
    if len(document["shapes"]) > MAX_SHAPES:
        raise BadFileError(path, f"has more than the limit of {MAX_SHAPES} shapes")
    canvas = Pillow.new("L", reduced_size(photo_size), UNKNOWN)
    names: list[str] = []
    values: dict[str, int] = {}
    for count, shape in enumerate(document["shapes"], 1):
        where = f"shape {count}"
        label = shape.get("label") if isinstance(shape, dict) else None
        if not isinstance(label, str | int) or not (name := tidy(str(label))):
            raise BadFileError(path, f"{where} has no label")
        check_class_name(path, where, name)
        if fold(name) not in values:
            values[fold(name)] = len(names)
            names.append(name)
        if len(names) > MAX_CLASSES:
            raise BadFileError(path, f"has more than the limit of {MAX_CLASSES} classes")
        is_guess = not confirmed and stamp_of(shape, GUESS) is not None
        guesses += is_guess
        with blaming(path, f"{where}, {name!r}, cannot be drawn"):
            patch_pixels += _draw(canvas, shape, UNKNOWN if is_guess else values[fold(name)], photo_size)
        if patch_pixels > MAX_PATCH_PIXELS:
            raise BadFileError(
                path, f"has mask shapes over the limit of {MAX_PATCH_PIXELS // 10**6} megapixels"
            )
    annotation = Annotation.of(names, np.asarray(canvas))
    return None if guesses and not annotation.classes else annotation


def _checked_points(shape: dict[str, Any], kind: str, photo_size: Size) -> Array:
    if kind not in _POINT_COUNTS:
        raise ValueError(f"unknown shape_type {kind!r:.40}")
    points = np.array(shape.get("points") or np.empty((0, 2)), float)
    if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
        raise ValueError("its points must be pairs of numbers")
    fewest, most = _POINT_COUNTS[kind]
    if not fewest <= len(points) <= most:
        needed = fewest if fewest == most else f"{fewest} to {most}"
        raise ValueError(f"a {kind} takes {needed} points, not {len(points)}")
    if np.abs(points).max() > 10 * max(photo_size):
        raise ValueError("a point lies far outside the photo")
    return points


def _draw(canvas: Pillow.Image, shape: dict[str, Any], value: int, photo_size: Size) -> int:
    """Returns how many pixels had to be decoded."""
    kind = str(shape.get("shape_type") or "polygon").strip().lower()  # early versions had polygons only
    scale = np.divide(canvas.size, photo_size)
    in_photo = _checked_points(shape, kind, photo_size)
    points = in_photo * scale
    pen = ImageDraw.Draw(canvas)
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(points.ravel().tolist(), fill=value, outline=value)
    elif kind == "rectangle":
        pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=value)
    elif kind == "circle":
        pen.circle(points[0].tolist(), max(0.5, float(np.linalg.norm(points[1] - points[0]))), fill=value)
    elif kind == "mask":
        try:
            patch = open_png(data := base64.b64decode(shape.get("mask") or ""), "")
        except BadFileError as error:
            raise ValueError(f"its mask {error.cause}") from error
        _paste_patch(canvas, patch, data, np.floor(in_photo.min(axis=0)), photo_size, value)
        return patch.width * patch.height
    elif kind in ("line", "linestrip") and len(points) > 1:
        pen.line(points.ravel().tolist(), fill=value, width=max(1, round(LINE_WIDTH_PX * scale[0])))
    else:
        # Among the prompts for labelme's own segmenter, a 0 marks a point outside the object.
        inside = shape.get("point_labels") or [1] * len(points)
        for point in points[np.array(inside, bool)]:
            pen.circle(point.tolist(), max(1.0, POINT_RADIUS_PX * scale[0]), fill=value)
    return 0


def _paste_patch(
    canvas: Pillow.Image, patch: PngImageFile, data: bytes, corner: Array, photo_size: Size, value: int
) -> None:
    columns, rows = (band_centres(photo_size[axis], canvas.size[axis]) - int(corner[axis]) for axis in (0, 1))
    left, columns = int((columns < 0).sum()), columns[(columns >= 0) & (columns < patch.width)]
    speck, is_drawn = None, False
    for top, strip in strips(patch, data):
        stencil = np.asarray(strip.convert("L")) > 0
        first, last = np.searchsorted(rows, [top, top + strip.height]).tolist()
        if (small := stencil[np.ix_(rows[first:last] - top, columns)]).any():
            canvas.paste(value, (left, first), Pillow.fromarray(small))
            is_drawn = True
        elif speck is None and stencil.any():
            speck = np.add(corner, (0, top)) + np.unravel_index(stencil.argmax(), stencil.shape)[::-1]
    if speck is not None and not is_drawn:  # a speck between the samples keeps one pixel
        ImageDraw.Draw(canvas).point(np.floor(speck * canvas.size / photo_size).tolist(), value)
