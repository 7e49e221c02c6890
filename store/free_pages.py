"""LMDB's list of free pages, by plain reads: LMDB maps the file, where a missing page is a SIGBUS."""

import struct
from pathlib import Path

_MAGIC = struct.pack("I", 0xBEEFC0DE)  # follows a page's header, which is 16 bytes in LMDB 0.9 and 24 in 1.0
_ROOT_AT = 64  # from the magic to the number of the list's first page
_BRANCH, _LEAF = 1, 2
_ON_OWN_PAGES = 1


def free_pages(path: Path, page_bytes: int, commit: int) -> set[int]:
    """Empty if the list cannot be read whole. Keep writers out meanwhile."""
    free, seen, size = set[int](), set[int](), path.stat().st_size
    with path.open("rb") as file:

        def read(form: str, at: int) -> tuple[int, ...]:
            if at + (length := struct.calcsize(form)) > size:
                raise ValueError("past the end")
            file.seek(at)
            return struct.unpack(form, file.read(length))

        try:
            header = file.read(32).index(_MAGIC)
            base = 0 if header == 16 else header  # where a page's offsets count from
            waiting = [*read("Q", commit % 2 * page_bytes + header + _ROOT_AT)]
            while waiting:
                page = waiting.pop() * page_bytes
                kind, end = read("2H", page + header - 6)
                if page in seen or kind not in (_BRANCH, _LEAF):
                    return set()
                seen.add(page)
                for offset in read(f"{(base + end - header) // 2}H", page + header):
                    child, flags, key_bytes = read("IHH", node := page + base + offset)
                    if kind == _BRANCH:
                        waiting.append(child)
                        continue
                    at = node + 8 + key_bytes
                    if flags & _ON_OWN_PAGES:
                        at = read("Q", at)[0] * page_bytes + header
                    free.update(read(f"{read('Q', at)[0]}Q", at + 8))
        except (ValueError, struct.error):
            return set()
    return free
