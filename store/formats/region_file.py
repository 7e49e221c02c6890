"""A region as a person drew it: a black and white picture, a lesson's mask or a labelme file."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from store.errors import BadFileError
from store.formats.annotation import Annotation
from store.formats.files import blaming, check_file
from store.formats.labelme import read_labelme
from store.formats.masks import read_mask
from store.formats.pixels import MAX_WHOLE_PIXELS, check_pixels
from store.names import fold
from vision.arrays import Array
from vision.geometry import Size

MOST_GREY = 0.2  # of the smaller of the black and white parts: enough for a soft brush


def read_region(path: Path, name: str, photo_size: Size, inside: str | None = None) -> Array:
    """Booleans that cover the photo. `inside` is "white" or "black"."""
    if path.suffix.lower() == ".json":
        return _labelled(path, name, read_labelme(path, photo_size, confirmed=True))
    if path.name.lower().endswith(".labels.png"):
        return _labelled(path, name, read_mask(path, photo_size, confirmed=True))
    check_file(path)
    with (
        blaming(path, "is not a whole PNG or TIFF picture"),
        Pillow.open(path, formats=["PNG", "TIFF"]) as file,
    ):
        check_pixels(file.size, MAX_WHOLE_PIXELS, path)
        if file.size != photo_size:
            sizes = [f"{width}x{height}" for width, height in (file.size, photo_size)]
            raise BadFileError(path, f"is {sizes[0]} but its photo is {sizes[1]}")
        if file.format == "TIFF" and not inside:
            raise BadFileError(
                path, "a TIFF mask can mean either: add --inside black (PhenoCam's way) or white"
            )
        if file.has_transparency_data and not inside:
            painted = np.asarray(file.convert("RGBA").getchannel("A")) > 127
            if not painted.all():
                return painted
        grey = np.asarray(file.convert("L"))
    if (white := _white_part(grey)) is None:
        raise BadFileError(path, "is not black and white. Paint the region white on black")
    return ~white if inside == "black" else white


def is_mask(path: Path) -> bool:
    """Whether a file is a PNG or a TIFF in black and white, with some of each."""
    if path.suffix.lower() in (".png", ".tif", ".tiff"):
        with suppress(BadFileError), blaming(path):
            check_file(path)
            with Pillow.open(path, formats=["PNG", "TIFF"]) as file:
                check_pixels(file.size, MAX_WHOLE_PIXELS, path)
                white = _white_part(np.asarray(file.convert("L")))
            return white is not None and bool(white.any() and not white.all())
    return False


def _white_part(grey: Array) -> Array | None:
    """None if the picture is not black and white."""
    if grey.max() == 1:
        grey = grey * np.uint8(255)
    black, white = np.count_nonzero(grey < 32), np.count_nonzero(grey > 223)
    return grey > 127 if grey.size - black - white <= MOST_GREY * min(black, white) else None


def _labelled(path: Path, name: str, annotation: Annotation | None) -> Array:
    """What has the region's name, or else the only label."""
    if annotation is None or not annotation.classes:
        raise BadFileError(path, "has nothing drawn in it")
    labels = [fold(each) for each in annotation.classes]
    if len(labels) > 1 and fold(name) not in labels:
        raise BadFileError(
            path, f'has no label "{name}", and several others: {", ".join(annotation.classes)}'
        )
    mask: Array = annotation.mask == (labels.index(fold(name)) if len(labels) > 1 else 0)
    return mask
