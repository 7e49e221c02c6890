"""Writing `NAME.labels.png` with `classes.txt`."""

import io
from collections.abc import Sequence
from pathlib import Path, PurePath

from PIL import Image as Pillow
from PIL.PngImagePlugin import PngInfo

from store.disk import write_whole
from store.errors import BadFileError
from store.formats.annotation import MAX_CLASSES, enlarged, renumber
from store.formats.colours import Colour, class_colour
from store.formats.files import blaming, find_file, read_text
from store.formats.mask_file import DIGEST_COLOURS, DIGEST_NOTE, pixel_digest
from store.formats.masks import CLASS_LIST, MASK_ENDING, is_guess, read_classes
from store.names import fold
from vision.arrays import Mask
from vision.geometry import Size


class GuessFolder:
    """Writes guesses without changing any lesson in the folder, or what its numbers mean."""

    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        self._folder, self._classes = folder, list(classes)
        self._lines: dict[Path, list[str]] = {}

    def write(
        self, relative_stem: PurePath, mask: Mask, as_guess: bool = True, size: Size | None = None
    ) -> Path:
        """Write `mask`, which indexes this object's classes, as `relative_stem` + `.labels.png`."""
        path = self._folder / f"{relative_stem}{MASK_ENDING}"
        if relative_stem.anchor or ".." in relative_stem.parts:
            raise BadFileError(path, f"lies outside {self._folder}")
        with blaming(path, "cannot be written"):
            existing = find_file(path.parent, path.name)
            kept = BadFileError(
                existing or path, "is a lesson, so it is not written over; choose another folder"
            )
            is_lesson = existing and not is_guess(existing)
            if is_lesson and as_guess:
                raise kept
            lines = self._class_list(path.parent)
            colours = [class_colour(name) for name in lines]
            png = mask_png(enlarged(renumber(mask, self._classes, lines), size), colours, as_guess)
            if is_lesson and (existing or path).read_bytes() != png:
                raise kept
            write_whole(existing or path, png)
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
            kept = read_text(path).rstrip().splitlines() if path and old else []  # with their colours
            write_whole(
                path or folder / CLASS_LIST,
                "".join(f"{line}\n" for line in kept + lines[len(old) :]).encode(),
            )
        self._lines[folder] = lines
        return lines


def _refuse_unnamed_lessons(folder: Path) -> None:
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.name.lower().endswith(MASK_ENDING) and not path.name.startswith(".") and not is_guess(path):
            raise BadFileError(
                path, f"has no {CLASS_LIST}, and a new one would misname it; choose another folder"
            )


def mask_png(values: Mask, colours: Sequence[Colour], as_guess: bool) -> bytes:
    palette, notes = bytearray(3 * 256), PngInfo()
    if as_guess:
        palette[DIGEST_COLOURS] = digest = pixel_digest(values)
        notes.add_text(DIGEST_NOTE, digest.hex())
    palette[: 3 * len(colours)] = (channel for colour in colours for channel in colour)
    picture, out = Pillow.fromarray(values), io.BytesIO()
    picture.putpalette(bytes(palette))
    picture.save(out, "PNG", pnginfo=notes)
    return out.getvalue()
