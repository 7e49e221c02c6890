"""Imported photos as a fixed camera's frames, from an archive or from a card."""

from collections import Counter
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from firmware.feedback import Feedback
from firmware.frames.batch import Batch
from firmware.frames.shots import shot_of
from firmware.teaching.stored_photos import StoredPhotos
from store.checksum import digest
from store.formats.phenocam.names import read_meta
from store.formats.photo import Photo
from store.names import counted, fold
from store.needs import deleted_photos, is_pruned
from store.records import FRAME, Shot, has_pose, station_key
from store.store import Store


class StationFrames:
    def __init__(self, store: Store, batch: Batch) -> None:
        self._facts, self._batch, self._stored = store.facts, batch, StoredPhotos(store)
        self._shared = Counter[tuple[str, str]]()  # new frames, by their station and the photo's first

    def add(self, photo: Photo, path: Path, station: str, time: datetime | None, retime: bool) -> bool:
        """Whether that changed anything. A frame that is the station's keeps its time, unless `retime`."""
        if self._stored.taken(photo.digest) or (photo.copy_of and self._batch.knows(photo.copy_of)):
            return False
        told, first = shot_of(photo, path), self._batch.standing(photo.digest)
        owner = first.value.get("station") if first else None
        # A time in EXIF marks one exposure, whatever its copies are called.
        key = self._key(told, station, time if retime or not photo.taken else None) if owner else photo.digest
        standing = self._batch.standing(key)
        if standing is None and self._facts.index.history(FRAME, key):
            return False  # deleted, and it stays so
        if standing and owner and is_pruned(self._facts, standing):
            return False
        shot: Any = (standing.value if standing else told) | {"station": station}
        if time and (retime or not owner or "taken" not in shot) and shot.get("taken") != time.isoformat():
            shot |= {"taken": time.isoformat(), "source": told["source"]}
        if has_pose(told):
            shot["pose"] = told["pose"]
        meta = read_meta(path)
        if "balance" in meta:
            shot["auto_balance"] = meta["balance"] == 1
        if "exposure" in meta:
            shot["exposure"] = meta["exposure"]
        if standing is None and owner and fold(owner) != fold(station):
            self._shared[station, owner] += 1
        changed = standing is None or shot != standing.value
        self._batch.add(key, photo, shot if changed else None)
        return changed

    def had(self, photo: Photo) -> bool:
        """Whether it is or was any frame's photo. One that is damaged in the store is mended."""
        if photo.digest in self._removed:
            return True
        if is_known := any(fact.kind == FRAME for fact in self._facts.index.naming(photo.digest)):
            self._batch.add(photo.digest, photo, None)
        return is_known

    def warn_of_shared(self, feedback: Feedback) -> None:
        for (station, owner), count in self._shared.items():
            feedback.warn(f'"{station}" now shares {counted(count, "photo")} with "{owner}"')
        self._shared.clear()

    def _key(self, told: Shot, station: str, time: datetime | None) -> str:
        """For a photo that a station has already. Black nights are alike to the byte, yet each counts."""
        photo = told["photo"]
        untimed, timed = (
            digest(photo, station_key(station), str(it)) for it in (None, time and time.replace(tzinfo=None))
        )
        for key in (photo, timed, untimed):
            if (frame := self._batch.standing(key)) and _is_same(frame.value, told, station, time):
                return key
        if time:
            return timed
        self._batch.store()
        frames = (it for it in self._facts.index.naming(photo) if it.kind == FRAME)
        return next((it.key for it in frames if _is_same(it.value, told, station, None)), untimed)

    @cached_property
    def _removed(self) -> set[str]:
        return deleted_photos(self._facts)


def _is_same(shot: Shot, told: Shot, station: str, time: datetime | None) -> bool:
    """Of two shots with one photo: unless another name gives another time, they are one frame."""
    if fold(shot.get("station", "")) != fold(station):
        return False
    if time is None or "taken" not in shot or shot["source"] == told["source"]:
        return True
    taken = datetime.fromisoformat(shot["taken"])
    return time in (taken, taken.replace(tzinfo=time.tzinfo))
