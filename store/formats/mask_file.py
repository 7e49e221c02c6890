"""The pixels of a mask, before they are given names.

A guess carries a digest of its pixels. While the two agree nobody has changed it, so it is not a lesson
and may be replaced. The digest is in a text note and in spare palette entries, since editors drop either.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from store.errors import BadFileError
from store.formats.colours import Colour
from store.formats.files import blaming, read_bytes
from store.formats.pixels import DAMAGED
from store.formats.png import open_png
from store.formats.strips import chunks, strips
from vision.arrays import UNKNOWN, Array, Mask

DIGEST_NOTE = "Lookback guess"
DIGEST_COLOURS = slice(3 * 251, 3 * UNKNOWN)  # bytes of the palette
_CLEAR = 1 << 24  # no packed colour is this


@dataclass(frozen=True, eq=False)
class MaskFile:
    values: Mask  # greys, or indices into the palette
    palette: list[Colour]
    is_guess: bool
    in_colour: bool  # saved as RGB and not all grey: the palette is the colours met
    as_colours: "MaskFile | None" = None  # saved as RGB and all grey: its greys may be colours or numbers


def read_mask_file(path: Path) -> MaskFile:
    data = read_bytes(path)
    picture = open_png(data, path)
    if data[24] == 16 and picture.mode != "I;16":  # bits a channel: Pillow would keep the high bytes alone
        raise BadFileError(path, "has several 16-bit channels; save it indexed or grey")
    width, height = picture.size
    met: dict[int, int] = {}
    with blaming(path, DAMAGED):
        values = np.empty((height, width), np.uint8)
        for top, strip in strips(picture, data):
            values[top : top + strip.height] = (
                _colour_indices(np.asarray(strip.convert("RGBA")), met, path)
                if len(strip.getbands()) > 1
                else _numbers(np.asarray(strip), path)
            )
        flat = bytes(next(chunks(data, b"PLTE"), b"")) if picture.mode == "P" else b""
        note = picture.info.get(DIGEST_NOTE)
    picture.close()
    colours = list(map(_unpacked, met))
    rgb = MaskFile(values, colours, is_guess=False, in_colour=True) if colours else None
    if rgb and any(len(set(colour)) > 1 for colour in colours):
        return rgb
    if colours:
        values = np.array([grey for grey, _, _ in colours] + [UNKNOWN] * (256 - len(met)), np.uint8)[values]
    digest = pixel_digest(values)
    palette = list(zip(flat[0::3], flat[1::3], flat[2::3], strict=False))
    # Pillow reads a note that follows the pixels only when it loads them.
    late_note = f"{DIGEST_NOTE}\0{digest.hex()}".encode() in map(bytes, chunks(data, b"tEXt"))
    is_guess = note == digest.hex() or late_note or flat[DIGEST_COLOURS] == digest
    return MaskFile(values, palette, is_guess, False, rgb)


def pixel_digest(values: Mask) -> bytes:
    digest = hashlib.sha256(str(values.shape).encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.digest()[: DIGEST_COLOURS.stop - DIGEST_COLOURS.start]


def _unpacked(colour: int) -> Colour:
    return colour & 255, colour >> 8 & 255, colour >> 16


def _colour_indices(rgba: Array, met: dict[int, int], path: Path) -> Array:
    packed = np.where(rgba[..., 3] < 128, _CLEAR, rgba.view("<u4")[..., 0] & 0xFFFFFF)
    starts = np.flatnonzero(np.diff(packed.ravel(), prepend=_CLEAR + 1))  # a mask is mostly long runs
    runs = packed.ravel()[starts]
    colours = np.unique(runs)
    indices = [UNKNOWN if each == _CLEAR else met.setdefault(each, len(met)) for each in colours.tolist()]
    if len(met) > UNKNOWN:
        raise BadFileError(path, f"has more than {UNKNOWN} colours; paint with a hard brush")
    numbered = np.array(indices, np.uint8)[np.searchsorted(colours, runs)]
    return np.repeat(numbered, np.diff(starts, append=packed.size)).reshape(packed.shape)


def _numbers(pixels: Array, path: Path) -> Array:
    if pixels.itemsize > 1:
        pixels = np.where(pixels == 65535, UNKNOWN, pixels)
        if pixels.max() > UNKNOWN:
            raise BadFileError(path, f"has pixel value {pixels.max()}, but class numbers end at 254")
    return pixels != 0 if pixels.dtype == bool else pixels
