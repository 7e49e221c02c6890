"""Reading a store that cannot be written, as on a card that has worn out.

LMDB writes even to read, and the index may be behind the log. So the databases are copied to a temporary
folder, and the log and the photos are read where they are.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from store.errors import LookbackError
from store.photos import Photos
from store.using import using

COPY = "copy-of-read-only-store-"
COPY_FIRST = "Copy it to another disk, and run `lookback check --repair` on the copy"


class ReadOnlyError(LookbackError):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"{folder}: is read-only, so nothing can be stored. `backup` it, and `restore` it on another disk"
        )


class ReadOnlyPhotos(Photos):
    def put(self, jpeg: bytes) -> str:
        raise ReadOnlyError(self.folder.parent)


def is_read_only(folder: Path) -> bool:
    """A file system that has met errors may refuse writes and still call itself writable."""
    try:
        (folder / "facts.log").open("r+b").close()
    except OSError as error:
        if error.errno in (errno.EROFS, errno.EACCES):
            return True
    return folder.is_dir() and not os.access(folder, os.W_OK)


@contextmanager
def databases_of(folder: Path) -> Iterator[Path]:
    """The folder with `index` and `derived` in it: the store's own if that can be written."""
    if not is_read_only(folder):
        with using(folder):
            yield folder
        return
    with ExitStack() as stack:
        try:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=COPY)))
            with using(folder, alone=True):  # another user, or another mount, may still write there
                for path in [*folder.glob("index/data.mdb"), *folder.glob("derived/**/*")]:
                    _copy(path, copy / path.relative_to(folder))
        except OSError as error:
            raise LookbackError(
                f"{folder}: is read-only, and reading it needs room in a temporary folder "
                f"({error.strerror}). Set TMPDIR to one on another disk"
            ) from error
        yield copy


def _copy(path: Path, to: Path) -> None:
    """What a failing card no longer gives is left out, and so is made again from the log."""
    if path.is_file() and path.name != "lock.mdb":
        to.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(path, to)
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EACCES):
                raise
            to.unlink(missing_ok=True)
