"""What became of each file. It outlives the file, so one that goes and returns is not read as news."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from firmware.inbox.listing import Signature
from store.checksum import file_sha256
from store.derived import Derived
from store.errors import BadFileError
from store.formats.archive import MAX_BYTES
from store.formats.files import check_file

_STAMP = "1"


class Receipt(NamedTuple):
    file: str  # below the inbox, with "/" between folders
    taken: bool
    note: str  # what it was taken as, or why it was not


class Entry(NamedTuple):
    signature: Signature
    content: str  # a digest; "" if it could not be read
    taken: bool
    note: str
    lone_on: str = ""  # for an annotation that changed while its photo did not, that photo's content


class Ledger:
    def __init__(self, derived: Derived, top: Path) -> None:
        self._derived, self._top = derived, str(top)
        self._entries: dict[str, Entry] = {}

    def get(self, name: str) -> Entry | None:
        if name not in self._entries and (kept := self._derived.get(self._key(name), _STAMP)):
            signature, *rest = json.loads(kept)
            self._entries[name] = Entry(Signature(*signature), *rest)
        return self._entries.get(name)

    def put(self, entries: Mapping[str, Entry]) -> None:
        self._derived.put((self._key(name), _STAMP, json.dumps(it).encode()) for name, it in entries.items())
        self._entries.update(entries)

    def _key(self, name: str) -> str:
        return "inbox/" + hashlib.sha256(os.fsencode(f"{self._top}/{name}")).hexdigest()[:32]


def content_digest(path: Path) -> str:
    try:
        check_file(path, MAX_BYTES)
        return file_sha256(path)[:32]
    except (BadFileError, OSError):  # its reader will say why
        return ""
