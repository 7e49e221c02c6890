"""The append-only log: one checksummed line of JSON a fact. The index can be rebuilt from it."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from store.checksum import digest, seal, unseal
from store.disk import sync_folder, write_whole
from store.errors import DamageError
from store.fact import Fact

_MARK_BYTES = 24

log = logging.getLogger(__name__)


class Log:
    def __init__(self, path: Path) -> None:
        self.path, self._mark = path, path.with_suffix(".end")

    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def marked_bytes(self) -> int:
        """How far the log had come, or 0 if that is not known. Ask before looking at the log itself."""
        with suppress(OSError, DamageError), self._mark.open("rb") as file:
            return int(unseal(file.read(_MARK_BYTES), self._mark))
        return 0

    def mark(self, end: int) -> None:
        """Evidence against a cut log, should the index be lost too. A stale or torn mark does no harm."""
        with (
            suppress(OSError),
            os.fdopen(os.open(self._mark, os.O_WRONLY | os.O_CREAT, 0o666), "wb", 0) as file,
        ):
            file.write(seal(b"%015d" % end))

    def cut_short(self, found_bytes: int, of_bytes: int) -> str:
        return f"{self.path}: damaged (cut short, {found_bytes} of {of_bytes} bytes)"

    def read(self, start: int = 0) -> Iterator[tuple[Fact | DamageError, int]]:
        """Each whole line from byte `start` on, with the offset of its end."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(start)
            for line in file:
                if not line.endswith(b"\n"):
                    return  # a write that was cut short, and so never reported as stored
                try:
                    yield Fact.decode(line[:-1], f"{self.path}, byte {start}"), start + len(line)
                except DamageError as damage:
                    yield damage, start + len(line)
                start += len(line)

    def read_to(self, end: int, start: int = 0) -> Iterator[Fact | DamageError]:
        """The lines up to a point that the log is known to have reached."""
        reached = start
        for line, offset in self.read(start):
            if offset > end:
                break
            reached = offset
            yield line
        if reached < end:
            yield DamageError(self.cut_short(reached, end))

    def read_untorn(self, start: int) -> Iterator[tuple[Fact | DamageError, int]]:
        """As `read`, without bad lines at the very end: a power cut can leave any bytes in a last write."""
        held: list[tuple[Fact | DamageError, int]] = []
        for line in self.read(start):
            held.append(line)
            if isinstance(line[0], Fact):
                yield from held
                held.clear()

    def sync(self) -> None:
        with self.path.open("ab") as file:
            os.fsync(file.fileno())
        sync_folder(self.path.parent)

    def append(self, facts: Sequence[Fact], at: int) -> int:
        """Write durably after the last whole line, which ends at `at`. Returns the new end."""
        if self.size() > at:
            self._set_aside(at)
        with self.path.open("ab") as file:
            file.truncate(at)
            written = file.write(b"".join(fact.encode() + b"\n" for fact in facts))
            file.flush()
            os.fsync(file.fileno())
        if at == 0:
            sync_folder(self.path.parent)
        self.mark(at + written)
        return at + written

    def _set_aside(self, at: int) -> None:
        """Half a line was never a fact. A whole bad line may have been, so it is kept."""
        with self.path.open("rb") as file:
            file.seek(at)
            tail = file.read()
        if b"\n" in tail:
            write_whole(kept := self.path.with_name(f"torn-{digest(at, tail.hex())}.log"), tail)
            log.warning("%s: ended in an unfinished write, which is now in %s", self.path, kept.name)
