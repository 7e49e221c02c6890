"""Photos: JPEG files kept byte for byte, and PNG files turned into JPEG."""

import hashlib
import io
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL import Image as Pillow
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from store.errors import BadFileError
from store.formats import exif
from store.formats.files import MAX_FILE_BYTES, MEGABYTE, blaming, read_bytes
from store.formats.strips import can_stream, chunks, strips
from vision.arrays import Image
from vision.geometry import Size

MAX_PIXELS = 120_000_000
MAX_WHOLE_PIXELS = 64_000_000  # of a mask that must be held whole in memory
MAX_COLOUR_PIXELS = 25_000_000  # of a PNG that must be, at four bytes a pixel
MAX_HELD_SAMPLES = 78_000_000  # a JPEG of several scans is held whole, at two bytes a sample
MAX_SCANS = 100  # each is a pass over the whole picture; encoders write about ten
MAX_PNG_SIDE = 65_500  # as for a JPEG
MAX_SEGMENTS = 10_000  # of a JPEG's headers
MAX_EXIF_BYTES = 65_533  # one segment
PNG_START = b"\x89PNG\r\n\x1a\n"
DAMAGED = "is damaged or half-written"

_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_SCAN, _APP0, _APP1 = 0xDA, 0xE0, 0xE1
_PROGRESSIVE = (0xC2, 0xC6, 0xCA, 0xCE)
_STOPS_EARLY = "is half-written: the picture stops before its end"
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_TO_UPRIGHT = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}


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
        jpeg, block = _jpeg_from_png(data, name) if data.startswith(PNG_START) else (data, None)
        stored_size, jpeg_block = _read_header(jpeg, name)
        try:  # before it becomes a fact, prove that it can be decoded
            simplejpeg.decode_jpeg(jpeg, min_width=1, min_height=1)
        except ValueError as error:
            if "premature end" in str(error).lower():
                raise BadFileError(name, f"{DAMAGED}: part of the picture is missing") from error
            _decode_tolerantly(jpeg, 8)
    size, block = _upright_size(stored_size, exif.orientation(jpeg_block)), block or jpeg_block
    digest = hashlib.sha256(data).hexdigest()
    told = exif.taken(block), exif.position(block), exif.hfov_deg(block, size), exif.direction(block)
    return Photo(jpeg, digest, size, *told, exif.accuracy_m(block), exif.frame_id(block))


def check_jpeg(data: bytes, name: Path | str) -> None:
    """Raise unless `data` is a whole JPEG within the limits. Decodes nothing."""
    _read_header(data, name)


def with_exif(jpeg: bytes, change: Callable[[bytes], bytes], name: Path | str) -> bytes:
    """The same file with its EXIF block (empty if it has none) changed. The pixels are not coded again."""
    _, old, at = _find_header(jpeg, name)
    block = change(old)
    if len(block) > MAX_EXIF_BYTES:
        raise BadFileError(name, "has no room for more EXIF")
    rest = jpeg[at + (4 + len(old) if old else 0) :]
    return jpeg[:at] + struct.pack(">BBH", 0xFF, _APP1, len(block) + 2) + block + rest


def _read_header(data: bytes, name: Path | str) -> tuple[Size, bytes]:
    """The size as stored and the EXIF block of a JPEG that is whole."""
    return _find_header(data, name)[:2]


def _find_header(data: bytes, name: Path | str) -> tuple[Size, bytes, int]:
    """Also where the EXIF segment starts, or would."""
    if not data:
        raise BadFileError(name, "is empty")
    if len(data) > MAX_FILE_BYTES:
        raise BadFileError(name, f"is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB")
    if not data.startswith(_JPEG_START):
        raise BadFileError(name, "is not a JPEG photo")
    # Step from segment to segment, since a thumbnail among them has markers of its own.
    at, width, height, block, block_at = 2, 0, 0, b"", 2
    sampling, is_progressive = b"", False
    for _ in range(MAX_SEGMENTS):
        at = data.find(b"\xff", at)
        if not 0 <= at < len(data) - 9:
            raise BadFileError(name, _STOPS_EARLY)
        if (marker := data[at + 1]) == _SCAN:
            break
        end = at + (1 if marker in (0x00, 0xFF) else 2 + int.from_bytes(data[at + 2 : at + 4]))
        if marker in _FRAME_HEADERS:
            height, width = struct.unpack_from(">HH", data, at + 5)
            check_pixels((width, height), MAX_PIXELS, name)
            sampling, is_progressive = data[at + 11 : end : 3], marker in _PROGRESSIVE
        elif marker == _APP1 and not block and data.startswith(b"Exif\0", at + 4):
            block, block_at = data[at + 4 : end], at
        elif marker == _APP0 and at == block_at:  # JFIF must stay first
            block_at = end
        at = end
    if marker != _SCAN or not width * height:
        raise BadFileError(name, DAMAGED)
    # Compressed pixels never hold the end marker. Phones append depth maps and video after it.
    if data.rfind(_JPEG_END, at) < 0:
        raise BadFileError(name, _STOPS_EARLY)
    if is_progressive or data[at + 4] < len(sampling):
        _check_scans(data, at, (width, height), sampling, name)
    return (width, height), block, block_at


def _check_scans(data: bytes, first_at: int, size: Size, sampling: bytes, name: Path | str) -> None:
    """`sampling` has a byte for each channel: its blocks across and down."""
    blocks = [max(1, (each >> 4) * (each & 15)) for each in sampling] or [1]
    limit = MAX_HELD_SAMPLES * max(blocks) // sum(blocks)
    check_pixels(size, limit, name, " for a progressive JPEG of its kind; save it as a baseline JPEG")
    if data.count(b"\xff\xda", first_at, data.find(_JPEG_END, first_at)) > MAX_SCANS:
        raise BadFileError(name, f"has more than the limit of {MAX_SCANS} scans")


def check_pixels(size: Size, limit: int, name: Path | str, hint: str = "") -> None:
    if size[0] * size[1] > limit:
        raise BadFileError(
            name, f"is {size[0]}x{size[1]}, over the limit of {limit / 1e6:g} megapixels{hint}"
        )


def decode(jpeg: bytes, pixels: int, name: Path | str = "") -> tuple[Image, Size]:
    """The upright picture, at the smallest of JPEG's scales that keeps about `pixels`, and its full size."""
    (width, height), block = _read_header(jpeg, name)
    shrink = next((by for by in (8, 4, 2) if width * height >= 0.9 * pixels * by * by), 1)
    orientation = exif.orientation(block)
    with blaming(name, DAMAGED):
        try:
            image: Image = simplejpeg.decode_jpeg(
                jpeg, min_width=-(-width // shrink), min_height=-(-height // shrink)
            )
        except ValueError:
            image = _decode_tolerantly(jpeg, shrink)
        if orientation != 1:
            image = np.array(_upright_rgb(Pillow.fromarray(image), orientation))
    return image, _upright_size((width, height), orientation)


def _decode_tolerantly(jpeg: bytes, shrink: int) -> Image:
    """Pillow takes half as long again as simplejpeg, but accepts the flaws that some cameras write."""
    picture = JpegImageFile(io.BytesIO(jpeg))
    picture.draft("RGB", (max(picture.width // shrink, 1), max(picture.height // shrink, 1)))
    return np.array(picture.convert("RGB"))


def _upright_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation >= 5 else size


def _upright_rgb(picture: Pillow.Image, orientation: int) -> Pillow.Image:
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    return picture.transpose(_TO_UPRIGHT[orientation]) if orientation in _TO_UPRIGHT else picture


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


def _jpeg_from_png(data: bytes, name: Path | str) -> tuple[bytes, bytes]:
    """An upright JPEG, and the EXIF block of the PNG."""
    picture = open_png(data, name)
    check_pixels(picture.size, MAX_COLOUR_PIXELS, name, " for a PNG photo; save it as a JPEG")
    whole = Pillow.new("RGB", picture.size, "white")
    for top, strip in strips(picture, data):
        if strip.mode == "I;16":  # converting would clip, not scale
            whole.paste(strip.point(lambda value: value / 257).convert("L"), (0, top))
        else:
            layer = strip.convert("RGBA")
            whole.paste(layer, (0, top), layer)
    block = picture.info.get("exif") or bytes(next(chunks(data, b"eXIf"), b""))
    picture.close()
    whole, out = _upright_rgb(whole, exif.orientation(block)), io.BytesIO()
    whole.save(out, "JPEG", quality=95, subsampling=0)
    return out.getvalue(), block
