"""What the paths of an import hold. Nothing here touches a store."""

from pathlib import Path

from store.errors import BadFileError
from store.formats.companions import FoundLesson, real_path
from store.formats.folders import FoundPhoto, FoundView, sort_out
from store.formats.lists import FoundList, take_lists
from store.formats.photo import Photo, read_photo
from store.formats.voc import FoundVoc, take_voc
from store.formats.walk import Folder

Item = FoundList | FoundLesson | FoundView | FoundPhoto | FoundVoc | BadFileError


def find_items(
    walked: list[Folder | BadFileError], archive: Path | None, is_camera: bool = False
) -> tuple[list[Item], list[Path]]:
    """In the order to import them, and the zips. `archive` is the zip that the folders came out of.

    In a camera's folders every zip is opened, and a lesson's photo is also a plain photo.
    """
    folders, masks, archives = take_voc(walked, archive, every_zip=is_camera)
    folders, lists = take_lists(folders)
    taken = {real_path(mask.photo) for mask in masks if mask.photo and not is_camera}
    rest = [
        each
        for each in sort_out(folders, lessons_too=is_camera)
        if not (isinstance(each, FoundPhoto) and real_path(each.path) in taken)
    ]
    return [*lists, *rest, *masks], archives


def read_view(found: FoundView) -> list[tuple[Photo, Path]]:
    photos = [(read_photo(path), path) for path in (found.first, found.second) if path]
    (width, height), (second_width, second_height) = photos[0][0].size, photos[-1][0].size
    if (width, height) != (second_width, second_height):
        cause = f"is {second_width}x{second_height}, but {found.first.name} of its pair is {width}x{height}"
        raise BadFileError(photos[-1][1], cause)
    return photos


def files_of(found: Item) -> list[Path]:
    files: list[Path | None]
    if isinstance(found, FoundVoc):
        files = [found.photo, found.mask]
    elif isinstance(found, FoundLesson):
        files = [found.photo, *found.annotations]
    elif isinstance(found, FoundView):
        files = [found.first, found.second]
    else:
        files = [Path(found.path)]
    return [path for path in files if path]


def read_ahead(found: Item) -> Photo | None:
    """Checking a photo is most of an import's work, and any core can do it."""
    if isinstance(found, FoundPhoto):
        return read_photo(found.path)
    return read_photo(found.photo) if isinstance(found, FoundLesson) and found.photo else None
