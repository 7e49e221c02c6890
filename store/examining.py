"""Checking a store from a process of its own: LMDB trusts its pages, and a bad one can end the reader."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from shutil import disk_usage

import lmdb

from store.check import fact_damage, photo_damage
from store.database import Database
from store.derived import TABLES
from store.disk import UNPACKED, temporary
from store.errors import DamageError, LookbackError
from store.opening import opened_facts
from store.read_only import is_read_only
from store.store import claim

FACTS, DERIVED, PHOTOS = "facts", "derived", "photos"
_CRASHES = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL")
_NOT_DAMAGE = OSError, MemoryError, lmdb.DiskError, lmdb.ReadonlyError, lmdb.LockError

log = logging.getLogger(__name__)


@dataclass
class Findings:
    faults: dict[str, list[str]] = field(default_factory=dict)  # by part; a sound part is left out

    def lines(self) -> list[str]:
        return [line for lines in self.faults.values() for line in lines]


def examine(folder: Path, photos: bool = True, writing: bool = False) -> Findings:
    """With `writing`, a write that changes nothing is tried too: only that reads LMDB's free pages."""
    with _scratch(folder) as scratch:  # which a crash would leave behind
        options = ["photos"] * photos + ["writing"] * writing
        command = [sys.executable, "-P", "-m", __name__, str(folder.absolute()), *options]
        environment = os.environ | {"TMPDIR": str(scratch), "PYTHONIOENCODING": "utf-8:backslashreplace"}
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    found, part = Findings(), FACTS
    for tag, _, text in (line.partition(" ") for line in done.stdout.splitlines()):
        if tag == "part":
            part = text
        elif tag == "fault":
            found.faults.setdefault(part, []).append(text)
        elif tag == "note":
            log.warning("%s", text)
        elif tag == "refused":
            raise LookbackError(text)
    if -done.returncode in (getattr(signal, name, None) for name in _CRASHES):
        found.faults.setdefault(part, []).append(f"{_database(folder, part)}: damaged (reading it crashes)")
    elif done.returncode:
        raise LookbackError(f"{folder}: the check was cut short (status {done.returncode})")
    return found


def _scratch(folder: Path) -> AbstractContextManager[Path | str]:
    """For a second index. On a Pi the temporary folder may be in memory, and the card has far more room."""
    if (
        folder.is_dir()
        and not is_read_only(folder)
        and disk_usage(folder).free > 2 * disk_usage(tempfile.gettempdir()).free
    ):
        return temporary(folder.absolute(), UNPACKED, lambda new: new.mkdir(0o770))
    return tempfile.TemporaryDirectory()


def _database(folder: Path, part: str) -> Path:
    return folder / ("derived" if part == DERIVED else "index") / "data.mdb"


def _tell(tag: str, text: object) -> None:
    print(tag, str(text).replace("\n", " "), flush=True)


def _faults(folder: Path, options: list[str], parts: list[str]) -> Iterator[str]:
    def begin(part: str) -> None:
        parts.append(part)
        _tell("part", part)

    photos, writing = set[str](), "writing" in options
    claim(folder)
    with opened_facts(folder) as facts:
        yield from (faults := list(fact_damage(facts, photos)))
        if not faults:  # else the write could harm what is left, and which photos are needed is not known
            facts.index.verify(writing)
            if "photos" in options:
                begin(PHOTOS)
                yield from photo_damage(facts, photos)
        begin(DERIVED)
        Database(facts.databases / "derived", TABLES).verify(writing)


def _main(folder: Path, options: list[str]) -> None:
    logging.basicConfig(stream=sys.stdout, format="note %(message)s")
    parts = [FACTS]
    try:
        for fault in _faults(folder, options, parts):
            _tell("fault", fault)
    except DamageError as damage:
        _tell("fault", damage)
    except (LookbackError, *_NOT_DAMAGE) as error:
        _tell("refused", error)
    except Exception as error:  # a bad page can give any key and any value
        _tell("fault", f"{_database(folder, parts[-1])}: damaged ({error})")


if __name__ == "__main__":
    _main(Path(sys.argv[1]), sys.argv[2:])
