"""A JPEG's segments, read and changed without decoding its pixels."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from store.errors import BadFileError
from store.formats.files import MAX_FILE_BYTES, MEGABYTE
from store.formats.pixels import DAMAGED, MAX_PIXELS, check_pixels
from vision.geometry import Size

MAX_HELD_SAMPLES = 78_000_000  # a JPEG of several scans is held whole, at two bytes a sample
MAX_SCANS = 100  # each is a pass over the whole picture; encoders write about ten
MAX_SEGMENTS = 10_000  # of a JPEG's headers
MAX_EXIF_BYTES = 65_533  # one segment

_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_SCAN, _APP0, _APP1 = 0xDA, 0xE0, 0xE1
_PROGRESSIVE = (0xC2, 0xC6, 0xCA, 0xCE)
_STOPS_EARLY = "is half-written: the picture stops before its end"
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Header(NamedTuple):
    size: Size  # as stored
    exif: bytes
    exif_at: int  # where its segment starts, or would
    held_bytes: int  # what libjpeg needs at any scale, for a file of several scans


def check_jpeg(data: bytes, name: Path | str) -> Header:
    """Raise unless `data` is a whole JPEG within the limits. Decodes nothing."""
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
    is_held = is_progressive or data[at + 4] < len(sampling)
    held_bytes = _check_scans(data, at, (width, height), sampling, name) if is_held else 0
    return Header((width, height), block, block_at, held_bytes)


def _check_scans(data: bytes, first_at: int, size: Size, sampling: bytes, name: Path | str) -> int:
    """Returns the bytes that decoding holds. `sampling` has each channel's blocks across and down."""
    blocks = [max(1, (each >> 4) * (each & 15)) for each in sampling] or [1]
    limit = MAX_HELD_SAMPLES * max(blocks) // sum(blocks)
    check_pixels(size, limit, name, " for a progressive JPEG of its kind; save it as a baseline JPEG")
    if data.count(b"\xff\xda", first_at, data.find(_JPEG_END, first_at)) > MAX_SCANS:
        raise BadFileError(name, f"has more than the limit of {MAX_SCANS} scans")
    return 2 * size[0] * size[1] * sum(blocks) // max(blocks)


def with_exif(jpeg: bytes, change: Callable[[bytes], bytes], name: Path | str) -> bytes:
    """The same file with its EXIF block (empty if it has none) changed. The pixels are not coded again."""
    _, old, at, _ = check_jpeg(jpeg, name)
    block = change(old)
    if len(block) > MAX_EXIF_BYTES:
        raise BadFileError(name, "has no room for more EXIF")
    rest = jpeg[at + (4 + len(old) if old else 0) :]
    return jpeg[:at] + struct.pack(">BBH", 0xFF, _APP1, len(block) + 2) + block + rest
