"""Really full, read-only and pulled file systems: small tmpfs mounts, in a mount namespace of their own."""

import errno
import logging
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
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
from firmware.exporting import Extras, bring_up_to_date
from firmware.feedback import Feedback
from firmware.frames.selecting import EVERYTHING
from firmware.settings import Settings
from firmware.upkeep.backups import back_up
from firmware.upkeep.bundling import write_bundle
from firmware.upkeep.merging import merge
from store.errors import LookbackError
from store.examining import examine
from store.fact import Draft
from store.records import FRAME
from store.store import Store
from tests.checking import find_damage
from tests.durability import jobs
from tests.waiting import until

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
        until(lambda: daemon.capture.stored)
        _fill(card)
        until(lambda: "space" in daemon.device.faults.now())
        before = daemon.capture.stored
        (card / "filler").unlink()
        until(lambda: daemon.capture.stored > before + 1 and "space" not in daemon.device.faults.now())
        daemon.stop.set()
        running.join()
        assert all(map(store.facts.index.find, reported))
        assert store.facts.count(FRAME) >= 2 + daemon.capture.stored
        assert not list(find_damage(store))


def read_only(inputs, card):
    """All that it holds can be had, even what its index lacks. What must write says why it cannot."""

    def lookback(folder, *words, exits=0):
        said = CliRunner().invoke(main, list(map(str, ["--store", folder, *words])))
        assert said.exit_code == exits, (words, said.output, said)
        return said.output

    jobs.prepare("capture", inputs, card / "disk")
    store, out = card / "disk/store", card.with_name("rescued")
    with Store(store) as opened, patch("store.index.Index.add"):  # the card's last write
        frame = next(opened.facts.all(FRAME))
        opened.facts.commit([Draft(FRAME, "last", frame.value)])
    _mount("-o", "remount,bind,ro", card)
    for words in (
        ["import", inputs / "photos"],
        ["run", "--replay", inputs / "walk"],
        ["delete", frame.key],
        ["merge", inputs / "theirs"],
        ["check", "--repair"],
    ):
        assert "read-only" in lookback(store, *words, exits=1).lower(), words
    assert '"frames": 3' in lookback(store, "status", "--json")
    assert "no damage" in lookback(store, "check")
    lookback(store, "backup", out / "backup")
    lookback(out / "restored", "restore", out / "backup")
    assert (out / "restored/facts.log").read_bytes() == (store / "facts.log").read_bytes()
    with Store(store) as opened:
        bring_up_to_date(jobs.analyst(opened, Feedback()), EVERYTHING, out / "export", Extras(photos=True))
    assert len(list(out.glob("export/**/*.jpg"))) == 3
    lookback(store, "bundle", out / "bundle")
    for name, source in (("a", store), ("b", out / "bundle")):
        assert "3 frame records" in lookback(out / name, "merge", source)
    assert os.strerror(errno.EROFS) in lookback(out / "a", "export", card / "out", exits=1)
    _mount("-o", "remount,bind,rw", card)


def check_with_no_temporary_room(inputs, card):
    jobs.prepare("capture", inputs, disk := card.with_name("home"))
    _fill(card)
    with patch("tempfile.tempdir", str(card)):
        assert not examine(disk / "store").faults
    (card / "filler").unlink()


def pull_from_copies(inputs, card):
    """The stick goes at each sync of a bundle or a backup, and leaves a folder that can be written."""
    (media := card.with_name("mnt")).mkdir()
    jobs.prepare("capture", inputs, disk := card.with_name("home"))
    pulls = 0
    with Store(disk / "store") as store:
        for copy in (partial(write_bundle, frames=True), back_up):
            for moment in count():
                jobs.prepare("import", inputs, stick := card / "disk")
                _mount("--bind", stick, media)
                with _pulling(media, moment) as syncs:
                    try:
                        copy(store, media / "copy", Feedback())
                    except LookbackError as error:
                        assert "taken out" in str(error)
                    else:
                        assert next(syncs) <= moment, "it was pulled, and nothing was said"
                        subprocess.run(["umount", media], check=True)
                        break
                assert not list(media.rglob("*.jpg")) + list(media.rglob("*.log")), "written under the stick"
                shutil.rmtree(media / "copy", ignore_errors=True)
                copy(store, stick / "copy", feedback := Feedback())
                with Store(stick / "merged") as merged:
                    assert merge(merged, stick / "copy", feedback)[FRAME] == 2 and not feedback.failures
                pulls += 1
    return pulls


@contextmanager
def _pulling(media, moment):
    syncs = count()

    def sync(_):
        if next(syncs) == moment:
            subprocess.run(["umount", "--lazy", media], check=True)

    with patch("os.fsync", sync):
        yield syncs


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
        finished = False
        with _pulling(media, moment) as syncs, suppress(OSError, LookbackError):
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
            counts["pulled from a copy"] = pull_from_copies(inputs, card)
            check_with_no_temporary_room(inputs, card)
            read_only(inputs, card)
        finally:
            subprocess.run(["umount", "--lazy", card], check=True)
    print(dict(counts))


if __name__ == "__main__":
    _main(int(sys.argv[1]))
