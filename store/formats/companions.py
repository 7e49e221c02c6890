"""Which annotation files belong to which photo."""

import os
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from store.errors import BadFileError
from store.formats.files import find_file, name_key
from store.formats.labelme import read_document
from store.formats.masks import MASK_ENDING, is_guess
from store.formats.pose import POSE_ENDING
from store.formats.walk import Folder

PHOTO_ENDINGS = (".jpg", ".jpeg", ".png")
_ENDINGS = (MASK_ENDING, POSE_ENDING, ".json", *PHOTO_ENDINGS)  # the longer first


@dataclass(frozen=True)
class FoundLesson:
    photo: Path | None  # None: embedded in the labelme file
    annotations: tuple[Path, ...]  # to be overlaid in this order
    relative: Path


def split_name(path: Path) -> tuple[str, str]:
    """The NAME that companions share, and the ending in lower case; "" if it is none that we read."""
    name = name_key(path.name)
    ending = next((ending for ending in _ENDINGS if name.endswith(ending)), "")
    return name.removesuffix(ending), ending


def real_path(path: Path) -> Path:
    """One spelling for each file. A link to a photo stays itself: its companions lie beside the link."""
    return Path(os.path.realpath(path.parent), path.name)


def photos_by_name(folder: Folder) -> dict[str, list[Path]]:
    photos: dict[str, list[Path]] = {}
    for path in folder.files:
        name, ending = split_name(path)
        if ending in PHOTO_ENDINGS:
            photos.setdefault(name, []).append(path)
    return photos


def _annotated_photo(path: Path, photos: dict[str, list[Path]]) -> Path | None:
    """The photo that `path` annotates: `path` itself if it is embedded, None if `path` is no lesson."""
    name, ending = split_name(path)
    beside = photos.get(name, [])
    if ending == ".json":
        return _labelme_photo(path, beside)
    if ending != MASK_ENDING or (len(beside) != 1 and is_guess(path)):
        return None
    return _only_photo(path, beside)


def _only_photo(path: Path, beside: list[Path]) -> Path:
    if not beside:
        raise BadFileError(path, "has no photo of the same name beside it; copy its photo there")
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
    if split_name(Path(written.name))[1] in PHOTO_ENDINGS:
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


class Lessons:
    """Gathers the annotations of each photo. A labelme file may lie in another folder than its photo."""

    def __init__(self) -> None:
        self.by_photo: dict[Path, FoundLesson] = {}
        self.errors: list[BadFileError] = []
        self.photos: set[Path] = set()  # also those whose annotation is unreadable

    def collect(self, folder: Folder, wanted: set[Path]) -> set[Path]:
        """Returns the folder's annotation files, sound or not."""
        photos = photos_by_name(folder)
        annotations = set()
        for path in folder.files:
            if path not in wanted:
                name, ending = split_name(path)
                # A labelme file with no photo of its own name may name a wanted one.
                if ending != ".json" or (len(photos.get(name, ())) == 1 and photos[name][0] not in wanted):
                    continue
            try:
                photo = _annotated_photo(path, photos)
            except BadFileError as error:
                annotations.add(path)
                self.photos.update(map(real_path, photos.get(split_name(path)[0], [])))
                self.errors += [error] if path in wanted else []
                continue
            if photo and (path in wanted or photo in wanted):
                annotations.add(path)
                self._add(photo, path, (folder.path / photo.name).relative_to(folder.top))
        return annotations

    def _add(self, photo: Path, path: Path, relative: Path) -> None:
        key = real_path(photo)
        lesson = self.by_photo.get(key) or FoundLesson(None if photo == path else photo, (), relative)
        paths = {real_path(each): each for each in (path, *lesson.annotations)}
        # Shapes come last and win: a mask may be a corrected guess, but a person drew every shape.
        ordered = sorted(paths.values(), key=lambda each: (split_name(each)[1] != MASK_ENDING, each))
        self.by_photo[key] = replace(lesson, annotations=tuple(ordered))
        self.photos.add(key)
