"""Damage, backups, formats, clocks and second daemons. bench/damage.py is the long form."""

import json
import os
import random
import re
import shutil
import signal
from itertools import islice
from pathlib import Path

import pytest

from bench import damage
from drivers.clock import SystemClock
from drivers.simulated import World, simulated_rig, tour
from firmware.analysis import model
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon import recovering
from firmware.daemon.running import Daemon, every, on_schedule
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.timekeeping import mended, set_clock
from firmware.upkeep.backups import back_up, restore
from firmware.upkeep.merging import merge
from store.errors import BadFileError, DamageError, LookbackError
from store.fact import Draft
from store.repair import repair
from store.store import MARKER, Store
from tests.durability.jobs import FORMAT_1
from tests.firmware.conftest import Lookback
from tests.waiting import until

INDEX, DERIVED, LOG, _ = damage.FILES


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return damage.fill(tmp_path_factory.mktemp("sound") / "store", frames=40)


@pytest.fixture
def old(tmp_path):
    lookback = Lookback(tmp_path)
    shutil.copytree(FORMAT_1, lookback.store)
    with Store(lookback.store):
        return lookback


def indexed(store):
    with store.facts.index.tables() as tables:
        return list(tables.entries())


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        (INDEX, damage.cut),
        (DERIVED, damage.cut),
        (LOG, damage.flip),
        (LOG, damage.lose),
        (MARKER, damage.lose),
    ],
)
def test_repair_gets_every_fact_back(sound, tmp_path, name, harm):
    assert damage.trial(sound, tmp_path / "store", name, harm, random.Random(1)) == "repaired"
    assert (tmp_path / "store/damaged/1" / name).exists() == (harm is not damage.lose)


def test_two_damaged_copies_mend_each_other_and_what_both_lost_is_told(old):
    log, index = old.store / LOG, old.store / INDEX
    lines = log.read_bytes().splitlines(keepends=True)
    lesson, view = (
        next(line for line in lines if b'"kind":"%b"' % kind in line) for kind in (b"lesson", b"view")
    )
    log.write_bytes(b"".join(bytes(len(line)) if line in (lines[0], view) else line for line in lines))
    pages = index.read_bytes().replace(lesson[:20], bytes(20)).replace(view[:20], bytes(20))
    index.write_bytes(bytes(8192) + pages[8192:])
    assert "check --repair" in old("status", exits=1).stderr
    told = old("check", "--repair", exits=1).stderr
    assert f"{len(view)} bytes of facts are in neither" in told and json.loads(view[9:])["key"] in told
    assert sorted(log.read_bytes().splitlines(keepends=True)) == sorted(set(lines) - {view})


def test_a_store_that_lost_its_log_and_index_is_not_new(old):
    (old.store / LOG).unlink()
    shutil.rmtree(old.store / "index")
    with pytest.raises(DamageError, match="missing"):
        Store(old.store)


@pytest.mark.parametrize("torn", [b"", b"half a line"])
def test_a_log_cut_at_a_line_s_end_is_noticed_without_the_index(old, tmp_path, torn):
    *lines, last = (old.store / LOG).read_bytes().splitlines(keepends=True)
    (old.store / LOG).write_bytes(b"".join(lines) + torn)
    shutil.rmtree(old.store / "index")
    for _ in range(2):
        with pytest.raises(DamageError, match="cut short"):
            Store(old.store)
    with Store(tmp_path / "other") as other:
        merge(other, old.store, feedback := Feedback())
    assert feedback.failures == 1
    assert f"{len(last)} bytes of facts are in neither" in repair(old.store, photos=False).lost[0]
    with Store(old.store) as store:
        store.facts.commit([Draft("note", "a", 1)])


def test_a_daemon_repairs_captures_refuses_a_second_and_is_backed_up(old, tmp_path, network):
    log, before = old.store / LOG, (old.store / LOG).read_bytes()
    log.write_bytes(before[:3000])
    (old.store / INDEX).write_bytes(bytes(8192) + (old.store / INDEX).read_bytes()[8192:])
    with old.start("run", "--simulate") as daemon:
        try:
            until(lambda: b'"kind":"frame"' in log.read_bytes()[len(before) :] or daemon.poll() is not None)
            assert "another daemon is running" in old("run", "--simulate", exits=1).stderr
            old("backup", tmp_path / "backup")
        finally:
            daemon.terminate()
        assert "Wrote the log again" in daemon.communicate(timeout=90)[1]
    backed_up = (tmp_path / "backup" / LOG).read_bytes()
    assert daemon.returncode == 0 and not (old.store / "run.unfinished").exists()
    assert log.read_bytes().startswith(backed_up) and set(before.splitlines()) < set(backed_up.splitlines())


def test_a_daemon_whose_index_is_damaged_under_it_exits_and_the_next_repairs_it(tmp_path, network):
    lookback = Lookback(tmp_path)
    log, sound, harmed = lookback.store / LOG, b'"kind":"calibration"', b'"kind":"calibrati0n"'

    def frames():
        return log.read_bytes().count(b'"kind":"frame"') if log.exists() else 0

    def harm():
        """Again for as long as a write that was under way brings a sound copy back."""
        if sound in (lookback.store / INDEX).read_bytes() and daemon.poll() is None:
            os.kill(daemon.pid, signal.SIGSTOP)  # or a page could change between the reading and the writing
            os.waitid(os.P_PID, daemon.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            with (lookback.store / INDEX).open("r+b") as index:
                for found in re.finditer(sound, index.read()):
                    index.seek(found.start()), index.write(harmed)
            os.kill(daemon.pid, signal.SIGCONT)

    with lookback.start("run", "--simulate") as daemon:
        try:
            until(frames)
            until(lambda: harm() or daemon.poll() is not None)
        finally:
            daemon.kill()
        assert re.search(f"{INDEX}.*damaged.*--repair", daemon.communicate()[1]) and daemon.returncode == 1
    before = frames()
    with lookback.start("run", "--simulate") as daemon:
        try:
            until(lambda: frames() > before or daemon.poll() is not None)
        finally:
            daemon.terminate()
        assert daemon.wait(90) == 0, daemon.stderr.read()
    assert lookback.status()["frames"] > before
    lookback("check")


def test_a_large_store_is_checked_after_a_run_that_failed(sound, tmp_path, monkeypatch):
    monkeypatch.setattr(recovering, "SMALL_LOG_BYTES", 0)
    folder = shutil.copytree(sound, tmp_path / "store")
    (folder / INDEX).write_bytes((folder / INDEX).read_bytes().replace(b"frame/k17", b"frame/j17"))
    for repaired in (False, True):
        with recovering.in_sole_charge(folder), Store(folder) as store:
            assert bool(store.facts.get("frame", "k17")) == repaired


def test_a_store_in_use_is_not_repaired(old, monkeypatch):
    monkeypatch.setattr("store.using.PATIENCE_S", 0)
    with Store(old.store), pytest.raises(LookbackError, match="in use"):
        (old.store / MARKER).unlink()
        repair(old.store)


def test_a_restored_store_equals_the_original_and_a_backup_mends_a_photo(old, tmp_path):
    backup, new = tmp_path / "backup", Lookback(tmp_path / "new")
    with Store(old.store) as store:
        back_up(store, backup, Feedback())
        entries, action = indexed(store), store.facts.index.last_action()
    assert new("restore", backup).stderr == ""
    with Store(new.store) as store:
        assert indexed(store) == entries and store.facts.index.last_action() == action
    assert files(new.store / "photos") == files(old.store / "photos")
    with pytest.raises(LookbackError, match="not empty"):
        restore(backup, new.store, Feedback())
    with Store(tmp_path / "other") as other, pytest.raises(BadFileError, match="this store lacks"):
        back_up(other, backup, Feedback())

    damage.flip(photo := min(new.store.glob("photos/*/*.jpg")), random.Random(1))
    assert [line.split(": ")[0] for line in repair(new.store).lost] == [str(photo)]
    new("merge", backup)
    assert files(new.store / "photos") == files(old.store / "photos")

    (backup / LOG).write_bytes(b"".join((backup / LOG).read_bytes().splitlines(keepends=True)[:-1]))
    restore(backup, tmp_path / "short", feedback := Feedback())
    assert feedback.failures == 1


def test_a_newer_format_is_refused_untouched(old, tmp_path):
    with Store(old.store) as store:
        back_up(store, tmp_path / "backup", Feedback())
    (old.store / MARKER).write_text('{"format": 2}')
    before = files(old.store)
    for words in (["check", "--repair"], ["run", "--simulate"]):
        assert "format 2" in old(*words, exits=1).stderr
    with pytest.raises(LookbackError, match="format 2"):
        restore(tmp_path / "backup", old.store, Feedback())
    assert files(old.store) == before


def test_a_damaged_model_is_never_loaded(tmp_path, network):
    graph = Path(shutil.copy(model.find(default_model_folder(), fetch=False), tmp_path))
    graph.write_bytes(graph.read_bytes()[:-1] + b"?")
    with pytest.raises(model.NoModelError):
        model.find(tmp_path, fetch=False)


def test_the_clock_can_jump_either_way_during_a_run(tmp_path, monkeypatch, network):
    rig = simulated_rig(World(), tour(), SystemClock(tmp_path), size=(160, 120))
    jumps_s = [0, 0, 1e8, 1e8, -1e8, -1e8]
    monkeypatch.setattr(
        rig.clock, "wall_time", lambda at_s: (1.8e9 + at_s + jumps_s[daemon.capture.stored], False)
    )
    with Store(tmp_path / "store") as store:
        daemon = Daemon(Analyst(Engine(store, "default", Feedback(), default_model_folder(), False)), rig)
        daemon.run(on_schedule(islice(every(0.01, rig.clock), len(jumps_s))))
        set_clock(store.facts, rig.clock, None, 1.9e9)
        shots = [fact.value for fact in sorted(store.facts.all("frame"), key=lambda fact: fact.id)]
        assert [round(shot["moment"]["utc_s"], -8) - 1.8e9 for shot in shots] == jumps_s
        times_s = [mended(store.facts, shot["moment"])["utc_s"] for shot in shots]
        assert times_s == sorted(times_s) and times_s == pytest.approx([1.9e9] * 6, abs=60)
