"""The frames' photos, under names that a person can use."""

from collections.abc import Callable
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.exporting.pictures import ID_LENGTH, stem_of
from firmware.feedback import Feedback
from firmware.frames.selecting import Frames
from store.disk import make_folder, sync_folder, write_whole


def copy_photos(analyst: Analyst, folder: Path, feedback: Feedback, check: Callable[[], None]) -> int:
    """Write those that `folder` lacks, and return how many. `check` runs before each write."""
    there = {path.stem[-ID_LENGTH:]: path for path in folder.glob("*/*.jpg")}
    store, copied = analyst.engine.store, 0
    for frame in feedback.progress(Frames(analyst, catch_up=False), "Copying photos"):
        path, photo = folder / f"{stem_of(frame)}.jpg", frame.shot["photo"]
        old = there.get(path.stem[-ID_LENGTH:])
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
