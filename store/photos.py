"""Photos as plain JPEG files, each kept once, under the SHA-256 of its bytes."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from store.disk import sync_folder, write_whole
from store.errors import DamageError


class Photos:
    def __init__(self, folder: Path, on_written: Callable[[str], None] = lambda _: None) -> None:
        self.folder, self._on_written = folder, on_written

    def path(self, photo: str) -> Path:
        return self.folder / photo[:2] / f"{photo}.jpg"

    def put(self, jpeg: bytes) -> str:
        """Storing a photo again mends a lost or damaged copy."""
        photo = hashlib.sha256(jpeg).hexdigest()
        path = self.path(photo)
        if not path.exists() or path.read_bytes() != jpeg:
            write_whole(path, jpeg, self.folder)  # one folder to sweep, however many photos
            self._on_written(photo)
        else:
            sync_folder(path.parent)  # whoever put it there may have died before this
        return photo

    def get(self, photo: str) -> bytes:
        path = self.path(photo)
        try:
            jpeg = path.read_bytes()
        except FileNotFoundError as error:
            raise DamageError(
                f"{path}: {error.strerror} (the photo was pruned or purged, or is lost)"
            ) from error
        except OSError as error:
            raise DamageError(f"{path}: {error.strerror}") from error
        if hashlib.sha256(jpeg).hexdigest() != photo:
            raise DamageError(f"{path}: damaged (its checksum is wrong)")
        return jpeg
