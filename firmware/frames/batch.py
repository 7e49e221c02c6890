"""Imported frames, stored a few at a time. Waiting for the disk is most of what one costs alone."""

from firmware.cores import ahead
from firmware.frames.shots import keep
from store.errors import DamageError, LookbackError
from store.fact import Draft, Fact
from store.formats.photo import Photo
from store.records import FRAME, Shot
from store.store import Store

MOST_FRAMES = 64
MOST_BYTES = 16_000_000
WRITERS = 8  # they mostly wait, and syncs that meet share one commit of the file system's journal


class Batch:
    def __init__(self, store: Store, cores: int) -> None:
        self._store, self._writers = store, 1 if cores == 1 else WRITERS
        self._waiting: dict[str, tuple[Photo, Shot | None]] = {}
        self._bytes = 0

    def standing(self, key: str) -> Fact | None:
        """The frame with this key, as if all were stored already."""
        if key in self._waiting:
            self.store()
        return self._store.facts.get(FRAME, key)

    def knows(self, key_start: str) -> bool:
        """Whether a frame's key starts so, as if all were stored already."""
        is_waiting = any(key.startswith(key_start) for key in self._waiting)
        return is_waiting or bool(self._store.facts.index.key_from(FRAME, key_start))

    def add(self, key: str, photo: Photo, shot: Shot | None) -> None:
        """With no shot, the frame stays as it is, and its photo is mended if need be."""
        self._waiting[key] = photo, shot
        self._bytes += len(photo.jpeg)
        if len(self._waiting) >= MOST_FRAMES or self._bytes >= MOST_BYTES:
            self.store()

    def store(self) -> None:
        """Photos first, side by side, and then their facts in one commit."""
        waiting, self._waiting, self._bytes = self._waiting, {}, 0
        if not waiting:
            return
        try:
            self._commit(waiting)
        except DamageError as error:  # which would refuse one file, and leave the others their receipts
            raise LookbackError(f"{error}. Run `lookback check --repair`, and import again") from error

    def _commit(self, frames: dict[str, tuple[Photo, Shot | None]]) -> None:
        kept = zip(frames, ahead(self._keep, frames.values(), self._writers), strict=True)
        if drafts := [Draft(FRAME, key, shot) for key, result in kept if (shot := result())]:
            with self._store.facts.locked():  # until now, a prune or a purge could take a photo
                for draft in drafts:
                    if not self._store.photos.path(draft.value["photo"]).exists():
                        self._keep(frames[draft.key])
                self._store.facts.commit(drafts)

    def _keep(self, frame: tuple[Photo, Shot | None]) -> Shot | None:
        photo, shot = frame
        if shot:
            return keep(self._store, photo, shot)
        self._store.photos.put(photo.jpeg)
        return None
