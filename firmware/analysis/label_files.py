"""Labelling users' photos into a folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from firmware.analysis import crew
from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import NoLessonsError, class_names
from firmware.drawing import pictures
from firmware.frames.shots import measured_with, pose_from
from firmware.teaching.guesses import write_guess
from store.errors import BadFileError, LookbackError
from store.formats.annotation import reduced_size
from store.formats.files import listing_once, read_bytes
from store.formats.folders import FoundPhoto, find_photos
from store.formats.photo import decode, read_photo
from store.formats.pose import read_pose
from store.formats.writing import Picture, Writer
from vision.arrays import Mask
from vision.geometry import Size

OVERLAY_PIXELS = 960 * 720  # a larger photo is decoded at a reduced scale, for edges and the overlay


def label_files(analyst: Analyst, paths: Sequence[Path], out: Path, guess: bool, form: str = "png") -> int:
    """Write each photo's label map and overlay. Returns how many were done."""
    store, feedback = analyst.engine.store, analyst.engine.feedback
    if (learned := analyst.lessons.learned()) is None:
        raise NoLessonsError(store)
    photos, names = feedback.needed(find_photos(paths), paths), class_names(store)
    classes = {key: names[key] for key in learned.classes}
    writer = Writer(out, form, list(classes.values()))
    done: dict[str, Path] = {}
    with listing_once() as listed_ns:
        label = partial(_label, classes, guess, listed_ns)
        for found, (mask, size, overlay) in crew.each(analyst, label, photos, "Labelling"):
            path, stem = found.path, found.relative.with_suffix("")
            with feedback.one_file():
                if other := done.get(str(stem).casefold()):
                    raise BadFileError(path, f"its labels would replace those of {other}")
                write_guess(store, writer, _picture(path, stem, size), mask)
                pictures.write(out / f"{stem}.overlay.jpg", overlay)
                done[str(stem).casefold()] = path
    return len(done)


def _picture(path: Path, stem: Path, size: Size) -> Picture:
    return Picture(stem, read_bytes(path), path.suffix, read_pose(path), size)


def _label(
    classes: dict[str, str], guess: bool, listed_ns: int, analyst: Analyst, found: FoundPhoto
) -> tuple[Mask, Size, bytes]:
    """A photo's map, its size and its overlay. `classes` has the name of each id, in the map's order."""
    photo = read_photo(found.path)
    with listing_once(listed_ns):
        pose = pose_from(measured_with(photo, found.path))
    image = decode(photo.jpeg, OVERLAY_PIXELS)[0]
    sight = analyst.engine.method.look(image, pose)
    # Neither a guess nor a lesson is finer than this. It is enlarged only to be written.
    mask = analyst.lessons.label_map(photo.digest, sight, image, reduced_size(photo.size), guess)
    if (learned := analyst.lessons.learned()) is None or learned.classes != list(classes):
        raise LookbackError(f"{analyst.engine.store.folder}: its classes have just changed. Label again")
    return mask, photo.size, pictures.jpeg(pictures.overlay(image, mask, list(classes.values()), pose))
