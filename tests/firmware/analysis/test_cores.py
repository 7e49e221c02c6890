"""Long jobs give the same files and facts on several cores as on one."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from firmware.analysis.crew import FEWEST_ITEMS
from firmware.cores import usable_cores
from firmware.feedback import Feedback
from firmware.frames.batch import MOST_FRAMES
from firmware.teaching.importing import import_paths
from store.formats import files
from store.records import FRAME
from store.store import Store
from tests.firmware.conftest import Lookback

several_cores = pytest.mark.skipif(
    usable_cores() == 1 or not Path("/proc/thread-self/children").exists(), reason="needs Linux and two cores"
)


def lay_photos(folder, count, masks=False):
    folder.mkdir()
    for seed in range(count):
        mask = np.repeat(np.uint8(np.arange(24) > 6 + seed % 12)[:, None], 32, axis=1)
        noise = np.random.default_rng(seed).integers(0, 40, (24, 32, 3))
        Image.fromarray(np.uint8(np.array([(90, 140, 210), (60, 120, 40)])[mask] + noise)).save(
            folder / f"{seed:03}.jpg"
        )
        if masks:
            Image.fromarray(mask).save(folder / f"{seed:03}.labels.png")
            (folder / "classes.txt").write_text("sky\ngrass")
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def _heed_ctrl_c():
    """A job in a shell's background inherits deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def workers_of(process):
    """Waits until all are loading their first job. Python's resource tracker is a child too."""
    while process.poll() is None:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        found = [
            int(pid)
            for pid in children
            if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()
            and b"numpy" in Path(f"/proc/{pid}/maps").read_bytes()
        ]
        if len(found) == usable_cores():
            return found
        time.sleep(0.01)
    raise AssertionError(f"no worker was started: {process.communicate()}")


@several_cores
def test_two_cores_learn_and_label_as_one_does(lookback, tmp_path):
    lessons = lay_photos(tmp_path / "lessons", FEWEST_ITEMS + 2, masks=True)
    photos = lay_photos(tmp_path / "photos", FEWEST_ITEMS + 4)
    (photos / "005.jpg").write_bytes(b"no photo")
    (photos / "signal.py").write_text("raise SystemExit('imported from the working folder')")
    (tmp_path / "alone").mkdir()
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    for run, options in ((lookback, {}), (Lookback(tmp_path / "alone"), one_core)):
        assert run("import", lessons, **options).stderr == ""
        done = run("label", ".", "--out", run.folder / "out", exits=1, cwd=photos, **options)
        assert done.stderr == "Error: 005.jpg: is not a JPEG photo\n"
    assert len(contents(tmp_path / "out")) == 2 * (FEWEST_ITEMS + 3) + 1
    assert contents(tmp_path / "out") == contents(tmp_path / "alone/out")


@several_cores
def test_a_killed_worker_is_told_of_and_none_outlives_the_command(taught, tmp_path):
    words = "label", lay_photos(tmp_path / "photos", 10 * FEWEST_ITEMS), "--out", tmp_path / "out"
    process = taught.start(*words)
    os.kill(workers_of(process)[0], signal.SIGKILL)
    assert "Error: a worker process was killed" in process.communicate(timeout=120)[1]

    process = taught.start(*words)
    workers_of(process)
    process.kill()
    assert process.communicate(timeout=120)[1] == ""  # the pipes close with the last process that holds them

    process = taught.start(*words, start_new_session=True, preexec_fn=_heed_ctrl_c)
    workers_of(process)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=120)[1].strip() == "Aborted!"


@pytest.mark.parametrize("cores", [1, 3])
def test_frames_share_their_commits_and_each_is_there_once(tmp_path, cores):
    photos = lay_photos(tmp_path / "photos", MOST_FRAMES + 5)
    shutil.copy(photos / "001.jpg", photos / "002-copy.jpg")
    with Store(tmp_path / "store") as store:
        commits, commit = [], store.facts.commit
        store.facts.commit = lambda drafts: commits.append(len(drafts)) or commit(drafts)
        assert import_paths(store, [photos], Feedback(cores)).counts == {
            "frame": MOST_FRAMES + 5,
            "unchanged": 1,
        }
        assert commits == [MOST_FRAMES, 5]

        lost = next(store.facts.all(FRAME)).value
        store.photos.path(lost["photo"]).unlink()
        assert import_paths(store, [photos], Feedback(cores)).counts == {"unchanged": MOST_FRAMES + 6}
        assert store.photos.get(lost["photo"]) == (photos / lost["source"]).read_bytes()
        assert len(commits) == 2


def test_a_job_that_fills_a_folder_lists_it_once(tmp_path):
    (tmp_path / "a.PNG").touch()
    before = files._listing.cache_info().misses
    with files.listing_once():
        for number in range(5):
            assert files.find_file(tmp_path, f"{number}.png") is None
            (tmp_path / f"{number}.png").touch()
            os.utime(tmp_path, ns=(number, number))
            assert files.find_file(tmp_path, f"{number}.png") == tmp_path / f"{number}.png"
        assert files.find_file(tmp_path, "a.png") == tmp_path / "a.PNG"
    assert files._listing.cache_info().misses == before + 1
