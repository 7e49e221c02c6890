"""CVAT's "Segmentation mask" layout, from PASCAL VOC: `labelmap.txt` beside `SegmentationClass/`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from store.errors import BadFileError
from store.formats.annotation import MAX_CLASSES, NOT_CLASSES, Annotation, check_class_name, used_values
from store.formats.archive import holds
from store.formats.colours import Colour
from store.formats.companions import PHOTO_ENDINGS
from store.formats.files import find_file, read_text
from store.formats.mask_file import read_mask_file
from store.formats.masks import BLACK, by_colour, check_size, greys_as_colours, split_colour
from store.formats.walk import Folder
from store.names import fold, tidy
from vision.geometry import Size

LABEL_MAP, MASKS, PHOTOS = "labelmap.txt", "SegmentationClass", "JPEGImages"
BACKGROUND = "background"


@dataclass(frozen=True)
class FoundVoc:
    mask: Path
    root: Path
    photo: Path | None  # None: it is not among the files


def is_mask_folder(folder: Path) -> bool:
    return _mask_folder(folder) is not None


def take_voc(
    folders: Iterable[Folder | BadFileError], archive: Path | None = None, every_zip: bool = False
) -> tuple[list[Folder | BadFileError], list[FoundVoc], list[Path]]:
    """The other files, the VOC masks, and the zips. They may be out of an `archive`."""
    rest: list[Folder | BadFileError] = []
    masks: list[FoundVoc] = []
    zips: list[Path] = []
    for folder in folders:
        if isinstance(folder, BadFileError):
            rest.append(folder)
            continue
        wanted = sorted(folder.files if folder.named is None else folder.named)
        if (top := _mask_folder(folder.path)) is None:
            here = [path for path in wanted if path.suffix.lower() == ".zip"]
            zips += [path for path in here if every_zip or folder.named or holds(path, LABEL_MAP)]
            rest.append(replace(folder, named=folder.named - set(here)) if folder.named else folder)
        elif top.name.lower() == MASKS.lower():
            for mask in (path for path in wanted if path.suffix.lower() == ".png"):
                try:
                    masks.append(FoundVoc(mask, top.parent, _photo(mask, top, archive)))
                except BadFileError as error:
                    rest.append(error)
    return rest, masks, zips


def _mask_folder(folder: Path) -> Path | None:
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (resolving a link would lose its name)
    names = (MASKS.lower(), "segmentationobject")
    return next((each for each in (folder, *folder.parents) if each.name.lower() in names), None)


def _photo(mask: Path, top: Path, archive: Path | None) -> Path | None:
    inner = Path(os.path.relpath(mask.parent, top))
    for base in (top.parent / PHOTOS, top.parent, archive.parent if archive else top.parent.parent):
        photos = [path for ending in PHOTO_ENDINGS if (path := find_file(base / inner, mask.stem + ending))]
        if len(photos) > 1:
            raise BadFileError(
                mask, f"could belong to {' or '.join(each.name for each in photos)}; rename one"
            )
        if photos:
            return photos[0]
    return None


def read_label_map(path: Path) -> list[tuple[str, Colour | None]]:
    lines = [line for line in map(tidy, read_text(path).splitlines()) if line and not line.startswith("#")]
    if len(lines) > MAX_CLASSES:
        raise BadFileError(path, f"has more than the limit of {MAX_CLASSES} classes")
    entries = []
    for line in lines:
        name, colour = split_colour(line)
        if colour is None:
            name, colon, more = line.partition(":")
            name = tidy(name) if colon and not more.partition(":")[0].strip() else ""
        if not name or max(colour or BLACK) > 255:
            raise BadFileError(path, f"has the line {line!r:.60}, which is not name:R,G,B::")
        check_class_name(path, "a line", name)
        entries.append((name, colour))
    return entries


def read_voc(found: FoundVoc, photo_size: Size, confirmed: bool = False) -> Annotation | None:
    """None for a guess of Lookback's that nobody changed, unless it is `confirmed`."""
    path, file = found.mask, read_mask_file(found.mask)
    if file.is_guess and not confirmed:
        return None
    check_size(path, file, photo_size)
    if (label_map := find_file(found.root, LABEL_MAP)) is None:
        raise BadFileError(path, f"has no {LABEL_MAP} beside its {MASKS} folder to name its values")
    entries = read_label_map(label_map)
    names = [NOT_CLASSES[0] if fold(name) == BACKGROUND else name for name, _ in entries]
    declared = [(name, colour) for name, (_, colour) in zip(names, entries, strict=True) if colour]
    file = greys_as_colours(file, declared)
    used = used_values(file.values)
    shown = [file.palette[value] if value < len(file.palette) else (value,) * 3 for value in used]
    all_declared = set(shown) <= {BLACK, *(colour for _, colour in declared)}
    if file.in_colour or (declared and (all_declared or any(len(set(each)) > 1 for each in shown))):
        return by_colour(path, file, declared, LABEL_MAP)
    if NOT_CLASSES[0] not in names:
        raise BadFileError(
            path,
            f"has class numbers, but {LABEL_MAP} has no background line, so they could count from 0 or 1",
        )
    if undeclared := [value for value in used if value >= len(names)]:
        raise BadFileError(path, f"has pixel value {undeclared[0]}, which {LABEL_MAP} does not declare")
    return Annotation.of(names, file.values)
