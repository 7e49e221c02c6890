"""What every reader needs: bounded reads, JSON, numbers, companion files and one kind of failure."""

import json
import math
import os
import stat
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from store.errors import BadFileError
from store.formats.fence import is_in_reach

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_NOTE_BYTES = MEGABYTE  # poses, class lists and recording.json
MAX_JSON_VALUES = 1_000_000  # each takes tens of bytes in memory, however short it is in the file
FIXED_NAMES = (
    "classes.txt",
    "labelmap.txt",
    "recording.json",
    "frames.csv",
    "imu.csv",
)  # found in any letter case
NOT_UTF8 = "is not UTF-8 text; save it as UTF-8"

_listed_since_ns: ContextVar[int | None] = ContextVar("listed_since_ns", default=None)


@contextmanager
def blaming(path: Path | str, cause: str = "cannot be read") -> Iterator[None]:
    """Turn a failure into a BadFileError. Decoders raise almost any type on a damaged file."""
    try:
        yield
    except BadFileError:
        raise
    except FileNotFoundError as error:
        raise BadFileError(path, "no such file or folder") from error
    except Exception as error:
        detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise BadFileError(path, f"{cause} ({detail})") from error


def check_file(path: Path, max_bytes: float = math.inf) -> None:
    with blaming(path):
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise BadFileError(path, "is a folder" if stat.S_ISDIR(status.st_mode) else "is not an ordinary file")
    if status.st_size == 0:
        raise BadFileError(path, "is empty")
    if status.st_size > max_bytes:
        raise BadFileError(path, f"is larger than the limit of {max_bytes / MEGABYTE:g} MB")


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    check_file(path, max_bytes)
    with blaming(path):
        return path.read_bytes()


def read_text(path: Path, max_bytes: int = MAX_NOTE_BYTES) -> str:
    data = read_bytes(path, max_bytes)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise BadFileError(path, NOT_UTF8) from error


def read_json(path: Path, max_bytes: int = MAX_NOTE_BYTES) -> Any:
    text = read_text(path, max_bytes)
    if sum(map(text.count, ",:[{")) > MAX_JSON_VALUES:
        raise BadFileError(path, f"has more than the limit of {MAX_JSON_VALUES} values")
    with blaming(path, "is half-written or not valid JSON"):
        try:
            return json.loads(text)
        except RecursionError as error:
            raise BadFileError(path, "is nested too deeply, or not valid JSON") from error


def read_fields(path: Path) -> dict[str, Any]:
    """A small JSON object that people type by hand: keys in lower case, nulls left out."""
    content = read_json(path)
    if not isinstance(content, dict):
        raise BadFileError(path, 'must hold one JSON object, as in {"hfov_deg": 60}')
    return {key.strip().lower(): value for key, value in content.items() if value is not None}


def to_float(text: str) -> float:
    """A number with a decimal point or a decimal comma. Raises ValueError."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def number(path: Path, name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from a JSON value or a table's cell."""
    try:
        result = to_float(str(value))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise BadFileError(path, f"{name} must be a number, not {value!r:.40}")
    if not low <= result <= high:
        raise BadFileError(path, f"{name} must be from {low:g} to {high:g}, not {result:g}")
    return result


def name_key(name: str) -> str:
    """Equal for file names that differ only in their extensions' case or in how accents are encoded."""
    if name.lower() in FIXED_NAMES:
        return name.lower()
    head, dot, extensions = unicodedata.normalize("NFC", name).partition(".")
    return head + dot + extensions.lower()


def find_file(folder: Path, name: str) -> Path | None:
    """The file in `folder` that goes by `name`, however its extensions are written."""
    path = _spelled(folder, name) if is_in_reach(folder / name) else None
    return path if path and is_in_reach(path) else None


@contextmanager
def listing_once(since_ns: int | None = None) -> Iterator[int]:
    """For a job that fills a folder: `find_file` would list it anew after each file, at a rising cost."""
    token = _listed_since_ns.set(since_ns := since_ns or time.time_ns())
    try:
        yield since_ns
    finally:
        _listed_since_ns.reset(token)


def _spelled(folder: Path, name: str) -> Path | None:
    with blaming(folder / name):
        if os.path.lexists(folder / name):
            return folder / name
        if not folder.is_dir():
            return None
        as_of_ns = _listed_since_ns.get() or folder.stat().st_mtime_ns
        actual = _listing(folder.absolute(), as_of_ns).get(name_key(name))
    return folder / actual if actual and os.path.lexists(folder / actual) else None


@lru_cache(maxsize=4)
def _listing(folder: Path, as_of_ns: int) -> dict[str, str]:
    """Kept until the folder changes, or each photo without a pose would cost a whole listing."""
    return {name_key(path.name): path.name for path in folder.iterdir()}
