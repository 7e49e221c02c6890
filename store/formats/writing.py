"""Writes guesses and lessons in each format, never over a file that a person may have made or changed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from store.disk import write_whole
from store.errors import BadFileError
from store.formats import shapes
from store.formats.annotation import MAX_CLASSES, Annotation, enlarged, renumber
from store.formats.colours import Colour, class_colour
from store.formats.files import blaming, find_file, read_text
from store.formats.labelme import read_document
from store.formats.mask_folder import GuessFolder, mask_png
from store.formats.masks import BLACK, is_guess
from store.formats.pose import POSE_ENDING, read_pose
from store.formats.stamps import CONFIRMED, GUESS, TAUGHT, is_untouched, stamped
from store.formats.voc import BACKGROUND, LABEL_MAP, MASKS, PHOTOS, read_label_map
from store.names import fold
from vision.arrays import Mask
from vision.geometry import Size

_KEPT = "is already there and is not an unchanged guess, so it is kept; choose another folder"


@dataclass(frozen=True)
class Picture:
    """A photo that goes out with its annotation."""

    stem: PurePath  # below the folder
    data: bytes
    suffix: str
    pose: dict[str, float]
    size: Size | None = None  # if its mask is a reduced one, which is then enlarged last, and only once


class Writer:
    """One folder as "png", "labelme" or "voc". Masks index `classes`."""

    def __init__(self, folder: Path, form: str, classes: Sequence[str]) -> None:
        self.folder, self.form, self.classes = folder, form, list(classes)
        self._masks = GuessFolder(folder, classes)

    def write(self, picture: Picture, mask: Mask, as_guess: bool, taught: Annotation | None = None) -> Path:
        """`taught` is the lesson that a guessed photo already has."""
        if picture.stem.anchor or ".." in picture.stem.parts:
            raise BadFileError(Path(picture.stem), f"lies outside {self.folder}")
        with blaming(self.folder / picture.stem, "cannot be written"):
            if self.form == "labelme":
                return self._labelme(picture, enlarged(mask, picture.size), as_guess, taught)
            if self.form == "voc":
                return self._voc(picture, mask, as_guess)
            if not as_guess:
                _put_photo(self.folder, picture)
            return self._masks.write(picture.stem, mask, as_guess, picture.size)

    def _labelme(self, picture: Picture, mask: Mask, as_guess: bool, taught: Annotation | None) -> Path:
        size = mask.shape[1], mask.shape[0]
        if as_guess:
            own = shapes.patches(taught.mask, taught.classes, size) if taught else []
            drawn = stamped(
                [(GUESS, each) for each in shapes.polygons(mask, self.classes)]
                + [(TAUGHT, each) for each in own]
            )
        else:
            drawn = shapes.patches(mask, self.classes, size)
        path = _spelled(self.folder / f"{picture.stem}.json")
        photo = _put_photo(self.folder, picture)
        data = shapes.document(drawn, photo.name, mask, {CONFIRMED: False} if as_guess else {})
        old = read_document(path) if path.exists() else None
        return _put(path, data, replace=bool(old and is_untouched(old)))

    def _voc(self, picture: Picture, mask: Mask, as_guess: bool) -> Path:
        if any(":" in name or name.startswith("#") or fold(name) == BACKGROUND for name in self.classes):
            raise BadFileError(
                self.folder / LABEL_MAP,
                'cannot hold a class called "background", or with ":" or a first "#"; rename it',
            )
        _put_photo(self.folder / PHOTOS, picture)
        entries = self._label_map()
        names = [name for name, _ in entries]
        table = renumber(np.arange(256, dtype=np.uint8), self.classes, names)
        table[table >= len(names)] = list(map(fold, names)).index(BACKGROUND)
        values = enlarged(table[mask], picture.size)
        path = _spelled(self.folder / MASKS / f"{picture.stem}.png")
        _put(path, mask_png(values, [colour for _, colour in entries], as_guess), replace=is_guess(path))
        _add_lines(self.folder / "ImageSets/Segmentation/default.txt", [picture.stem.as_posix()])
        return path

    def _label_map(self) -> list[tuple[str, Colour]]:
        """The folder's map, made or lengthened to hold our classes, each in a colour of its own."""
        path = _spelled(self.folder / LABEL_MAP)
        if not path.exists() and any((self.folder / MASKS).glob("*")):
            raise BadFileError(
                path, "is missing, and a new one would misname the masks there; choose another folder"
            )
        old = read_label_map(path) if path.exists() else []
        entries = [(name, colour) for name, colour in old if colour]
        if len(entries) < len(old):
            raise BadFileError(path, "has classes with no colour; choose another folder")
        for name in (BACKGROUND, *self.classes):
            if fold(name) not in {fold(known) for known, _ in entries}:
                colour = BLACK if name == BACKGROUND else class_colour(name)
                while colour in {taken for _, taken in entries}:
                    colour = (colour[0], colour[1], (colour[2] + 1) % 256)
                entries.append((name, colour))
        if len(entries) > MAX_CLASSES:
            raise BadFileError(path, f"would have more than {MAX_CLASSES} lines")
        _add_lines(path, [f"{name}:{r},{g},{b}::" for name, (r, g, b) in entries[len(old) :]])
        return entries


def _spelled(path: Path) -> Path:
    return find_file(path.parent, path.name) or path


def _put(path: Path, data: bytes, replace: bool = False) -> Path:
    if path.exists() and path.read_bytes() == data:
        return path
    if path.exists() and not replace:
        raise BadFileError(path, _KEPT)
    write_whole(path, data)
    return path


def _put_photo(folder: Path, picture: Picture) -> Path:
    path = _put(_spelled(folder / f"{picture.stem}{picture.suffix}"), picture.data)
    if picture.pose and not read_pose(path):
        write_whole(path.with_name(path.stem + POSE_ENDING), json.dumps(picture.pose).encode())
    return path


def _add_lines(path: Path, lines: list[str]) -> None:
    old = read_text(path).splitlines() if path.exists() else []
    if new := [line for line in lines if line not in old]:
        write_whole(path, "".join(f"{line}\n" for line in old + new).encode())
