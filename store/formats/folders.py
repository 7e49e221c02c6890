"""Sorts the files under the paths that a user gives into photos, lessons and views of places."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from store.errors import BadFileError
from store.formats.annotation import Annotation
from store.formats.companions import (
    PHOTO_ENDINGS,
    FoundLesson,
    Lessons,
    photos_by_name,
    real_path,
    split_name,
)
from store.formats.files import name_key
from store.formats.labelme import read_labelme
from store.formats.masks import CLASS_LIST, MASK_ENDING, read_mask
from store.formats.pose import POSE_ENDING
from store.formats.voc import is_mask_folder
from store.formats.walk import FOR_MERGE, Folder, walk
from store.names import fold, tidy
from store.source import SUFFIX
from vision.geometry import Size


@dataclass(frozen=True)
class FoundPhoto:
    path: Path
    relative: Path  # below the folder given; for a file that was named, its name


@dataclass(frozen=True)
class FoundView:
    place: str
    view: str
    first: Path
    second: Path | None
    relative: Path


Found = FoundPhoto | FoundLesson | FoundView | BadFileError
Item = TypeVar("Item", bound=Found)


def sort_out(folders: Iterable[Folder | BadFileError], lessons_too: bool = False) -> list[Found]:
    """Everything to import. A view's photo is not also listed as a plain one; a lesson's is if asked."""
    found: list[Found] = []
    lessons, recordings = Lessons(), list[Path]()
    for folder in folders:
        if isinstance(folder, BadFileError):
            found.append(folder)
            continue
        wanted, place = _wanted(folder), _place(folder)
        annotations = lessons.collect(folder, wanted)
        if _is_recording(folder):
            recordings.append(folder.path)
        if place:
            found += _views(folder, wanted, *place)
        elif folder.named or not any(map(folder.path.is_relative_to, recordings)):
            found += _plain_photos(folder, wanted)
        pictures = {
            path for path in folder.named or () if split_name(path)[1] in (MASK_ENDING, *PHOTO_ENDINGS)
        }
        found += _not_read(
            folder, annotations | pictures | _poses(folder), "a photo (JPEG or PNG) or a lesson"
        )
    views = (item for item in found if isinstance(item, FoundView))
    viewed = {real_path(path) for view in views for path in (view.first, view.second) if path}
    taken = lessons.photos | viewed
    hidden = viewed if lessons_too else taken
    found = [item for item in found if not (isinstance(item, FoundPhoto) and real_path(item.path) in hidden)]
    found += [  # as plain photos, its frames would have no time or pose, and a replay would add them again
        BadFileError(path, "is a recording; `lookback run --replay` takes it in")
        for path in recordings
        if not any(photo.is_relative_to(real_path(path)) for photo in taken)
    ]
    return _in_order([*found, *lessons.by_photo.values(), *lessons.errors])


def find_photos(paths: Iterable[Path]) -> list[FoundPhoto | BadFileError]:
    """Every photo, wherever it lies. No two have the same `relative` less its extension."""
    found: list[FoundPhoto | BadFileError] = []
    for folder in walk(paths):
        if isinstance(folder, BadFileError):
            found.append(folder)
        elif not is_mask_folder(folder.path):
            found += [*_plain_photos(folder, _wanted(folder)), *_without_photo(folder)]
    owners: dict[str, Path] = {}
    found = _in_order(found)
    for index, item in enumerate(found):
        if isinstance(item, FoundPhoto):
            owner = owners.setdefault(name_key(item.relative.with_suffix("").as_posix()), item.path)
            if owner != item.path:
                cause = (
                    f"its results would take the name of those of {owner}; rename it or give it separately"
                )
                found[index] = BadFileError(item.path, cause)
    return found


def find_views(paths: Iterable[Path]) -> list[FoundView | BadFileError]:
    """Every photo or pair, wherever it lies, with "" as its place."""
    found: list[FoundView | BadFileError] = []
    for folder in walk(paths):
        if isinstance(folder, BadFileError):
            found.append(folder)
        else:
            found += [*_views(folder, _wanted(folder), "", ""), *_without_photo(folder)]
    return _in_order(found)


def read_annotation(path: Path, photo_size: Size, confirmed: bool = False) -> Annotation | None:
    """None for a guess of Lookback's that nobody changed."""
    return (read_mask if split_name(path)[1] == MASK_ENDING else read_labelme)(path, photo_size, confirmed)


def _main_path(item: Found) -> Path:
    if isinstance(item, FoundLesson):
        return item.photo or item.annotations[0]
    return item.first if isinstance(item, FoundView) else Path(item.path)


def _in_order(found: list[Item]) -> list[Item]:
    once = {
        (type(item), getattr(item, "place", ""), real_path(_main_path(item))): item
        for item in reversed(found)
    }
    return sorted(once.values(), key=_main_path)


def _is_recording(folder: Folder) -> bool:
    names = {path.name.lower() for path in folder.files}
    return folder.named is None and names >= {"recording.json", "frames.csv"}


def _poses(folder: Folder) -> set[Path]:
    """The pose files that were named and have a photo."""
    poses = [path for path in folder.named or () if split_name(path)[1] == POSE_ENDING]
    photos = photos_by_name(folder) if poses else {}
    return {path for path in poses if split_name(path)[0] in photos}


def _wanted(folder: Folder) -> set[Path]:
    """The files that the user means: all, or those named and their companions."""
    if folder.named is None:
        return set(folder.files)
    names = {name for name, ending in map(split_name, folder.named) if ending}
    named_photos = {split_name(path)[0] for path in folder.named if split_name(path)[1] in PHOTO_ENDINGS}

    def is_companion(name: str, ending: str) -> bool:
        return name in names and not (ending in PHOTO_ENDINGS and name in named_photos)

    return folder.named | {path for path in folder.files if is_companion(*split_name(path))}


def _not_read(folder: Folder, known: set[Path], expected: str) -> list[BadFileError]:
    strangers = (folder.named or set()) - known
    return [
        BadFileError(path, FOR_MERGE if path.suffix.lower() == SUFFIX else f"is not {expected}")
        for path in strangers
        if path.name.lower() != CLASS_LIST
    ]


def _without_photo(folder: Folder) -> list[BadFileError]:
    photos = photos_by_name(folder)
    known = {path for path in folder.named or () if split_name(path)[0] in photos}
    return _not_read(folder, known, "a photo (JPEG or PNG)")


def _plain_photos(folder: Folder, wanted: set[Path]) -> list[FoundPhoto]:
    photos = (path for path in folder.files if path in wanted and split_name(path)[1] in PHOTO_ENDINGS)
    return [FoundPhoto(path, path.relative_to(folder.top)) for path in photos]


def _place(folder: Folder) -> tuple[str, str] | None:
    """The place whose views lie here, and the start of their names. `places` is at most just above `top`."""
    top = Path(os.path.abspath(folder.top))  # noqa: PTH100 (resolving a link would lose its name)
    parts = (*top.parts[-2:], *folder.path.relative_to(folder.top).parts)
    for index in reversed(range(len(parts) - 1)):
        if fold(parts[index]) == "places":
            return tidy(parts[index + 1]), "".join(f"{part}/" for part in parts[index + 2 :])
    return None


def _views(folder: Folder, wanted: set[Path], place: str, prefix: str) -> Iterator[FoundView | BadFileError]:
    photos = photos_by_name(folder)
    for name, paths in photos.items():
        half = name[-2:] if name.endswith((".a", ".b")) else ""
        other = {".a": ".b", ".b": ".a"}.get(half, "")
        partners = photos.get(name[:-2] + other, []) if half else []
        for path in paths:
            view = path.stem[:-2] if half else path.stem
            if not wanted.intersection([path, *partners]):
                continue
            if half and not partners:
                yield BadFileError(path, f"is half a pair: {view}{other}{path.suffix} is missing")
            elif len(partners) > 1:
                yield BadFileError(path, f"could pair with {' or '.join(each.name for each in partners)}")
            elif half != ".b":
                second = partners[0] if half else None
                yield FoundView(place, prefix + view, path, second, path.relative_to(folder.top))
