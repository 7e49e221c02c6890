"""A region's mask: kept as a PNG, and moved with the view when it is needed."""

import io
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import cv2
import numpy as np
from PIL import Image as Pillow

from store.checksum import digest
from store.formats.files import blaming
from store.formats.pixels import DAMAGED
from store.formats.png import open_png
from vision.arrays import Array
from vision.geometry import Size

MIN_IN_VIEW = 0.5  # with less of it left in the picture, it is no longer the same region


def to_png(mask: Array) -> bytes:
    out = io.BytesIO()
    Pillow.fromarray(mask.astype(bool)).save(out, "PNG")
    return out.getvalue()


def mask_id(png: bytes, drawn_on: str | None = None) -> str:
    """The same pixels drawn on another frame may lie on other ground."""
    return digest(sha256(png).hexdigest(), drawn_on)


def moved(mask: Array, move: Array, size: Size) -> Array:
    """A mask of booleans at another size, after a move in shares of the picture."""
    grey = mask.astype(np.uint8) * np.uint8(255)
    if grey.shape[::-1] != size:
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    if not np.array_equal(move, np.eye(3)):
        to_pixels = np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])
        grey = np.asarray(cv2.warpPerspective(grey, to_pixels @ move @ np.linalg.inv(to_pixels), size))
    return grey > 127


@dataclass(frozen=True, eq=False)
class Stencil:
    png: bytes
    move: Array  # from the view that it was made in
    printed: tuple[float, float]  # the shares of the height that date bars take, above and below

    @cached_property
    def stamp(self) -> str:
        return digest(sha256(self.png).hexdigest(), (self.move.round(6) + 0.0).tolist(), self.printed)

    def mask(self, size: Size) -> Array | None:
        with blaming("a region's mask", DAMAGED):
            made = np.asarray(open_png(self.png, "a region's mask").convert("L")) > 127
        mask = moved(made, self.move, size)
        is_in_view = mask.mean() > MIN_IN_VIEW * made.mean()
        top, bottom = (round(share * size[1]) for share in self.printed)
        mask[:top] = mask[size[1] - bottom :] = False
        return mask if is_in_view and mask.any() else None
