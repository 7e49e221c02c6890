"""`NAME.labels.png` with `classes.txt`: read as a lesson, and written as Lookback's guess.

A guess carries a digest of its pixels. While the two agree nobody has changed it, so it is not a lesson
and may be replaced. The digest is in a text note and in spare palette entries, since editors drop either.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from PIL import Image as Pillow
from PIL.PngImagePlugin import PngInfo

from store.disk import replacing, write_whole
from store.errors import BadFileError
from store.formats.annotation import MAX_CLASSES, Annotation, check_class_name, renumber, used_values
from store.formats.colours import Colour, class_colour
from store.formats.files import blaming, find_file, read_bytes, read_text
from store.formats.photo import DAMAGED, open_png
from store.names import fold, tidy
from vision.arrays import UNKNOWN, Array, Mask
from vision.geometry import Size

__all__ = [
    "CLASS_LIST",
    "MASK_ENDING",
    "GuessFolder",
    "class_colour",
    "is_guess",
    "read_classes",
    "read_mask",
]

MASK_ENDING = ".labels.png"
CLASS_LIST = "classes.txt"
_DIGEST_NOTE = "Lookback guess"
_DIGEST_COLOURS = slice(3 * 251, 3 * UNKNOWN)  # bytes of the palette
_BLACK = (0, 0, 0)  # "unknown" in a guess
_STRIP_ROWS = 128


@dataclass(frozen=True, eq=False)
class _MaskFile:
    values: Mask
    palette: list[Colour]
    is_guess: bool


def read_mask(path: Path, photo_size: Size) -> Annotation | None:
    """None for a guess of Lookback's that nobody changed."""
    file = _read(path)
    if file.is_guess:
        return None
    height, width = file.values.shape
    if (width, height) != photo_size:
        hint = "; draw it on the upright photo" if (height, width) == photo_size else ""
        raise BadFileError(
            path, f"is {width}x{height} but its photo is {photo_size[0]}x{photo_size[1]}{hint}"
        )
    class_list = find_file(path.parent, CLASS_LIST)
    if class_list is None:
        raise BadFileError(path, f"has no {CLASS_LIST} beside it to name its values")
    names = read_classes(class_list)
    values = _through_grey_palette(file, len(names))
    used = used_values(values)
    _check_numbering(path, used, names)
    _check_colours(path, used, names, file.palette)
    return Annotation.of(names, values)


def is_guess(path: Path) -> bool:
    """Whether this is a guess of Lookback's that nobody changed."""
    try:
        return _read(path).is_guess
    except BadFileError:
        return False


def read_classes(path: Path) -> list[str]:
    """A name for each line up to the last name; "" for a blank line."""
    names = [tidy(line) for line in re.split(r"\r*\n|\r", read_text(path).rstrip())]
    if len(names) > MAX_CLASSES:
        raise BadFileError(path, f"has {len(names)} lines, over the limit of {MAX_CLASSES} classes")
    for line, name in enumerate(names, 1):
        check_class_name(path, f"line {line}", name)
    return names if any(names) else []


def _check_numbering(path: Path, used: list[int], names: list[str]) -> None:
    if undeclared := [str(value) for value in used if value >= len(names)]:
        listed = ", ".join(undeclared[:5]) + (" and more" if undeclared[5:] else "")
        raise BadFileError(
            path,
            f"has pixel value {listed}, but {CLASS_LIST} names only {len(names)} classes, counted from 0",
        )
    if "" in names[: max(used, default=-1) + 1]:
        line = names.index("") + 1
        raise BadFileError(path, f"line {line} of {CLASS_LIST} is blank, so the numbering is unclear")


def _check_colours(path: Path, used: list[int], names: list[str], palette: list[Colour]) -> None:
    """A corrected guess shows by its colours if an editor renumbered it, or it lies beside another list."""
    owners = {class_colour(name): name for name in names}
    shown = {value: palette[value] for value in used if value < len(palette)}
    if owners.keys().isdisjoint(shown.values()):
        return
    owners[_BLACK] = "unknown"
    for value, colour in shown.items():
        if colour in owners and colour != class_colour(names[value]):
            raise BadFileError(
                path,
                f"value {value} has the colour of {owners[colour]!r}, but {CLASS_LIST} calls it "
                f"{names[value]!r}; keep the palette's order, and the {CLASS_LIST} that came with it",
            )


def _read(path: Path) -> _MaskFile:
    data = read_bytes(path)
    picture = open_png(data, path)
    if data[24] == 16 and picture.mode != "I;16":  # bits a channel: Pillow would keep the high bytes alone
        raise BadFileError(path, "has several 16-bit channels; save it indexed or grey")
    width, height = picture.size
    with blaming(path, DAMAGED):
        values = np.empty((height, width), np.uint8)
        for top in range(0, height, _STRIP_ROWS):  # in strips, since a whole copy may not fit in memory
            strip = picture.crop((0, top, width, min(top + _STRIP_ROWS, height)))
            values[top : top + _STRIP_ROWS] = _strip_values(np.asarray(strip), path)
        flat = (picture.getpalette() or []) if picture.mode == "P" else []
        palette = list(zip(flat[0::3], flat[1::3], flat[2::3], strict=True))
        note = picture.text.get(_DIGEST_NOTE)
    digest = _digest(values)
    return _MaskFile(values, palette, note == digest.hex() or bytes(flat[_DIGEST_COLOURS]) == digest)


def _strip_values(pixels: Array, path: Path) -> Array:
    if pixels.ndim == 3:
        has_alpha = pixels.shape[2] in (2, 4)
        if has_alpha:
            pixels = np.where(pixels[..., -1:] < 128, np.uint8(UNKNOWN), pixels[..., :-1])
        coloured = (pixels != pixels[..., :1]).any(axis=2)
        if coloured.any():
            colour = tuple(pixels[coloured][0].tolist())
            raise BadFileError(path, f"has the colour {colour}, not a class number; save it indexed or grey")
        return pixels[..., 0]
    if pixels.itemsize > 1:
        pixels = np.where(pixels == 65535, UNKNOWN, pixels)
        if pixels.max() > UNKNOWN:
            raise BadFileError(path, f"has pixel value {pixels.max()}, but class numbers end at 254")
    return pixels != 0 if pixels.dtype == bool else pixels


def _through_grey_palette(file: _MaskFile, class_count: int) -> Mask:
    """Editors shrink a grey picture by listing its greys in a palette; then the greys are the numbers."""
    greys = [red for red, green, blue in file.palette if red == green == blue]
    highest = max(set(greys) - {UNKNOWN}, default=0)
    if not 0 < highest < class_count or not len(greys) == len(file.palette) == len(used_values(file.values)):
        return file.values
    numbers: Mask = np.array(greys + [UNKNOWN] * (256 - len(greys)), np.uint8)[file.values]
    return numbers


def _digest(values: Mask) -> bytes:
    digest = hashlib.sha256(str(values.shape).encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.digest()[: _DIGEST_COLOURS.stop - _DIGEST_COLOURS.start]


class GuessFolder:
    """Writes guesses without changing any lesson in the folder, or what its numbers mean."""

    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        self._folder, self._classes = folder, list(classes)
        self._lines: dict[Path, list[str]] = {}

    def write(self, relative_stem: PurePath, mask: Mask) -> Path:
        """Write `mask`, which indexes this object's classes, as `relative_stem` + `.labels.png`."""
        path = self._folder / f"{relative_stem}{MASK_ENDING}"
        if relative_stem.anchor or ".." in relative_stem.parts:
            raise BadFileError(path, f"lies outside {self._folder}")
        with blaming(path, "cannot be written"):
            existing = find_file(path.parent, path.name)
            if existing and not is_guess(existing):
                raise BadFileError(
                    existing, "is a lesson, so no guess is written over it; choose another folder"
                )
            lines = self._class_list(path.parent)
            _write_guess(existing or path, renumber(mask, self._classes, lines), lines)
        return existing or path

    def _class_list(self, folder: Path) -> list[str]:
        """The folder's list, made or lengthened to hold our classes. A new one follows the top folder's."""
        if folder in self._lines:
            return self._lines[folder]
        wanted = self._classes if folder == self._folder else self._class_list(self._folder)
        path = find_file(folder, CLASS_LIST)
        if path is None:
            _refuse_unnamed_lessons(folder)
        old = read_classes(path) if path and path.stat().st_size else []
        known = {fold(name) for name in old}
        lines = old + [name for name in self._classes if fold(name) not in known] if old else list(wanted)
        if len(lines) > MAX_CLASSES:
            raise BadFileError(folder / CLASS_LIST, f"would have more than {MAX_CLASSES} classes")
        if lines != old or path is None:
            write_whole(path or folder / CLASS_LIST, "".join(f"{name}\n" for name in lines).encode())
        self._lines[folder] = lines
        return lines


def _refuse_unnamed_lessons(folder: Path) -> None:
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.name.lower().endswith(MASK_ENDING) and not path.name.startswith(".") and not is_guess(path):
            raise BadFileError(
                path, f"has no {CLASS_LIST}, and a new one would misname it; choose another folder"
            )


def _write_guess(path: Path, values: Mask, lines: list[str]) -> None:
    digest = _digest(values)
    palette = bytearray(3 * 256)
    palette[_DIGEST_COLOURS] = digest
    palette[: 3 * len(lines)] = (channel for name in lines for channel in class_colour(name))
    picture = Pillow.fromarray(values)
    picture.putpalette(bytes(palette))
    notes = PngInfo()
    notes.add_text(_DIGEST_NOTE, digest.hex())
    with replacing(path) as file:
        picture.save(file, "PNG", pnginfo=notes)
