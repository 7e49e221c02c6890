"""The append-only log: one checksummed line of JSON a fact. The index can be rebuilt from it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from store.disk import sync_folder
from store.errors import DamageError
from store.fact import Fact


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path

    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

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

    def append(self, facts: Sequence[Fact], at: int) -> int:
        """Write durably after the last whole line, which ends at `at`. Returns the new end."""
        with self.path.open("ab") as file:
            file.truncate(at)
            written = file.write(b"".join(fact.encode() + b"\n" for fact in facts))
            file.flush()
            os.fsync(file.fileno())
        if at == 0:
            sync_folder(self.path.parent)
        return at + written
