"""What is made from each photo: a copy with EXIF, a label map, and Canopeo's green cover."""

import re
from functools import partial

from firmware.analysis.label_files import OVERLAY_PIXELS
from firmware.analysis.results import LABELS
from firmware.exporting.folder import Folder
from firmware.exporting.sheets import rounded, table, time_cells, trust_cell
from firmware.frames.frame import Frame
from firmware.frames.selecting import Frames
from firmware.frames.shots import image_of
from store.checksum import digest
from store.formats.annotation import enlarged, reduced_size
from store.formats.colours import class_colour
from store.formats.geotag import Geotag
from store.formats.jpeg import with_exif
from store.formats.mask_folder import mask_png
from store.formats.masks import CLASS_LIST, MASK_ENDING
from store.formats.photo import decode
from store.records import content_of
from vision import canopeo

CANOPEO_COLUMNS = (
    *("frame_id", "time", "local_time", "time_trusted"),
    *("place", "pitch_deg", "green_cover", "flags", "rule"),
)
CANOPEO_PIXELS = 12_000_000  # only a photo of four times as many is decoded at a reduced scale
DOWNWARD_DEG = -60.0
ID_LENGTH = 12


def stem_of(frame: Frame) -> str:
    """DAY/TIME_ID. No name that a person typed is part of it."""
    short = re.sub(r"[^0-9a-z]", "-", frame.fact.key[:ID_LENGTH])
    if (time := frame.time) is None:
        return f"undated/{short}"
    day = f"{time:%Y-%m-%d}{'-clock-not-set' * frame.is_time_doubtful}"
    return f"{day}/{time:%Y-%m-%d_%H%M%S}{'Z' * ('moment' in frame.shot and not time.utcoffset())}_{short}"


def write_photos(frames: Frames, folder: Folder) -> None:
    photos = frames.store.photos

    def tagged(photo: str, tag: Geotag) -> bytes:
        return with_exif(photos.get(photo), tag.written_into, photos.path(photo))

    for frame in frames.with_progress("Copying photos"):
        if frame.has_photo:
            photo, time = frame.shot["photo"], None if frame.is_time_doubtful else frame.time
            tag = Geotag(time, frame.position, frame.accuracy_m, frame.bearing, frame.fact.key)
            folder.made(
                f"photos/{stem_of(frame)}.jpg", digest(photo, repr(tag)), photo, partial(tagged, photo, tag)
            )


def write_label_maps(frames: Frames, folder: Folder) -> None:
    """Each revision has a folder, so a map that a person has changed keeps the list that it was made with."""
    analyst, store, inner = frames.analyst, frames.store, f"labels/{frames.revision}"
    if (learned := analyst.lessons.learned()) is None:
        return
    classes = [frames.classes[key] for key in learned.classes]
    colours = [class_colour(name) for name in classes]

    def label_map(frame: Frame) -> bytes:
        sight = analyst.sighting(frame.shot).sight
        image, size = decode(store.photos.get(frame.shot["photo"]), OVERLAY_PIXELS, frame.shot["source"])
        mask = analyst.lessons.label_map(
            content_of(frame.shot), sight, image, reduced_size(size), guess=False
        )
        del image
        return mask_png(enlarged(mask, size), colours, as_guess=True)

    with folder.text(f"{inner}/{CLASS_LIST}") as file:
        file.writelines(f"{name}\n" for name in classes)
    for frame in frames.with_progress("Labelling"):
        if frame.has_photo:
            name, stamp = (
                f"{inner}/{stem_of(frame)}{MASK_ENDING}",
                digest(frame.fact.id, frames.stamps[LABELS]),
            )
            folder.made(name, stamp, frame.shot["photo"], partial(label_map, frame))


def write_canopeo(frames: Frames, folder: Folder) -> None:
    """For each photo but those known not to face down: a phone's photo tells no pitch."""

    def measure(frame: Frame) -> float:
        return canopeo.green_cover(image_of(frames.store, frame.shot, CANOPEO_PIXELS))

    with table(folder, "canopeo", CANOPEO_COLUMNS) as add:
        for frame in frames.with_progress("Measuring green cover"):
            if (pitch_deg := frame.pitch_deg) is None or pitch_deg <= DOWNWARD_DEG:
                key = f"canopeo/{frame.fact.id}"
                cover = frames.kept(key, canopeo.RULE, partial(measure, frame), frame.has_photo)
                trusted = trust_cell(frame.shot, frame.is_time_doubtful)
                about = frame.fact.key, *time_cells(frame.time), trusted, frame.place, rounded(pitch_deg, 2)
                add([*about, rounded(cover, 4), "; ".join(frame.flags), canopeo.RULE])
