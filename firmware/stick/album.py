"""The frames' photos, under names that a person can use."""

from collections.abc import Callable
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.exporting.pictures import ID_LENGTH, stem_of
from firmware.feedback import Feedback
from firmware.frames.frame import Reader
from firmware.stick.progress import Progress
from store.disk import make_folder, sync_folder, write_whole
from store.records import FRAME


def copy_photos(
    analyst: Analyst,
    folder: Path,
    feedback: Feedback,
    check: Callable[[], None],
    progress: Progress | None = None,
) -> int:
    """Write those that `folder` lacks, and return how many. `check` runs before each write."""
    store, reader, copied = analyst.engine.store, Reader(analyst.engine), 0
    there: dict[str, Path] = {}
    if (ids := progress.new_frames() if progress else None) is None:
        there = {path.stem[-ID_LENGTH:]: path for path in folder.glob("*/*.jpg")}
        ids = sorted(store.facts.index.standing_ids(FRAME))
    for frame in (reader.frame(each, None) for each in feedback.progress(ids, "Copying photos")):
        if progress and "moment" in frame.shot:
            progress.boots.add(frame.shot["moment"]["boot"])
        path, photo = folder / f"{stem_of(frame)}.jpg", frame.shot["photo"]
        old = there.get(path.stem[-ID_LENGTH:]) or (path if path.exists() else None)
        if old and old != path and not path.exists():  # its time has been mended since
            check()
            make_folder(path.parent)
            old.rename(path)
            sync_folder(path.parent)
        source = store.photos.path(photo)
        # FAT has no journal, so a stick pulled in mid-write can hold a short file under its final name.
        if old and (not source.exists() or path.stat().st_size == source.stat().st_size):
            continue
        if not frame.has_photo:
            continue
        with feedback.one_file():
            jpeg = store.photos.get(photo)
            check()
            write_whole(path, jpeg)
            copied += 1
    return copied
