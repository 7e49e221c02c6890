"""What lies in an inbox, found without opening a file or following a link."""

import os
import stat
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from store.formats.fence import Fence
from store.formats.walk import is_litter
from store.store import MARKER

MOST_FILES = 100_000
MOST_DEPTH = 32


class Signature(NamedTuple):
    """Changes whenever a file does, and sometimes when it does not."""

    size: int
    modified_ns: int
    changed_ns: int  # which no copying tool can set back
    obstacle: str = ""  # why it cannot be a file to import


def list_files(top: Path, skipped: Collection[Path]) -> dict[str, Signature]:
    """By their names below `top`, with "/" between folders. Raises OSError if `top` cannot be listed."""
    files: dict[str, Signature] = {}
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(top / prefix) as listed:
                entries = [entry for entry in listed if not is_litter(entry.name)]
        except OSError as error:
            if not prefix:
                raise
            files[prefix[:-1]] = Signature(0, 0, 0, f"cannot be read ({error.strerror})")
            continue
        if any(entry.name == MARKER for entry in entries):  # a store
            continue
        if len(files) + len(entries) > MOST_FILES:
            raise OSError(f"holds more than the limit of {MOST_FILES} files; move the old ones out")
        for entry in entries:
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:  # gone since it was listed
                continue
            name = prefix + entry.name
            if not stat.S_ISDIR(status.st_mode):
                obstacle = "is a link, and links are not followed" if stat.S_ISLNK(status.st_mode) else ""
                files[name] = Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns, obstacle)
            elif name.count("/") >= MOST_DEPTH:
                files[name] = Signature(0, 0, 0, f"is nested deeper than the limit of {MOST_DEPTH} folders")
            elif top / name not in skipped:
                waiting.append(name + "/")
    return files


def fence_round(top: Path, skipped: Collection[Path], store_folder: Path) -> Fence:
    """Allows what `list_files` would list, and the files of a zip that is unpacked in the store."""

    def allows(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if real.is_relative_to(scratch):
            return real.relative_to(scratch).as_posix().startswith(".unpacked-")
        return (
            str(real) == os.path.abspath(path)  # noqa: PTH100 (they differ if there is a link)
            and real.is_relative_to(top)
            and not any(map(is_litter, real.relative_to(top).parts))
            and not any(map(real.is_relative_to, skipped))
        )

    scratch = store_folder.resolve()
    return Fence(top, allows)
