"""`NAME.labels.png` with `classes.txt`: read as a lesson, and written as Lookback's guess.

A guess carries a note with a digest of its pixels. While the two agree nobody has changed it, so it is
not a lesson and may be replaced.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

import numpy as np
from PIL import Image as Pillow
from PIL.PngImagePlugin import PngImageFile, PngInfo

from store.disk import replacing, write_whole
from store.errors import BadFileError
from store.formats.annotation import MAX_CLASSES, Annotation, check_class_name, renumber, used_values
from store.formats.colours import class_colour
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
_DIGEST_NOTE, _CLASSES_NOTE = "Lookback guess", "Lookback classes"
_STRIP_ROWS = 128


def read_mask(path: Path, photo_size: Size) -> Annotation | None:
    """None for a guess of Lookback's that nobody changed."""
    values, notes = _read_values(path)
    if _is_unchanged(values, notes):
        return None
    height, width = values.shape
    if (width, height) != photo_size:
        hint = "; draw it on the upright photo" if (height, width) == photo_size else ""
        raise BadFileError(
            path, f"is {width}x{height} but its photo is {photo_size[0]}x{photo_size[1]}{hint}"
        )
    class_list = find_file(path.parent, CLASS_LIST)
    if class_list is None:
        raise BadFileError(path, f"has no {CLASS_LIST} beside it to name its values")
    names = read_classes(class_list)
    _check_numbering(path, used_values(values), names, notes)
    return Annotation.of(names, values)


def is_guess(path: Path) -> bool:
    """Whether this is a guess of Lookback's that nobody changed."""
    try:
        return _DIGEST_NOTE.encode() in read_bytes(path) and _is_unchanged(*_read_values(path))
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


def _check_numbering(path: Path, used: list[int], names: list[str], notes: dict[str, str]) -> None:
    if undeclared := [str(value) for value in used if value >= len(names)]:
        listed = ", ".join(undeclared[:5]) + (" and more" if undeclared[5:] else "")
        raise BadFileError(
            path,
            f"has pixel value {listed}, but {CLASS_LIST} names only {len(names)} classes, counted from 0",
        )
    if "" in names[: max(used, default=-1) + 1]:
        raise BadFileError(
            path,
            f"line {names.index('') + 1} of {CLASS_LIST} is blank, so the numbering is unclear; remove or fill it",
        )
    keys = [fold(name) for name in names]
    with blaming(path, DAMAGED):
        written_for = [fold(name) for name in json.loads(notes.get(_CLASSES_NOTE, "[]"))]
    for value, name in enumerate(written_for):
        if value in used and name != keys[value] and name in keys:
            raise BadFileError(
                path, f"was written with {name!r} as value {value}, but this {CLASS_LIST} has another order"
            )


def _read_values(path: Path) -> tuple[Mask, dict[str, str]]:
    picture = open_png(read_bytes(path), path)
    width, height = picture.size
    with blaming(path, DAMAGED):
        values = np.empty((height, width), np.uint8)
        for top in range(0, height, _STRIP_ROWS):  # in strips, since a whole copy may not fit in memory
            strip = picture.transform(
                (width, min(_STRIP_ROWS, height - top)), Pillow.Transform.AFFINE, (1, 0, 0, 0, 1, top)
            )
            values[top : top + _STRIP_ROWS] = _strip_values(np.asarray(strip), path)
        return _through_grey_palette(picture, values), picture.text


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


def _through_grey_palette(picture: PngImageFile, values: Mask) -> Mask:
    """Editors shrink a grey picture by listing its greys in a palette; then the greys are the numbers."""
    if picture.mode != "P":
        return values
    palette = np.array(picture.getpalette() or [], np.uint8).reshape(-1, 3)
    used = used_values(values)
    is_list_of_greys = len(palette) == len(used) and (palette == palette[:, :1]).all()
    greys = palette[:, 0]
    # Greys far enough apart to see were chosen as colours, and the indices are the numbers.
    if is_list_of_greys and 0 < greys[greys != UNKNOWN].max(initial=0) < 32:
        table = np.full(256, UNKNOWN, np.uint8)
        table[: len(greys)] = greys
        values = table[values]
    return values


def _digest(values: Mask) -> str:
    digest = hashlib.sha256(str(values.shape).encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _is_unchanged(values: Mask, notes: dict[str, str]) -> bool:
    return _DIGEST_NOTE in notes and notes[_DIGEST_NOTE] == _digest(values)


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
    picture = Pillow.fromarray(values)
    colours = bytes(channel for name in lines for channel in class_colour(name))
    picture.putpalette(colours.ljust(3 * 256, b"\0"))
    notes = PngInfo()
    notes.add_text(_DIGEST_NOTE, _digest(values))
    notes.add_text(_CLASSES_NOTE, json.dumps(lines))
    with replacing(path) as file:
        picture.save(file, "PNG", pnginfo=notes)
