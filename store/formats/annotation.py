"""What a person marked on one photo, in the same form whichever file it came from."""

import hashlib
import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw

from store.errors import BadFileError
from store.formats.files import blaming
from store.formats.pixels import DAMAGED
from store.formats.png import open_png
from store.names import fold, tidy
from vision.arrays import UNKNOWN, Array, Mask
from vision.geometry import Size

MAX_MASK_PIXELS = 2_100_000  # 1920x1080 fits
MAX_CLASSES = UNKNOWN
MAX_NAME_LENGTH = 100
NOT_CLASSES = ("__ignore__", "unknown")  # labelme's and Lookback's words for "no class here"


@dataclass(frozen=True, eq=False)
class Annotation:
    classes: tuple[str, ...]  # tidy, in lower case, sorted, and each one used
    mask: Mask  # index into classes, or UNKNOWN; covers the whole photo, at reduced_size

    @classmethod
    def of(cls, names: Sequence[str], values: Mask) -> "Annotation":
        """From a mask of any size whose values index `names`, which may repeat or go unused."""
        used = [value for value in used_values(values) if fold(names[value]) not in NOT_CLASSES]
        spelling = {fold(name): name for name in sorted(tidy(names[value].lower()) for value in used)}
        classes = tuple(sorted(spelling.values()))
        renumbered = np.full(256, UNKNOWN, np.uint8)
        renumbered[used] = [classes.index(spelling[fold(names[value].lower())]) for value in used]
        return cls(classes, renumbered[_reduced(values, used)])

    @classmethod
    def dab(cls, name: str, size: Size, x: float, y: float, radius: float) -> "Annotation":
        """A disc on a photo of this size. Its x, y and radius are shares of the width, height and width."""
        width, height = reduced_size(size)
        picture = Pillow.new("L", (width, height), UNKNOWN)
        ImageDraw.Draw(picture).circle((x * (width - 1), y * (height - 1)), max(1, radius * width), 0)
        return cls.of([name], np.asarray(picture))

    @classmethod
    def from_png(cls, classes: Sequence[str], data: bytes) -> "Annotation":
        name = "a stored lesson"
        with blaming(name, DAMAGED):
            return cls(tuple(classes), np.asarray(open_png(data, name)))

    def to_png(self) -> bytes:
        out = io.BytesIO()
        Pillow.fromarray(self.mask).save(out, "PNG")
        return out.getvalue()

    @cached_property
    def digest(self) -> str:
        head = json.dumps([self.classes, self.mask.shape]).encode()
        return hashlib.sha256(head + self.mask.tobytes()).hexdigest()


def overlaid(first: Annotation, second: Annotation) -> Annotation:
    """Two annotations of one photo as one. The second wins wherever it is annotated."""
    names = list({fold(name): name for name in first.classes + second.classes}.values())
    if len(names) > MAX_CLASSES:
        raise BadFileError("the annotations of one photo", f"have more than {MAX_CLASSES} classes together")
    below, above = (renumber(layer.mask, layer.classes, names) for layer in (first, second))
    return Annotation.of(names, np.where(above == UNKNOWN, _nearest(below, above.shape[::-1]), above))


def renumber(mask: Mask, old: Sequence[str], new: Sequence[str]) -> Mask:
    """A mask that indexes `old` as one that indexes `new`, which has every name of `old`."""
    keys = [fold(name) for name in new]
    table = np.full(256, UNKNOWN, np.uint8)
    table[: len(old)] = [keys.index(fold(name)) for name in old]
    renumbered: Mask = table[mask]
    return renumbered


def check_class_name(path: Path, where: str, name: str) -> None:
    if len(name) > MAX_NAME_LENGTH:
        raise BadFileError(path, f"{where}: a class name has at most {MAX_NAME_LENGTH} characters")
    if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in name):
        raise BadFileError(path, f"{where}: the class name {name!r} holds characters that are not text")


def used_values(mask: Mask) -> list[int]:
    """Those other than UNKNOWN. Pillow counts in place, where NumPy would take 8 bytes a pixel."""
    return [value for value, count in enumerate(Pillow.fromarray(mask).histogram()[:UNKNOWN]) if count]


def reduced_size(size: Size) -> Size:
    scale = min(1.0, math.sqrt(MAX_MASK_PIXELS / (size[0] * size[1])))
    return max(1, int(size[0] * scale)), max(1, int(size[1] * scale))


def band_edges(length: int, count: int) -> Array:
    return np.arange(count + 1) * length // count


def band_centres(length: int, count: int) -> Array:
    """The pixel that stands for each of `count` bands when a side of `length` is reduced."""
    edges = band_edges(length, count)
    centres: Array = (edges[:-1] + edges[1:]) // 2
    return centres


def enlarged(mask: Mask, size: Size | None) -> Mask:
    """An annotation's mask at its photo's size, such that reducing it gives the same mask again."""
    for axis, length in enumerate(size or ()):  # across first, since whole rows are quick to repeat
        mask = np.repeat(mask, np.diff(band_edges(length, mask.shape[1 - axis])), 1 - axis)
    return mask


def _nearest(mask: Mask, size: Size) -> Mask:
    return np.array(Pillow.fromarray(mask).resize(size, Pillow.Resampling.NEAREST))


def _reduced(mask: Mask, used: Sequence[int]) -> Mask:
    """Nearest neighbour, except that dabs and classes which fall between the samples are kept."""
    height, width = mask.shape
    size = reduced_size((width, height))
    if size == (width, height):
        return mask
    tops, lefts = np.arange(size[1]) * height // size[1], np.arange(size[0]) * width // size[0]
    bands = np.split(mask, tops[1:])
    lowest = np.array([np.minimum.reduceat(band.min(axis=0), lefts) for band in bands])  # UNKNOWN is highest
    small = mask[np.ix_(band_centres(height, size[1]), band_centres(width, size[0]))]
    small = np.where(small == UNKNOWN, lowest, small)
    for value in sorted(set(used) - set(used_values(small))):
        for row, band in zip(small, bands, strict=True):
            row[np.logical_or.reduceat((band == value).any(axis=0), lefts)] = value
    return small
