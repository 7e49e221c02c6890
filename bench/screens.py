"""What each screen, inbox action and copy costs, on small and large stores and photos.

Usage: python bench/screens.py DATA [--frames 100 100000]

A figure is the CPU time of the whole process, from the key or the whole file until the work is done.
"""

import argparse
import io
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np
from commands import SIZES, prepare
from harness import analyst_of, lookback, varied
from PIL import Image

from drivers.devices import Exposure
from drivers.simulated import SITES, World
from drivers.simulated.handheld import Handheld
from firmware import stick
from firmware.daemon.running import Daemon
from firmware.exporting.pictures import stem_of
from firmware.frames.selecting import Frames
from firmware.inbox import take_once
from firmware.inbox.outbox import Outbox
from firmware.inbox.suggesting import Suggester
from firmware.stick.copying import copy_out
from firmware.teaching import naming
from firmware.teaching.guesses import write_labelme_guess
from store.fact import Draft
from store.formats.writing import Picture
from store.records import FRAME, PLACE, VISIT
from store.register import Register
from store.store import Store

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.ranger import switched_on

# The keys that lead to each screen, of which the last is timed. ">" picks from a list; "#" is a key's number.
PRESSES = """
The first photo: Photo; Shares: Shares; A question: Back, Ask me; An answer: #0; Aiming: Back
A dab's guess, with learning: Dab; A dab: #0; Its undo: Undo; Home: Back; Places: Places
Where am I?: >Where am I?, Look; Arrows: #3, Places, >Barn; A visit's photo: Photo
Wrong place: Wrong place; Moving it: >Plot 0; A new place's photo: Next place, >New place, Photo
Its name: Skip; Saving it: Save; More: Home, More; Review: >Review photos; Older: Older
Show labels: Options, >Show labels; File under: Back, More, >Review photos, Older, Options, >Change its place
Delete?: >No place, Options, >Delete; Deleting: Delete; Undo?: Back, hold; Undo: Undo; Redo: OK, More, >Redo
Status: OK, More, >Status; Clock: OK, More, >Set the clock; Calibrate: Back, More, >Calibrate
"""
Rows = Iterator[tuple[str, float]]


def spent_s(work: Callable[..., object], *given: Any) -> float:
    start_s = time.process_time()
    work(*given)
    return time.process_time() - start_s


def add_visits(store: Store) -> None:
    """Every tenth frame is a visit, and each place has fifty."""
    facts = store.facts
    naming.add(facts, PLACE, [f"Plot {n}" for n in range(1 + facts.count(FRAME) // 500)])
    places, frames = list(Register(facts, PLACE).live()), islice(facts.all(FRAME), 0, None, 10)
    said = ({"place": places[i % len(places)], "view": "view", "note": ""} for i in count())
    facts.commit([Draft(VISIT, frame.key, visit) for frame, visit in zip(frames, said, strict=False)])


def screens(daemon_of: Callable[[Any], Daemon], jpegs: Iterator[bytes]) -> Rows:
    """The camera hands over ready photos, and there is no IMU, so that no simulating is counted."""
    device, ready = Handheld(World(), next(iter(SITES.values()))), list(islice(jpegs, 5))
    glimpse = device.rig.camera.glimpse()
    camera = SimpleNamespace(
        capture=lambda _: Exposure(time.monotonic(), ready.pop()), glimpse=lambda: glimpse, rest=lambda: None
    )
    start_s = time.process_time()
    with switched_on(device, daemon_of(replace(device.rig, camera=camera, imu=None))) as ranger:
        yield "Start, to the home screen", time.process_time() - start_s

        def shown() -> object:
            return ranger.ui.page.title, ranger.ui.page.keys

        def press(word: str) -> None:
            before = shown()
            if word[0] == ">":
                ranger.press("Pick")
            elif word[0] == "#":
                ranger.send(int(word[1]))
            else:
                ranger.undo() if word == "hold" else ranger.press(word)
            ranger.until(lambda: shown() != before)  # a live view draws new pages by itself

        for row in PRESSES.strip().replace("\n", "; ").split("; "):
            name, words = row.split(": ")
            for word in words.split(", "):
                while word[0] == ">" and word[1:] not in (page := ranger.ui.page).lines[page.chosen]:
                    ranger.press("▼")
                cpu_s = spent_s(press, word)
            yield name, cpu_s


def inbox(daemon: Daemon, jpegs: Iterator[bytes], folder: Path) -> Rows:
    def after(files: dict[str, bytes]) -> float:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        cpu_s = spent_s(take_once, daemon.analyst, folder)
        if refused := [each for each in take_once(daemon.analyst, folder) if not each.taken]:
            sys.exit(f"refused: {refused}")
        return cpu_s

    size, mask = Image.open(io.BytesIO(jpeg := next(jpegs))).size, io.BytesIO()
    Image.linear_gradient("L").point(lambda level: level // 128).resize(size, 0).save(mask, "PNG")
    lesson = {"b.labels.png": mask.getvalue(), "b.jpg": next(jpegs), "classes.txt": b"sky\ngrass"}
    yield "Inbox: a photo", after({"a.jpg": jpeg})
    yield "Inbox: a lesson", after(lesson)
    yield "Inbox: a view", after({"places/Gate/view.jpg": next(jpegs)})
    Path("zipped").mkdir(exist_ok=True)
    for name, content in (lesson | {"b.jpg": next(jpegs)}).items():
        Path("zipped", name).write_bytes(content)
    yield "Inbox: a zip", after({"c.zip": Path(shutil.make_archive("c", "zip", "zipped")).read_bytes()})
    yield "Inbox: a class list", after({"more/classes.txt": f"reed {size[0]}".encode()})
    yield "Inbox: a table of places", after({"places.csv": f"name,lat,lon\nFord {size[0]},51,1".encode()})
    outbox = folder.with_suffix(".out")
    yield "Outbox: status", spent_s(Outbox(daemon, outbox).write, [], True)
    yield "Outbox: choosing photos", spent_s(Suggester(daemon, outbox).refresh)
    picture, shades = Picture(PurePath("d"), next(jpegs), ".jpg", {}), np.array(Image.open(mask))
    write_labelme_guess(daemon.store, outbox, picture, shades, ["sky", "grass"])
    files = {path.name: path.read_bytes() for path in outbox.glob("d.*")}
    document = json.loads(files["d.json"])
    document["shapes"].append({"label": "reed", "points": [[5, 5], [90, 90]], "shape_type": "rectangle"})
    yield "Inbox: a corrected guess", after(files | {"d.json": json.dumps(document).encode()})
    (folder / "a.jpg").unlink()
    yield "Inbox: a removed file", after({})


def copies(daemon: Daemon, jpegs: Iterator[bytes]) -> Rows:
    """One folder is the stick and the outbox. Its old photos are empty files of the right length."""
    analyst, store, folder = daemon.analyst, daemon.store, Path("stick")
    feedback = analyst.engine.feedback
    if not folder.exists():
        folder.mkdir()
        stick.pair(store, folder)
        (store.folder / "copy-name").write_text("00000000")
        for frame in Frames(analyst, catch_up=False):
            path = folder / f"lookback-00000000/photos/{stem_of(frame)}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            os.truncate(path, store.photos.path(frame.shot["photo"]).stat().st_size)
        copy_out(analyst, folder, feedback, tables=False)
    for name, copy in (("Outbox, no tables", partial(copy_out, tables=False)), ("Stick", stick.copy_home)):
        store.facts.commit(
            [Draft(FRAME, (photo := store.photos.put(next(jpegs))), {"photo": photo, "source": ""})]
        )
        yield f"{name}: a copy after one frame", spent_s(copy, analyst, folder, feedback)


def measure(data: Path) -> dict[str, dict[str, float]]:
    """By size of photo, in the folder of `prepare`. Copies come first, while no result is stale."""
    photo, seeds = Image.open(min((data / "scenes/test").glob("*.jpg"))), count()
    table: dict[str, dict[str, float]] = {name: {} for name in SIZES}

    def jpegs(size: tuple[int, int]) -> Iterator[bytes]:
        for seed in seeds:
            varied(photo, seed).resize(size).save(file := io.BytesIO(), "JPEG", quality=90)
            yield file.getvalue()

    with Store(Path("store")) as store:
        idle = Daemon(analyst_of(store), Handheld(World(), next(iter(SITES.values()))).rig)
        for name, size in SIZES.items():
            table[name] |= copies(idle, jpegs(size))
        for name, size in SIZES.items():
            idle.analyst.lessons.learned(), idle.analyst.views.known()  # as the last run would have left them
            table[name] |= screens(lambda rig: Daemon(analyst_of(store), rig), jpegs(size))
            table[name] |= inbox(idle, jpegs(size), Path(f"inbox-{name}"))
    Path("none.toml").touch()
    once = lookback(Path("store"), "--settings", "none.toml", "--board", "fake", "run", "--once")
    return {name: rows | {"`run --once`, a whole process": once.cpu_s} for name, rows in table.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--frames", type=int, nargs="+", default=[100, 100_000])
    args = parser.parse_args()
    data, columns = args.data.resolve(), {}
    for frames in args.frames:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            prepare(data, frames)
            with Store(Path("store")) as store:
                add_visits(store)
            columns |= {f"{frames:,}, {size}": rows for size, rows in measure(data).items()}
    print(f"| CPU, ms | {' | '.join(columns)} |\n|{'---|' * (1 + len(columns))}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{1000 * each[row]:.0f}' for each in columns.values())} |")


if __name__ == "__main__":
    main()
