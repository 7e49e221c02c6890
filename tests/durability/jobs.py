"""The five ways of writing, on photos too small to need time, and what must hold when one is cut short."""

import json
import shutil
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from unittest.mock import patch

import lmdb
import numpy as np
from PIL import Image

from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon.replaying import replay
from firmware.daemon.running import Daemon
from firmware.exporting import Extras, bring_up_to_date
from firmware.feedback import Feedback
from firmware.frames.selecting import EVERYTHING
from firmware.teaching.importing import import_paths
from firmware.teaching.teacher import Teacher
from firmware.upkeep.merging import merge
from store.fact import Draft, Fact
from store.facts import Facts
from store.formats.recording import read_recording
from store.records import FRAME, LESSON, content_of
from store.store import Store
from store.tables import TABLES
from tests.checking import find_damage

FORMAT_1 = Path(__file__).with_name("format1")  # never made again: later releases must read it as it is


class PassedOverError(Exception):
    """A job went on past a file that it could not take, and said so."""


def write_photos(folder, count, seed, size=(48, 64)):
    folder.mkdir(parents=True)
    rng = np.random.default_rng(seed)
    for i in range(count):
        Image.fromarray(rng.integers(0, 256, (*size, 3), np.uint8)).save(folder / f"{i}.jpg")
    return folder


def index_with(folder, names):
    """Leave a store with an index that has just these tables, as another release's might."""
    with Store(folder) as store, store.facts.index.tables() as tables:
        entries = list(tables.entries())
    shutil.rmtree(folder / "index")
    with (
        lmdb.open(str(folder / "index"), max_dbs=len(names), sync=False) as env,
        env.begin(write=True) as txn,
    ):
        made = {name: env.open_db(name.encode(), txn) for name in names}
        for name, key, value in entries:
            if name in made:
                txn.put(key, value, db=made[name])


def make_inputs(inputs):
    """Users' files, a store to merge, and "old": a store of two frames, which the jobs start from."""
    write_photos(inputs / "walk", 3, 1)
    (inputs / "walk/frames.csv").write_text("t,file\n" + "".join(f"{i},{i}.jpg\n" for i in range(3)))
    (inputs / "walk/recording.json").write_text(json.dumps({"hfov_deg": 62, "start": "2026-06-21T14:00:00Z"}))
    write_photos(inputs / "photos", 4, 2)
    shutil.make_archive(inputs / "more", "zip", write_photos(inputs / "more", 1, 3))
    lessons = write_photos(inputs / "lessons", 1, 4)
    Image.fromarray(np.tri(48, 64, dtype=np.uint8)).save(lessons / "0.labels.png")
    (lessons / "classes.txt").write_text("sky\ngrass\n")
    with Store(inputs / "theirs") as store:
        import_paths(store, [lessons, inputs / "photos"], Feedback())
    with Store(inputs / "old") as store:
        import_paths(store, [write_photos(inputs / "first", 2, 5)], Feedback())
    index_with(shutil.copytree(inputs / "old", inputs / "earlier"), TABLES[1:])
    return inputs


def analyst(store, feedback):
    return Analyst(Engine(store, "default", feedback, store.folder / "no model", fetch=False))


def _capture(store, inputs, feedback):
    rig, schedule = replay(read_recording(inputs / "walk", feedback.fail), feedback)
    daemon, ended = Daemon(analyst(store, feedback), rig), Event()
    capture = daemon.capture
    daemon.device.start(daemon.workers, ended)

    def keep():
        with suppress(Exception):  # the frame's future has it too
            capture.keep(ended, feedback.stop)

    Thread(target=keep, daemon=True).start()
    try:
        for due_s in schedule:
            rig.clock.wait_until(due_s, feedback.stop)
            capture.take().result()
    finally:
        ended.set()


def _teach(store, inputs, feedback):
    teacher, (first, second) = Teacher(store), (frame.value for frame in store.facts.all(FRAME))
    if not store.facts.get(LESSON, content_of(first)):  # a dab again would be a second dab
        teacher.dab(first, "moss", 0.5, 0.5, 0.2)
    teacher.view("Barn", "door", [second])
    import_paths(store, [inputs / "lessons"], feedback)


def _import(store, inputs, feedback):
    with patch("firmware.frames.batch.MOST_FRAMES", 3):
        import_paths(store, [inputs / "photos", inputs / "more.zip"], feedback)


def _merge(store, inputs, feedback):
    with patch("firmware.upkeep.merging.BATCH_BYTES", 1200), patch("store.drive.BATCH_FILES", 2):
        merge(store, inputs / "theirs", feedback)


def _export(store, inputs, feedback):
    bring_up_to_date(analyst(store, feedback), EVERYTHING, store.folder.with_name("out"), Extras(photos=True))


JOBS = {"capture": _capture, "teaching": _teach, "import": _import, "merge": _merge, "export": _export}


def prepare(job, inputs, disk):
    """An import starts from nothing, and teaching from another release's index: those are cut short too."""
    shutil.rmtree(disk, ignore_errors=True)
    disk.mkdir(parents=True)
    if job != "import":
        shutil.copytree(inputs / ("earlier" if job == "teaching" else "old"), disk / "store")


def run(job, inputs, disk):
    feedback = Feedback()
    with Store(disk / "store") as store:
        JOBS[job](store, inputs, feedback)
    if feedback.failures:
        raise PassedOverError(job)


@contextmanager
def reporting(report):
    """Tell `report` each fact's id as its commit returns, which is before any person is told."""

    def telling(write):
        def told(*args):
            facts = write(*args)
            report([fact.id for fact in facts])
            return facts

        return told

    with patch.multiple(Facts, commit=telling(Facts.commit), absorb=telling(Facts.absorb)):
        yield


def exported(disk):
    files = (path for path in (disk / "out").rglob("*") if path.is_file())
    return {path.relative_to(disk): path.read_bytes() for path in files}


def _logged(store):
    return [line for line, _ in store.facts.log.read() if isinstance(line, Fact)]


def outcome(disk):
    """How often each thing was said, and the exported files."""
    with Store(disk / "store") as store:
        return Counter((fact.kind, fact.key) for fact in _logged(store)), exported(disk)


def verify(job, inputs, disk, reported, whole, finished=False):
    """Nothing reported is lost or doubled, and the job run again ends as `whole`, the uncut one, did."""
    said, files = whole
    found = {name: data for name, data in exported(disk).items() if not name.name.startswith(".")}
    assert found.items() <= files.items(), "an exported file is not whole"
    assert not finished or exported(disk) == files, "a finished export lost a file"
    with Store(disk / "store") as store:
        times = Counter(fact.id for fact in _logged(store))
        assert all(times[each] == 1 and store.facts.index.find(each) for each in reported), "a fact is lost"
        assert not (damage := list(find_damage(store))), damage
    run(job, inputs, disk)
    assert outcome(disk) == (said, files), "run again, it ends otherwise"
    with Store(disk / "store") as store:
        store.facts.commit([Draft("skip", "next", [])])
        assert not (damage := list(find_damage(store))), damage
    assert not (litter := [*disk.rglob("*.part"), *disk.rglob(".unpacked-*")]), litter


def scratch_root():
    """Memory, where there is such a folder: no real sync is needed, and thousands would be slow."""
    return "/dev/shm" if Path("/dev/shm").is_dir() else None
