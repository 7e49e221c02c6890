"""Opening a PNG within limits, and turning a PNG photo into a JPEG."""

import io
from pathlib import Path

from PIL import Image as Pillow
from PIL.PngImagePlugin import PngImageFile

from store.errors import BadFileError
from store.formats import exif
from store.formats.files import blaming
from store.formats.pixels import (
    DAMAGED,
    MAX_COLOUR_PIXELS,
    MAX_PIXELS,
    MAX_WHOLE_PIXELS,
    check_pixels,
    room_for,
    upright_rgb,
)
from store.formats.strips import can_stream, chunks, strips

MAX_PNG_SIDE = 65_500  # as for a JPEG
PNG_START = b"\x89PNG\r\n\x1a\n"


def open_png(data: bytes, name: Path | str) -> PngImageFile:
    """A PNG that is whole and within the limits, with its pixels not yet decoded."""
    if not data.startswith(PNG_START):
        raise BadFileError(name, "is not a PNG picture")
    with blaming(name, DAMAGED):
        PngImageFile(io.BytesIO(data)).verify()  # loading alone ignores the pixels' checksums
        picture = PngImageFile(io.BytesIO(data))
    check_pixels(picture.size, MAX_PIXELS, name)
    if max(picture.size) > MAX_PNG_SIDE:
        raise BadFileError(name, f"has a side over the limit of {MAX_PNG_SIDE} pixels")
    if not can_stream(picture):
        limit = MAX_WHOLE_PIXELS if len(picture.getbands()) == 1 else MAX_COLOUR_PIXELS
        check_pixels(picture.size, limit, name, " for its kind; save it with 8 bits, not interlaced")
    return picture


def jpeg_from_png(data: bytes, name: Path | str) -> tuple[bytes, bytes]:
    """An upright JPEG, and the EXIF block of the PNG."""
    picture = open_png(data, name)
    check_pixels(picture.size, MAX_COLOUR_PIXELS, name, " for a PNG photo; save it as a JPEG")
    with room_for(4 * picture.width * picture.height):
        return _flattened(picture, data)


def _flattened(picture: PngImageFile, data: bytes) -> tuple[bytes, bytes]:
    whole = Pillow.new("RGB", picture.size, "white")
    for top, strip in strips(picture, data):
        if strip.mode == "I;16":  # converting would clip, not scale
            whole.paste(strip.point(lambda value: value / 257).convert("L"), (0, top))
        else:
            layer = strip.convert("RGBA")
            whole.paste(layer, (0, top), layer)
    block = picture.info.get("exif") or bytes(next(chunks(data, b"eXIf"), b""))
    picture.close()
    whole, out = upright_rgb(whole, exif.orientation(block)), io.BytesIO()
    whole.save(out, "JPEG", quality=95, subsampling=0)
    return out.getvalue(), block
