"""Sorts the files under the paths that a user gives into photos, lessons and views of places."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from store.errors import BadFileError
from store.formats.annotation import Annotation
from store.formats.files import find_file, name_key
from store.formats.labelme import read_document, read_labelme
from store.formats.masks import CLASS_LIST, MASK_ENDING, is_guess, read_mask
from store.formats.pose import POSE_ENDING
from store.formats.walk import Folder, walk
from store.names import fold, tidy
from vision.geometry import Size

PHOTO_ENDINGS = (".jpg", ".jpeg", ".png")
_ENDINGS = (MASK_ENDING, POSE_ENDING, ".json", *PHOTO_ENDINGS)  # the longer first


@dataclass(frozen=True)
class FoundPhoto:
    path: Path
    relative: Path  # below the folder given; for a file that was named, its name


@dataclass(frozen=True)
class FoundLesson:
    photo: Path | None  # None: embedded in the labelme file
    annotations: tuple[Path, ...]  # to be overlaid in this order
    relative: Path


@dataclass(frozen=True)
class FoundView:
    place: str
    view: str
    first: Path
    second: Path | None
    relative: Path


Found = FoundPhoto | FoundLesson | FoundView | BadFileError
Item = TypeVar("Item", bound=Found)


def scan(paths: Iterable[Path]) -> list[Found]:
    """Everything to import. A photo that is a lesson or a view is not also listed as a plain photo."""
    found: list[Found] = []
    lessons = _Lessons()
    for folder in walk(paths):
        if isinstance(folder, BadFileError):
            found.append(folder)
            continue
        wanted, place = _wanted(folder), _place(folder)
        annotations = lessons.collect(folder, wanted)
        found += _views(folder, wanted, *place) if place else _plain_photos(folder, wanted)
        pictures = {path for path in folder.named or () if _split(path)[1] in (MASK_ENDING, *PHOTO_ENDINGS)}
        found += _not_read(
            folder, annotations | pictures | _poses(folder), "a photo (JPEG or PNG) or a lesson"
        )
    views = (item for item in found if isinstance(item, FoundView))
    taken = lessons.photos | {_real(path) for view in views for path in (view.first, view.second) if path}
    found = [item for item in found if not (isinstance(item, FoundPhoto) and _real(item.path) in taken)]
    return _in_order([*found, *lessons.by_photo.values(), *lessons.errors])


def find_photos(paths: Iterable[Path]) -> list[FoundPhoto | BadFileError]:
    """Every photo, wherever it lies. No two have the same `relative` less its extension."""
    found: list[FoundPhoto | BadFileError] = []
    for folder in walk(paths):
        if isinstance(folder, BadFileError):
            found.append(folder)
        else:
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


def read_annotation(path: Path, photo_size: Size) -> Annotation | None:
    """None for a guess of Lookback's that nobody changed."""
    return (read_mask if _split(path)[1] == MASK_ENDING else read_labelme)(path, photo_size)


def _split(path: Path) -> tuple[str, str]:
    """The NAME that companions share, and the ending in lower case; "" if it is none that we read."""
    name = name_key(path.name)
    ending = next((ending for ending in _ENDINGS if name.endswith(ending)), "")
    return name.removesuffix(ending), ending


def _real(path: Path) -> Path:
    """One spelling for each file. A link to a photo stays itself: its companions lie beside the link."""
    return Path(os.path.realpath(path.parent), path.name)


def _main_path(item: Found) -> Path:
    if isinstance(item, FoundLesson):
        return item.photo or item.annotations[0]
    return item.first if isinstance(item, FoundView) else Path(item.path)


def _in_order(found: list[Item]) -> list[Item]:
    once = {
        (type(item), getattr(item, "place", ""), _real(_main_path(item))): item for item in reversed(found)
    }
    return sorted(once.values(), key=_main_path)


def _photos(folder: Folder) -> dict[str, list[Path]]:
    photos: dict[str, list[Path]] = {}
    for path in folder.files:
        name, ending = _split(path)
        if ending in PHOTO_ENDINGS:
            photos.setdefault(name, []).append(path)
    return photos


def _poses(folder: Folder) -> set[Path]:
    """The pose files that were named and have a photo."""
    poses = [path for path in folder.named or () if _split(path)[1] == POSE_ENDING]
    photos = _photos(folder) if poses else {}
    return {path for path in poses if _split(path)[0] in photos}


def _wanted(folder: Folder) -> set[Path]:
    """The files that the user means: all, or those named and their companions."""
    if folder.named is None:
        return set(folder.files)
    names = {name for name, ending in map(_split, folder.named) if ending}
    named_photos = {_split(path)[0] for path in folder.named if _split(path)[1] in PHOTO_ENDINGS}

    def is_companion(name: str, ending: str) -> bool:
        return name in names and not (ending in PHOTO_ENDINGS and name in named_photos)

    return folder.named | {path for path in folder.files if is_companion(*_split(path))}


def _not_read(folder: Folder, known: set[Path], expected: str) -> list[BadFileError]:
    strangers = (folder.named or set()) - known
    return [BadFileError(path, f"is not {expected}") for path in strangers if path.name.lower() != CLASS_LIST]


def _without_photo(folder: Folder) -> list[BadFileError]:
    photos = _photos(folder)
    known = {path for path in folder.named or () if _split(path)[0] in photos}
    return _not_read(folder, known, "a photo (JPEG or PNG)")


def _plain_photos(folder: Folder, wanted: set[Path]) -> list[FoundPhoto]:
    photos = (path for path in folder.files if path in wanted and _split(path)[1] in PHOTO_ENDINGS)
    return [FoundPhoto(path, path.relative_to(folder.top)) for path in photos]


def _annotated_photo(path: Path, photos: dict[str, list[Path]]) -> Path | None:
    """The photo that `path` annotates: `path` itself if it is embedded, None if `path` is no lesson."""
    name, ending = _split(path)
    beside = photos.get(name, [])
    if ending == ".json":
        return _labelme_photo(path, beside)
    if ending != MASK_ENDING or (len(beside) != 1 and is_guess(path)):
        return None
    return _only_photo(path, beside)


def _only_photo(path: Path, beside: list[Path]) -> Path:
    if not beside:
        raise BadFileError(path, "has no photo of the same name beside it")
    if len(beside) > 1:
        raise BadFileError(path, f"could belong to {' or '.join(photo.name for photo in beside)}; rename one")
    return beside[0]


def _labelme_photo(path: Path, beside: list[Path]) -> Path | None:
    try:
        document = read_document(path)
    except BadFileError:
        if beside or _starts_like_labelme(path):
            raise
        return None
    if document is None:
        return None
    if len(beside) == 1:  # imagePath goes stale when people rename or copy both files
        return beside[0]
    written = PureWindowsPath(str(document.get("imagePath") or ""))
    if _split(Path(written.name))[1] in PHOTO_ENDINGS:
        for folder in (Path(*written.parts[:-1]), Path()) if not written.anchor else (Path(),):
            if photo := find_file(path.parent / folder, written.name):
                return photo
    return path if document.get("imageData") else _only_photo(path, beside)


def _starts_like_labelme(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return b'"shapes"' in start and b'"flags"' in start


class _Lessons:
    """Gathers the annotations of each photo. A labelme file may lie in another folder than its photo."""

    def __init__(self) -> None:
        self.by_photo: dict[Path, FoundLesson] = {}
        self.errors: list[BadFileError] = []
        self.photos: set[Path] = set()  # also those whose annotation is unreadable

    def collect(self, folder: Folder, wanted: set[Path]) -> set[Path]:
        """Returns the folder's annotation files, sound or not."""
        photos = _photos(folder)
        annotations = set()
        for path in folder.files:
            if path not in wanted and _split(path)[1] != ".json":  # labelme's may name a wanted photo
                continue
            try:
                photo = _annotated_photo(path, photos)
            except BadFileError as error:
                annotations.add(path)
                self.photos.update(map(_real, photos.get(_split(path)[0], [])))
                self.errors += [error] if path in wanted else []
                continue
            if photo and (path in wanted or photo in wanted):
                annotations.add(path)
                self._add(photo, path, (folder.path / photo.name).relative_to(folder.top))
        return annotations

    def _add(self, photo: Path, path: Path, relative: Path) -> None:
        key = _real(photo)
        lesson = self.by_photo.get(key) or FoundLesson(None if photo == path else photo, (), relative)
        paths = {_real(each): each for each in (path, *lesson.annotations)}
        # Shapes come last and win: a mask may be a corrected guess, but a person drew every shape.
        ordered = sorted(paths.values(), key=lambda each: (_split(each)[1] != MASK_ENDING, each))
        self.by_photo[key] = replace(lesson, annotations=tuple(ordered))
        self.photos.add(key)


def _place(folder: Folder) -> tuple[str, str] | None:
    """The place whose views lie here, and the start of their names. `places` is at most just above `top`."""
    top = Path(os.path.abspath(folder.top))  # noqa: PTH100 (resolving a link would lose its name)
    parts = (*top.parts[-2:], *folder.path.relative_to(folder.top).parts)
    for index in reversed(range(len(parts) - 1)):
        if fold(parts[index]) == "places":
            return tidy(parts[index + 1]), "".join(f"{part}/" for part in parts[index + 2 :])
    return None


def _views(folder: Folder, wanted: set[Path], place: str, prefix: str) -> Iterator[FoundView | BadFileError]:
    photos = _photos(folder)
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
