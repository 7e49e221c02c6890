"""Labelling users' photos into a folder."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import NoLessonsError, class_names
from firmware.drawing import pictures
from firmware.frames.shots import measured_with, pose_from
from firmware.teaching.guesses import write_guess
from store.errors import BadFileError
from store.formats.annotation import enlarged, reduced_size
from store.formats.files import read_bytes
from store.formats.folders import FoundPhoto, find_photos
from store.formats.photo import decode, read_photo
from store.formats.pose import read_pose
from store.formats.writing import Picture, Writer
from vision.arrays import Mask
from vision.geometry import Size

OVERLAY_PIXELS = 960 * 720  # a larger photo is decoded at a reduced scale, for edges and the overlay


def label_files(analyst: Analyst, paths: Sequence[Path], out: Path, guess: bool, form: str = "png") -> int:
    """Write each photo's label map and overlay. Returns how many were done."""
    engine, feedback = analyst.engine, analyst.engine.feedback
    if (learned := analyst.lessons.learned()) is None:
        raise NoLessonsError(engine.store)
    photos = feedback.needed(find_photos(paths), paths)
    classes = list(map(class_names(engine.store).__getitem__, learned.classes))
    writer = Writer(out, form, classes)
    done: dict[str, Path] = {}

    def label(found: FoundPhoto) -> tuple[Mask, Size, bytes]:
        photo = read_photo(found.path)
        pose = pose_from(measured_with(photo, found.path))
        image = decode(photo.jpeg, OVERLAY_PIXELS)[0]
        sight = engine.method.look(decode(photo.jpeg, engine.method.pixels)[0], pose)
        # Neither a guess nor a lesson is finer than this. It is enlarged only to be written.
        mask = analyst.lessons.label_map(photo.digest, sight, image, reduced_size(photo.size), guess)
        pictures.overlay(image, mask, classes, pose).save(overlay := BytesIO(), "JPEG", quality=88)
        return mask, photo.size, overlay.getvalue()

    def write(path: Path, stem: Path, mask: Mask, size: Size) -> None:
        picture = Picture(stem, read_bytes(path), path.suffix, read_pose(path))
        write_guess(engine.store, writer, picture, enlarged(mask, size))

    for found, (mask, size, overlay) in feedback.each(label, photos, "Labelling"):
        stem = found.relative.with_suffix("")
        with feedback.one_file():
            if other := done.get(str(stem).casefold()):
                raise BadFileError(found.path, f"its labels would replace those of {other}")
            write(found.path, stem, mask, size)
            beside = out / f"{stem}.overlay.jpg"
            beside.parent.mkdir(parents=True, exist_ok=True)
            beside.write_bytes(overlay)
            done[str(stem).casefold()] = found.path
    return len(done)
