"""Checksums against damage, and digests that name a thing by its content."""

import hashlib
import json
import zlib
from pathlib import Path

from store.errors import DamageError

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False)


def seal(payload: bytes) -> bytes:
    """The payload behind its CRC-32 in hex, so that a line of JSON stays a line of text."""
    return b"%08x %b" % (zlib.crc32(payload), payload)


def unseal(sealed: bytes, where: object) -> bytes:
    payload = sealed[9:]
    if sealed[:9] != b"%08x " % zlib.crc32(payload):
        raise DamageError(f"{where}: damaged (its checksum is wrong)")
    return payload


def to_json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def digest(*parts: object) -> str:
    """24 hex digits that depend on the parts alone. Ids in stores are made with it: never change it."""
    return hashlib.sha256(to_json(parts)).hexdigest()[:24]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
