"""Mending a store. The log and the index each hold every fact, so each makes good what the other lost."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from store.disk import make_folder, replacing, sync_folder, write_whole
from store.errors import DamageError, LookbackError
from store.examining import DERIVED, FACTS, PHOTOS, Findings, examine
from store.fact import Fact
from store.facts import Facts
from store.log import Log
from store.names import counted
from store.read_only import COPY_FIRST, is_read_only
from store.records import photos_in
from store.salvage import Bytes, Piece, contents, search
from store.store import MARKER, MARKING, check_format
from store.using import using

KEPT = "damaged"


@dataclass
class Report:
    done: list[str] = field(default_factory=list)  # what was found, and what was done about it
    lost: list[str] = field(default_factory=list)  # what could not be had


def repair(folder: Path, photos: bool = True) -> Report:
    """Nothing is deleted: what is replaced goes to damaged/N. If it is cut short, run it again."""
    if is_read_only(folder):
        raise LookbackError(f"{folder}: is read-only, so it cannot be repaired. {COPY_FIRST}")
    report, kept = Report(), next(path for n in count(1) if not (path := folder / KEPT / str(n)).exists())
    mended: set[str] = set()
    while True:  # one part's damage can hide another's
        found = examine(folder, photos, writing=True)
        parts = found.faults.keys() - mended - {PHOTOS}
        if not parts:
            break
        report.done += [line for part in sorted(parts) for line in found.faults[part]]
        with using(folder, alone=True):
            if FACTS in parts:
                _mend_facts(folder, kept, report)
            if DERIVED in parts:
                _set_aside(folder / "derived", kept)
                report.done.append("Results will be made again.")
        if FACTS in parts:
            _rebuild(folder, report)
        mended |= parts
    if PHOTOS in found.faults:
        _set_photos_aside(folder, found, kept)
    report.lost += found.lines()
    if kept.exists():
        report.done.append(f"The files as they were are kept in {kept}.")
    return report


def _set_aside(path: Path, kept: Path) -> None:
    if path.exists():
        make_folder(kept)
        path.rename(kept / path.name)
        sync_folder(kept)
        sync_folder(path.parent)


def _set_photos_aside(folder: Path, found: Findings, kept: Path) -> None:
    """A merge fetches only a photo that is absent."""
    for line in found.faults[PHOTOS]:
        path, damaged, _ = line.rpartition(": damaged (")
        if damaged and Path(path).is_relative_to(folder.absolute() / "photos"):
            _set_aside(Path(path), kept)


def _mend_facts(folder: Path, kept: Path, report: Report) -> None:
    log = folder / "facts.log"
    with contents(log) as logged, contents(folder / "index/data.mdb") as indexed:
        (ours, _), (theirs, log_bytes) = search(logged), search(indexed)
        _mend_marker(folder, kept, report, recognised=bool(ours or theirs or not len(logged)))
        have = {piece.id for piece in ours}
        missing = sorted({piece.id: piece for piece in theirs if piece.id not in have}.values())
        size = sum(piece.end - piece.start + 1 for piece in (*ours, *missing))
        ended = logged.rfind(b"\n") + 1  # what follows was never reported as stored, unless it was indexed
        if (lost_bytes := max(log_bytes, ended, Log(log).marked_bytes()) - size) > 0:
            report.lost.append(f"{log}: {lost_bytes} bytes of facts are in neither the log nor the index")
        elif not (log.exists() or theirs):
            report.lost.append(f"{log}: lost, and the index with it. Restore a backup")
        whole = size == len(logged) and all(logged[piece.end : piece.end + 1] == b"\n" for piece in ours)
        if missing or not whole or not log.exists():
            if log.exists():
                with log.open("rb") as old, replacing(kept / log.name) as copy:
                    shutil.copyfileobj(old, copy)
            with replacing(log) as file:
                file.writelines(line + b"\n" for line in _woven(logged, ours, indexed, missing))
                if not isinstance(logged, bytes):
                    logged.close()  # Windows replaces no mapped file
            report.done.append(f"Wrote the log again, with {counted(len(missing), 'fact')} from the index.")
    Log(log).mark(size)
    _set_aside(folder / "index", kept)  # only now that the log has all that it held


def _woven(logged: Bytes, ours: list[Piece], indexed: Bytes, missing: list[Piece]) -> Iterator[bytes]:
    """Missing facts go back into the gaps, as revisions are found by the log's order."""
    waiting, at = missing[::-1], 0
    for piece in ours:
        room = piece.start - at
        while waiting and (size := waiting[-1].end - waiting[-1].start + 1) <= room:
            found, room = waiting.pop(), room - size
            yield indexed[found.start : found.end]
        yield logged[piece.start : piece.end]
        at = piece.end + 1
    yield from (indexed[found.start : found.end] for found in reversed(waiting))


def _mend_marker(folder: Path, kept: Path, report: Report, recognised: bool) -> None:
    marker = folder / MARKER
    try:
        check_format(folder, marker.read_bytes() if marker.exists() else b"", marker)
    except DamageError:
        if not recognised:
            raise LookbackError(f"{folder}: has no marker, and no fact that this release reads") from None
        _set_aside(marker, kept)
        write_whole(marker, MARKING)
        report.done.append(f"Wrote {MARKER} again.")


def _rebuild(folder: Path, report: Report) -> None:
    with using(folder):
        facts = Facts(folder, expects_index=False)
        facts.index.close()
    report.done.append("Made the index again from the log.")
    if report.lost:
        lines = (line for line, _ in facts.log.read() if isinstance(line, Fact))
        named = {photo for fact in lines for photo in photos_in(fact)}
        strays = (path for path in folder.glob("photos/*/*.jpg") if path.stem not in named)
        report.lost += [f"{path}: no fact names this photo. Import a copy of it" for path in sorted(strays)]
