"""The frames' photos, under names that a person can use."""

import re
from collections.abc import Callable
from pathlib import Path

from firmware.feedback import Feedback
from firmware.frames.timekeeping import mended, time_of
from store.disk import make_folder, sync_folder, write_whole
from store.fact import Fact
from store.facts import Facts
from store.needs import is_pruned
from store.records import FRAME
from store.store import Store

ID_LENGTH = 12


def copy_photos(store: Store, folder: Path, feedback: Feedback, check: Callable[[], None]) -> int:
    """Write those that `folder` lacks, and return how many. `check` runs before each write."""
    there = {path.stem[-ID_LENGTH:]: path for path in folder.glob("*/*.jpg")}
    copied = 0
    for fact_id in feedback.progress(list(store.facts.index.standing_ids(FRAME)), "Copying photos"):
        frame = store.facts.index.fact(fact_id)
        path, photo = folder / _name(store.facts, frame), frame.value["photo"]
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
        if is_pruned(store.facts, frame):
            continue
        with feedback.one_file():
            jpeg = store.photos.get(photo)
            check()
            write_whole(path, jpeg)
            copied += 1
    return copied


def _name(facts: Facts, frame: Fact) -> str:
    """It ends with the start of the frame's id, as in the tables."""
    short = re.sub(r"[^0-9a-z]", "-", frame.key[:ID_LENGTH]).rjust(ID_LENGTH, "-")
    if (time := time_of(facts, frame.value)) is None:
        return f"undated/{short}.jpg"
    doubtful = "moment" in frame.value and not mended(facts, frame.value["moment"])["trusted"]
    zone = "Z" if "moment" in frame.value else ""
    return f"{time:%Y-%m-%d}{'-clock-not-set' * doubtful}/{time:%Y-%m-%d_%H%M%S}{zone}_{short}.jpg"
