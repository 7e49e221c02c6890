"""Really full, read-only and pulled file systems: small tmpfs mounts, in a mount namespace of their own."""

import errno
import logging
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from types import SimpleNamespace
from unittest.mock import patch

import lmdb
from click.testing import CliRunner

from drivers.clock import SystemClock
from drivers.devices import Exposure, Rig
from firmware.cli import main
from firmware.daemon.running import Daemon, every, on_schedule
from firmware.daemon.space import is_full
from firmware.feedback import Feedback
from firmware.settings import Settings
from store.check import find_damage
from store.errors import LookbackError
from store.records import FRAME
from store.store import Store
from tests.durability import jobs

UNSHARE = ["unshare", "--map-root-user", "--mount"]
PAGE_BYTES = 4096


def why_not():
    """The reason, if this system allows no mounts of our own."""
    if not shutil.which("unshare"):
        return "needs Linux's unshare"
    tried = subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"], capture_output=True, text=True)
    return tried.returncode and f"no private mount is allowed: {tried.stderr.strip()}"


def in_namespace(stride):
    """Try every `stride`th size and moment. Returns the counts, as text."""
    words = [*UNSHARE, sys.executable, "-m", __name__, str(stride)]
    done = subprocess.run(words, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, f"exit {done.returncode}: {done.stderr}"
    return done.stdout.strip()


def _mount(*words):
    subprocess.run(["mount", *words], check=True)


def _fill(card, leave_pages=0):
    with suppress(OSError), (card / "filler").open("ab", 0) as filler:
        filler.write(bytes(max(0, shutil.disk_usage(card).free - leave_pages * PAGE_BYTES)))


def _whole(job, inputs, disk):
    jobs.prepare(job, inputs, disk)
    jobs.run(job, inputs, disk)
    return jobs.outcome(disk)


def fill_up(job, inputs, card, stride):
    """Leave more and more room, until the job fits. Each failure must say why, and lose nothing."""
    whole = _whole(job, inputs, disk := card / "disk")
    for pages in count(0, stride):
        jobs.prepare(job, inputs, disk)
        _fill(card, pages)
        reported, fitted = [], False
        try:
            with jobs.reporting(reported.extend):
                jobs.run(job, inputs, disk)
            fitted = True
        except (OSError, lmdb.Error, LookbackError) as error:
            assert is_full(error), f"{job}, {pages} pages free: {error!r}"
        except jobs.PassedOverError:
            pass
        (card / "filler").unlink()
        jobs.verify(job, inputs, disk, reported, whole, finished=fitted)
        if fitted:
            break
    assert pages
    return pages // stride


def _until(condition):
    give_up_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up_s, "the daemon did not pause, or did not resume"
        time.sleep(0.01)


def pause_and_resume(inputs, card):
    """With no reserve, so that the daemon's writes really fail."""
    jobs.prepare("capture", inputs, card / "disk")
    clock, jpeg, reported = SystemClock(), (inputs / "walk/0.jpg").read_bytes(), []
    camera = SimpleNamespace(
        capture=lambda _: Exposure(jpeg=jpeg + os.urandom(8), monotonic_s=clock.monotonic_s())
    )
    settings = Settings()
    settings = replace(settings, capture=replace(settings.capture, reserve_mb=0))
    with Store(card / "disk/store") as store, jobs.reporting(reported.extend):
        daemon = Daemon(jobs.analyst(store, Feedback()), Rig(clock, camera, None, 62, None), settings)
        (running := Thread(target=daemon.run, args=[on_schedule(every(0.03, clock))], daemon=True)).start()
        _until(lambda: daemon.capture.stored)
        _fill(card)
        _until(lambda: "space" in daemon.device.faults.now())
        before = daemon.capture.stored
        (card / "filler").unlink()
        _until(lambda: daemon.capture.stored > before + 1 and "space" not in daemon.device.faults.now())
        daemon.stop.set()
        running.join()
        assert all(map(store.facts.index.find, reported))
        assert store.facts.count(FRAME) >= 2 + daemon.capture.stored
        assert not list(find_damage(store))


def read_only(inputs, card):
    """Each command says why it cannot go on, and the way out that it names works."""
    jobs.prepare("capture", inputs, card / "disk")
    store, out = card / "disk/store", card.with_name("rescued")
    _mount("-o", "remount,bind,ro", card)
    for words in (
        ["import", inputs / "photos"],
        ["run", "--replay", inputs / "walk"],
        ["export", out],
        ["check"],
    ):
        said = CliRunner().invoke(main, list(map(str, ["--store", store, *words])))
        assert said.exit_code == 1 and "read-only" in said.output.lower(), (words, said.output, said)
    said = CliRunner().invoke(main, ["--store", str(out), "merge", str(store)])
    assert "2 frame records" in said.output, said.output
    said = CliRunner().invoke(main, ["--store", str(out), "export", str(card / "out")])
    assert said.exit_code == 1 and os.strerror(errno.EROFS) in said.output, said.output
    _mount("-o", "remount,bind,rw", card)


def pull(inputs, card, stride):
    """The stick goes at each sync of an export, from a mount point that cannot be written, as in /media."""
    whole = _whole("export", inputs, disk := card.with_name("home"))
    (media := card.with_name("media")).mkdir()
    _mount("-t", "tmpfs", "-o", "ro", "none", media)
    for moment in count(0, stride):
        jobs.prepare("export", inputs, disk)
        jobs.prepare("import", inputs, stick := card / "disk")
        (disk / "out").symlink_to(media / "out")
        (stick / "out").mkdir()
        _mount("--bind", stick, media)
        syncs = count()

        def sync(_, syncs=syncs, moment=moment):
            if next(syncs) == moment:
                subprocess.run(["umount", "--lazy", media], check=True)

        finished = False
        with patch("os.fsync", sync), suppress(OSError):
            jobs.run("export", inputs, disk)
            finished = True
        if was_pulled := next(syncs) > moment:
            _mount("--bind", stick, media)
        jobs.verify("export", inputs, disk, [], whole, finished)
        subprocess.run(["umount", media], check=True)
        if not was_pulled:
            break
    subprocess.run(["umount", media], check=True)
    assert moment
    return moment // stride


def _main(stride):
    logging.disable(logging.WARNING)
    with TemporaryDirectory(dir=jobs.scratch_root()) as scratch:
        inputs, counts = jobs.make_inputs(Path(scratch, "inputs")), Counter()
        (card := Path(scratch, "card")).mkdir()
        _mount("-t", "tmpfs", "-o", "size=4m", "none", card)
        try:
            for job in jobs.JOBS:
                counts["full"] += fill_up(job, inputs, card, stride)
            pause_and_resume(inputs, card)
            counts["pulled"] = pull(inputs, card, stride)
            read_only(inputs, card)
        finally:
            subprocess.run(["umount", "--lazy", card], check=True)
    print(dict(counts))


if __name__ == "__main__":
    _main(int(sys.argv[1]))
