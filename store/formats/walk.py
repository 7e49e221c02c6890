"""Lists the files under the paths that a user gives, without the litter."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from store.errors import BadFileError
from store.formats.fence import is_fenced, top_of
from store.formats.files import blaming
from store.source import BUNDLE_MARKER
from store.store import MARKER

FOR_MERGE = "is a store, a backup or a bundle; `lookback merge` takes it in"

_LITTER = re.compile(
    r"^(\.|~\$|~syncthing~)"
    r"|^(__MACOSX|@eaDir|#recycle|\$RECYCLE\.BIN|System Volume Information|lost\+found)$"
    r"|^(Thumbs\.db|desktop\.ini)$"
    r"|\.sync-conflict-|conflicted copy|_conflict-\d{8}-\d{6}"
    r"|(\.tmp|\.part|\.partial|\.crdownload|~)$"
    r"|\.(overlay|why|question)\.jpg$",  # pictures that Lookback drew
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Folder:
    """The files directly in one folder."""

    path: Path
    top: Path  # the folder that the user gave, or this one if they named files in it
    files: list[Path]
    named: set[Path] | None = None  # the files that the user named; None if all are meant


def is_litter(name: str) -> bool:
    return _LITTER.search(name) is not None


def walk(paths: Iterable[Path]) -> Iterator[Folder | BadFileError]:
    """A folder comes as often as paths and links lead to it, first by its own name."""
    named: dict[Path, set[Path]] = {}
    for path in paths:
        try:
            with blaming(path):
                path.stat()
                if path.is_dir():
                    yield from _walk_tree(path)
                elif is_fenced() and _is_bundled(path):  # an inbox names each of its files
                    raise BadFileError(
                        path, "is part of a backup or a bundle; `lookback merge` takes that in"
                    )
                elif not is_litter(path.name):
                    named.setdefault(path.parent, set()).add(path)
        except BadFileError as error:
            yield error
    for folder, files in named.items():
        try:
            beside = _entries(folder)[0]
        except BadFileError:  # a folder may let its files be read, yet not listed
            beside = []
        yield Folder(folder, top_of(folder), sorted({*beside, *files}), files)


def _is_bundled(path: Path) -> bool:
    return any(os.path.lexists(folder / BUNDLE_MARKER) for folder in path.parents[:3])  # photos/ab/NAME


def _walk_tree(top: Path) -> Iterator[Folder | BadFileError]:
    waiting = deque([(top, [top.resolve()])])  # each with the real folders that led to it
    while waiting:
        folder, trail = waiting.popleft()
        try:
            files, folders = _entries(folder)
        except BadFileError as error:
            yield error
            continue
        if folder / MARKER in files or folder / BUNDLE_MARKER in files:
            if folder == top:
                yield BadFileError(top, FOR_MERGE)
            continue
        yield Folder(folder, top, files)
        for inner in folders:
            real = inner.resolve()
            if not inner.is_symlink():
                waiting.appendleft((inner, [*trail, real]))
            elif not any(step.is_relative_to(real) for step in trail):  # else a loop, or a link upward
                waiting.append((inner, [*trail, real]))


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """Files and folders, sorted. A broken link counts as a file, so that its reader names it."""
    files: list[Path] = []
    folders: list[Path] = []
    with blaming(folder), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if not is_litter(entry.name) and not (entry.is_symlink() and is_fenced()):
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
                (folders if is_folder else files).append(folder / entry.name)
    return files, folders
