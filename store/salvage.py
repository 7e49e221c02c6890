"""Finding whole facts in a damaged log or index, by their checksums alone.

LMDB keeps each value in one piece, so the index is searched as plain bytes, whatever is left of its tree.
"""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from store.checksum import unseal
from store.errors import DamageError
from store.joining import JOINED

Bytes = bytes | mmap.mmap
_START = re.compile(rb' \{"(?:action|counter)":')  # after the checksum of a fact, or of the index's summary
_TEXT = re.compile(rb"[ -~]+")
_CHECKSUM_BYTES = 8


class Piece(NamedTuple):
    id: str
    start: int
    end: int


@contextmanager
def contents(path: Path) -> Iterator[Bytes]:
    if not path.is_file() or not path.stat().st_size:
        yield b""
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def search(data: Bytes) -> tuple[list[Piece], int]:
    """The facts in the order that they lie in, and the longest that any summary says the log has been."""
    pieces, log_bytes = [], 0
    for value, start, end in _sealed(data):
        if "log_bytes" in value:
            log_bytes = max(log_bytes, value["log_bytes"])
        elif JOINED not in value["id"]:
            pieces.append(Piece(value["id"], start, end))
    return pieces, log_bytes


def indexed_bytes(index: Path) -> int:
    """How far into the log an index had come, whatever its layout."""
    with contents(index) as data:
        return max((value.get("log_bytes", 0) for value, _, _ in _sealed(data)), default=0)


def _sealed(data: Bytes) -> Iterator[tuple[dict[str, Any], int, int]]:
    decoder, at = json.JSONDecoder(), _CHECKSUM_BYTES
    while match := _START.search(data, at):
        start, at = match.start() - _CHECKSUM_BYTES, match.start() + 1
        text = _TEXT.match(data, at)
        try:
            value, length = decoder.raw_decode(text[0].decode() if text else "")
            unseal(data[start : at + length], "")
        except (ValueError, RecursionError, DamageError):
            continue
        at += length
        yield value, start, at
