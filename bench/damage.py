"""Damage copies of a store at random, repair each, and count the outcomes.

python -m bench.damage [TRIALS] [SEED]
"""

import json
import logging
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from store.examining import examine
from store.fact import Draft
from store.repair import repair
from store.store import MARKER, Store
from tests.checking import find_damage

PAGE_BYTES = 4096
FILES = "index/data.mdb", "derived/data.mdb", "facts.log", MARKER


def flip(path: Path, chance: random.Random) -> None:
    data = bytearray(path.read_bytes())
    at = chance.choice([i for i, byte in enumerate(data) if byte])  # most zeros are unused room
    data[at] ^= 0xFF if path.name == MARKER else chance.randrange(1, 256)  # another digit is another format
    path.write_bytes(data)


def zero(path: Path, chance: random.Random) -> None:
    data = bytearray(path.read_bytes())
    at = chance.randrange(0, len(data), PAGE_BYTES)
    data[at : at + PAGE_BYTES] = bytes(len(data[at : at + PAGE_BYTES]))
    path.write_bytes(data)


def cut(path: Path, chance: random.Random) -> None:
    path.write_bytes(path.read_bytes()[: chance.randrange(1, path.stat().st_size)])


def empty(path: Path, _: random.Random) -> None:
    path.write_bytes(b"")


def lose(path: Path, _: random.Random) -> None:
    path.unlink()


HARMS: list[Callable[[Path, random.Random], None]] = [flip, zero, cut, empty, lose]


def fill(folder: Path, frames: int = 150) -> Path:
    with Store(folder) as store:
        photo = store.photos.put(b"a photo")
        for i in range(0, frames, 10):
            drafts = [Draft("frame", f"k{j}", {"photo": photo}) for j in range(i, i + 10)]
            facts = store.facts.commit([*drafts, Draft("note", str(i), "long" * 20 * i)])
            store.derived.put((f"labels/{fact.id}", "1", fact.id.encode() * 4) for fact in facts)
    return folder


def trial(sound: Path, folder: Path, name: str, harm: Callable[..., None], chance: random.Random) -> str:
    """Raises unless the store ends with every fact, in order, no wrong result, and room to go on."""
    shutil.copytree(sound, folder)
    harm(folder / name, chance)
    report = repair(folder)
    if report.lost or (folder / "facts.log").read_bytes() != (sound / "facts.log").read_bytes():
        raise AssertionError(f"facts were lost: {report}")
    with Store(folder) as store:
        for fact in store.facts.all("frame"):
            if store.derived.get(f"labels/{fact.id}", "1") not in (None, fact.id.encode() * 4):
                raise AssertionError(f"a wrong result for {fact.id}")
        for i in range(5):
            store.facts.commit([Draft("note", f"later {i}", "long" * 500 * i)])
            store.derived.put([(f"later/{i}", "1", b"long" * 500 * i)])
        if faults := list(find_damage(store)):
            raise AssertionError(f"damage is left: {faults}")
    crashed = any("crashes" in line for line in report.done)
    return "repaired after a crash" if crashed else "repaired" if report.done else "harmless, or made again"


def main(trials: int = 400, seed: int = 0) -> None:
    logging.disable(logging.WARNING)
    cases = [(name, harm) for name in FILES for harm in HARMS]
    cases += [(name, harm) for name in FILES[:3] for harm in (flip, zero)] * 4 + [(FILES[0], flip)] * 6
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        sound, folder = fill(Path(scratch, "sound")), Path(scratch, "copy")
        for i in range(trials):
            name, harm = cases[i % len(cases)]
            try:
                outcome = trial(sound, folder, name, harm, random.Random(f"{seed}/{i}"))
                outcomes["FAILED later" if examine(folder).faults else outcome] += 1
            except Exception as error:
                print(f"trial {i}, {harm.__name__} {name}: {error!r}", flush=True)
                outcomes["FAILED"] += 1
            shutil.rmtree(folder)
            print(f"{i + 1} of {trials}", end="\r", file=sys.stderr)
    print(json.dumps(outcomes))
    sys.exit(any("FAILED" in outcome for outcome in outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
