"""A PNG a few rows at a time. Pillow would hold all of a colour picture, at four bytes a pixel."""

import struct
import zlib
from collections.abc import Iterator

from PIL import Image as Pillow
from PIL.PngImagePlugin import PngImageFile

STRIP_PIXELS = 500_000
_FEED_BYTES = 16_384


def can_stream(picture: PngImageFile) -> bool:
    """Whether its rows come in order, with a byte for each channel."""
    is_plain = picture.mode != "1" and [tile.args for tile in picture.tile] == [picture.mode]
    return is_plain and not picture.info.get("interlace")


def strips(picture: PngImageFile, data: bytes) -> Iterator[tuple[int, Pillow.Image]]:
    """Each strip with its first row's number. `picture` is `data`, opened and not yet loaded."""
    width, height = picture.size
    step = max(1, STRIP_PIXELS // width)
    if not can_stream(picture):
        for top in range(0, height, step):
            yield top, picture.crop((0, top, width, min(top + step, height)))
        return
    above = bytes(width * len(picture.getbands()))
    pieces, waiting = _inflated(data), bytearray()
    for top in range(0, height, step):
        count = min(step, height - top)
        length = count * (1 + len(above))
        while len(waiting) < length:
            if (piece := next(pieces, None)) is None:
                raise ValueError("its pixels stop early")
            waiting += piece
        # A row is coded against the one above it, so each strip starts with that row, unfiltered.
        coded = zlib.compress(b"\0" + above + waiting[:length], 0)
        del waiting[:length]
        strip = Pillow.frombytes(picture.mode, (width, count + 1), coded, "zip", picture.mode)
        strip.info = picture.info
        if picture.mode == "P" and picture.palette:
            strip.putpalette(picture.palette)
        above = strip.crop((0, count, width, count + 1)).tobytes()
        yield top, strip.crop((0, 1, width, count + 1))


def chunks(data: bytes, kind: bytes) -> Iterator[memoryview]:
    at = 8
    while at + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        if name == kind:
            yield memoryview(data)[at + 8 : at + 8 + length]
        at += 12 + length


def _inflated(data: bytes) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    for chunk in chunks(data, b"IDAT"):
        for at in range(0, len(chunk), _FEED_BYTES):
            yield inflater.decompress(chunk[at : at + _FEED_BYTES])
