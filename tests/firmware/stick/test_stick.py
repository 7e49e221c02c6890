"""Getting the work home. A folder stands for the stick."""

import errno
import os
import random
import shutil
import time
from dataclasses import replace
from functools import partial

import pytest

from drivers.clock import SystemClock
from drivers.simulated import SITES, simulated_rig, tour
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon.running import Daemon
from firmware.exporting.pictures import stem_of
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.timekeeping import note_time
from firmware.inbox.service import SyncedFolders
from firmware.settings import Settings, Sync
from firmware.stick import StickError, copy_home, is_paired, pair, service, sticks, unpair
from firmware.stick.copying import copy_out
from firmware.teaching import undoing
from firmware.teaching.importing import import_paths
from firmware.upkeep import deleting
from firmware.upkeep.merging import merge
from store.fact import Draft
from store.records import FRAME, TRACKED
from store.source import Source
from store.store import Store


@pytest.fixture(scope="module")
def photos(field, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for i, site in enumerate(list(SITES.values())[:2]):
        field.photo(folder / f"{i}.jpg", site)
    return folder


@pytest.fixture
def stick(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKBACK_STICKS", str(tmp_path / "media"))
    (tmp_path / "media/sda1").mkdir(parents=True)
    return tmp_path / "media/sda1"


@pytest.fixture
def analyst(tmp_path, photos, network):
    with Store(tmp_path / "own") as store:
        import_paths(store, [photos], Feedback())
        yield Analyst(Engine(store, "default", Feedback(), default_model_folder(), False))


def copy(analyst, stick):
    return copy_home(analyst, stick, analyst.engine.feedback)


def album(folder):
    return sorted(path.read_bytes() for path in folder.glob("lookback-*/photos/*/*.jpg"))


def originals(photos):
    return sorted(path.read_bytes() for path in photos.glob("*.jpg"))


def test_the_round_trip_by_command(lookback, stick, photos, tmp_path):
    lookback("import", photos)
    assert "no paired stick" in lookback("stick", "copy", exits=1).stderr
    lookback("stick", "pair", stick)
    (stick / "inbox/places.csv").write_text("name;lat;lon\nGate;1,5;2")
    said = lookback("stick", "copy").stdout
    assert "Copied 2 new photos. 1 inbox file taken. Safe to remove" in said
    assert album(stick) == originals(photos)
    (own,) = stick.glob("lookback-*")
    assert len((own / "frames.csv").read_text().splitlines()) == 3
    assert "Copied 0 new photos" in lookback("stick", "copy").stdout
    with Store(tmp_path / "home") as home:
        taken = merge(home, own / "bundle", Feedback())
        assert (taken[FRAME], taken["place-site"]) == (2, 1)
        assert not is_paired(home, stick)
    lookback("stick", "unpair", stick)
    assert "is not paired" in lookback("stick", "copy", stick, exits=1).stderr


def test_a_strangers_stick_gets_nothing_and_gives_nothing(analyst, stick, tmp_path):
    store = analyst.engine.store
    with Store(tmp_path / "stranger") as stranger:
        pair(stranger, stick)
        (stick / "inbox/classes.txt").write_text("weed")
        before = sorted(stick.rglob("*")), store.facts.log.size()
        with pytest.raises(StickError, match="not paired"):
            copy(analyst, stick)
        assert (sorted(stick.rglob("*")), store.facts.log.size()) == before
        pair(store, stick)
        assert is_paired(stranger, stick)
        assert unpair(store, None) == 1
        assert (is_paired(store, stick), is_paired(stranger, stick)) == (False, True)


@pytest.mark.parametrize("name", ["", "photos", "bundle/photos"])
def test_no_link_is_followed(analyst, stick, tmp_path, name):
    pair(analyst.engine.store, stick)
    link = copy(analyst, stick).folder / name
    shutil.rmtree(link)
    (tmp_path / "outside").mkdir()
    link.symlink_to(tmp_path / "outside")
    with pytest.raises(StickError, match="link"):
        copy(analyst, stick)
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.parametrize(("number", "cause"), [(errno.ENOSPC, "is full"), (errno.EROFS, "is read-only")])
def test_a_failure_at_any_write_is_named_and_the_next_copy_mends_it(
    analyst, stick, photos, monkeypatch, number, cause
):
    pair(analyst.engine.store, stick)
    own, real, left = copy(analyst, stick).folder, os.replace, [0]

    def failing(source, target):
        left[0] -= 1
        if left[0] < 0:
            raise OSError(number, os.strerror(number))
        real(source, target)

    for writes in range(9):  # two photos, the receipts, four files of the bundle, two tables
        shutil.rmtree(own)
        left[0] = writes
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            with pytest.raises(StickError, match=cause):
                copy(analyst, stick)
        assert copy(analyst, stick).problems == []
        assert album(stick) == originals(photos)


def test_nothing_is_written_where_a_pulled_stick_was(analyst, stick, tmp_path):
    pair(analyst.engine.store, stick)
    analyst.engine.feedback.on_progress = lambda: stick.exists() and stick.rename(tmp_path / "pocket")
    with pytest.raises(StickError, match="pulled out"):
        copy(analyst, stick)
    assert sticks() == []


def test_a_short_photo_is_copied_again(analyst, stick, photos):
    pair(analyst.engine.store, stick)
    next(copy(analyst, stick).folder.glob("photos/*/*.jpg")).write_bytes(b"\xff")
    assert copy(analyst, stick).photos == 1
    assert album(stick) == originals(photos)


def test_a_photo_is_named_by_the_time_that_a_track_gave_it(analyst, stick):
    facts = analyst.engine.store.facts
    pair(analyst.engine.store, stick)
    folder, frame = copy(analyst, stick).folder / "photos", next(iter(facts.all(FRAME)))
    facts.commit([Draft(TRACKED, frame.key, {"time": "2026-06-21T16:00:50+02:00", "position": [1, 2]})])
    assert copy(analyst, stick).photos == 0
    assert list(folder.glob(f"*/*{frame.key[:12]}.jpg")) == [
        folder / f"2026-06-21/2026-06-21_160050_{frame.key[:12]}.jpg"
    ]


def test_a_second_copy_reads_only_new_frames_until_the_clock_is_mended(analyst, stick, photos, monkeypatch):
    store, named = analyst.engine.store, []
    pair(store, stick)
    monkeypatch.setattr("firmware.stick.album.stem_of", lambda it: named.append(it.fact.key) or stem_of(it))
    shot = next(iter(store.facts.all(FRAME))).value
    moment = {"boot": "b", "monotonic_s": 5.0, "utc_s": 5.0, "trusted": False}
    for key in ("a" * 24, "b" * 24):
        named.clear()
        store.facts.commit([Draft(FRAME, key, shot | {"moment": moment})])
        own = copy(analyst, stick).folder
    assert named == ["b" * 24]
    assert len(list(own.glob("photos/*-clock-not-set/*.jpg"))) == 2
    note_time(store.facts, moment | {"utc_s": 1_782_036_000.0}, "person")
    assert copy(analyst, stick).photos == 0
    assert len(list(own.glob("photos/2026-06-21/*.jpg"))) == 2


@pytest.mark.parametrize("seed", range(3))
def test_copies_bit_by_bit_hold_all_that_one_whole_copy_does(analyst, stick, tmp_path, seed):
    store, rng = analyst.engine.store, random.Random(seed)
    feedback, facts = analyst.engine.feedback, store.facts
    for step in range(14):
        act = rng.choice(["add", "add", "delete", "undo", "harm"])
        if act == "add":
            facts.commit(
                [Draft(FRAME, f"{step:02}" * 12, {"photo": store.photos.put(b"%d" % step), "source": ""})]
            )
        elif act == "delete" and (frame := next(facts.index.newest(FRAME), None)):
            deleting.delete(store, frame)
        elif act == "undo" and facts.index.last_action():
            undoing.undo(facts)
        elif files := sorted(path for path in stick.glob("*/*/**/*") if path.suffix in (".jpg", ".log")):
            rng.choice(files).unlink()
        if rng.random() < 0.7 or step == 13:
            own = copy_out(analyst, stick, feedback, tables=False).folder
    (tmp_path / "whole").mkdir()
    whole = copy_out(analyst, tmp_path / "whole", feedback, tables=False).folder

    def held(folder):
        ids = {fact.id for fact in Source(folder / "bundle").facts(pytest.fail)}
        return ids | {path.relative_to(folder) for path in folder.rglob("*.jpg")}

    assert held(own) >= held(whole)


def test_the_daemon_copies_once_a_plug_in_and_to_the_outbox(
    analyst, stick, photos, field, tmp_path, monkeypatch
):
    pair(analyst.engine.store, stick)
    synced, looks, copies = SyncedFolders(tmp_path / "inbox", tmp_path / "outbox"), [], []
    synced.inbox.mkdir()
    monkeypatch.setattr(service, "LOOK_S", 0.01)
    monkeypatch.setattr(service, "sticks", lambda: looks.append(1) or sticks())
    monkeypatch.setattr(service, "copy_home", lambda *given: copies.append(1) or copy_home(*given))

    def after_some_looks(daemon):
        wanted = len(looks) + 4
        while len(looks) < wanted and not daemon.stop.is_set():
            time.sleep(0.01)
        return len(copies)

    def mode(daemon):
        assert after_some_looks(daemon) == after_some_looks(daemon) == 1
        stick.rename(tmp_path / "pocket")
        after_some_looks(daemon)
        (tmp_path / "pocket").rename(stick)
        assert after_some_looks(daemon) == 2
        assert not {"stick", "copy"} & daemon.device.faults.now().keys()

    rig = simulated_rig(field.world, tour(), SystemClock())
    daemon = Daemon(analyst, rig, replace(Settings(), sync=Sync(copy_results=True)))
    daemon.run(mode, stick=partial(service.copy_by_itself, synced=synced))
    assert album(stick) == album(synced.outbox) == originals(photos)
