"""Photos: JPEG files kept byte for byte, and PNG files turned into JPEG."""

import hashlib
import io
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL import Image as Pillow
from PIL.JpegImagePlugin import JpegImageFile

from store.errors import BadFileError
from store.formats import exif
from store.formats.files import blaming, read_bytes
from store.formats.jpeg import check_jpeg
from store.formats.pixels import DAMAGED, room_for, upright_rgb, upright_size
from store.formats.png import PNG_START, jpeg_from_png
from vision.arrays import Image
from vision.geometry import Size


@dataclass(frozen=True)
class Photo:
    jpeg: bytes = field(repr=False)
    digest: str  # SHA-256 of the user's file, so a PNG keeps its identity whatever the JPEG encoder does
    size: Size  # after EXIF rotation
    taken: datetime | None = None  # naive if the photo does not tell its offset from UTC
    position: tuple[float, float] | None = None  # latitude, longitude
    hfov_deg: float | None = None
    direction: tuple[float, exif.North] | None = None  # of the lens, in degrees
    accuracy_m: float | None = None  # of the position
    copy_of: str = ""  # the start of a frame's id, if Lookback exported it


def read_photo(path: Path) -> Photo:
    return photo_from_bytes(read_bytes(path), path)


def read_jpeg(path: Path) -> bytes:
    """A photo's JPEG alone, checked without decoding it."""
    data = read_bytes(path)
    if data.startswith(PNG_START):
        return photo_from_bytes(data, path).jpeg
    check_jpeg(data, path)
    return data


def photo_from_bytes(data: bytes, name: Path | str) -> Photo:
    """The content decides the format, since extensions lie."""
    with blaming(name, DAMAGED):
        jpeg, block = jpeg_from_png(data, name) if data.startswith(PNG_START) else (data, None)
        stored_size, jpeg_block, _, held_bytes = check_jpeg(jpeg, name)
    with blaming(name, DAMAGED), room_for(held_bytes):
        try:  # before it becomes a fact, prove that it can be decoded
            simplejpeg.decode_jpeg(jpeg, min_width=1, min_height=1)
        except ValueError as error:
            if "premature end" in str(error).lower():
                raise BadFileError(name, f"{DAMAGED}: part of the picture is missing") from error
            _decode_tolerantly(jpeg, 8)
    size, block = upright_size(stored_size, exif.orientation(jpeg_block)), block or jpeg_block
    digest = hashlib.sha256(data).hexdigest()
    told = exif.taken(block), exif.position(block), exif.hfov_deg(block, size), exif.direction(block)
    return Photo(jpeg, digest, size, *told, exif.accuracy_m(block), exif.frame_id(block))


def decode(jpeg: bytes, pixels: int, name: Path | str = "") -> tuple[Image, Size]:
    """The upright picture, at the smallest of JPEG's scales that keeps about `pixels`, and its full size."""
    (width, height), block, _, held_bytes = check_jpeg(jpeg, name)
    shrink = next((by for by in (8, 4, 2) if width * height >= 0.9 * pixels * by * by), 1)
    orientation = exif.orientation(block)
    with blaming(name, DAMAGED), room_for(held_bytes):
        try:
            image: Image = simplejpeg.decode_jpeg(
                jpeg, min_width=-(-width // shrink), min_height=-(-height // shrink)
            )
        except ValueError:
            image = _decode_tolerantly(jpeg, shrink)
        if orientation != 1:
            image = np.array(upright_rgb(Pillow.fromarray(image), orientation))
    return image, upright_size((width, height), orientation)


def _decode_tolerantly(jpeg: bytes, shrink: int) -> Image:
    """Pillow takes half as long again as simplejpeg, but accepts the flaws that some cameras write."""
    picture = JpegImageFile(io.BytesIO(jpeg))
    picture.draft("RGB", (max(picture.width // shrink, 1), max(picture.height // shrink, 1)))
    return np.array(picture.convert("RGB"))
