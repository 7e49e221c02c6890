"""Pruning, and going back to a revision, on one small store."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from drivers.simulated import SITES
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.selecting import Frames
from firmware.season.greenness import greenness
from firmware.season.regions import draw_region, remove_region
from firmware.season.stations import note_station
from firmware.stick.album import copy_photos
from firmware.teaching.questioning import Questioner
from firmware.teaching.teacher import Teacher
from firmware.teaching.undoing import undo
from firmware.upkeep import deleting, pruning
from firmware.upkeep.bundling import write_bundle
from firmware.upkeep.merging import merge
from firmware.upkeep.revisions import at_revision, revision_of, revisions
from store.errors import DamageError, LookbackError
from store.fact import Draft
from store.facts import Action
from store.records import CLASS, FRAME, LESSON, PLACE, fate_of
from store.register import Register
from store.store import Store
from tests.checking import find_damage

ALL = pruning.Rule(before=date(2027, 1, 1))


@contextmanager
def opened(folder):
    with Store(folder) as store:
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), False))
        yield store, analyst
        assert not analyst.engine.feedback.failures


@pytest.fixture(scope="module")
def six(taught_store, field, tmp_path_factory):
    """Frames "0" to "2" on 1 June, "3" and "4" on 2 June, and "5" with no time."""
    folder = tmp_path_factory.mktemp("six")
    shutil.copytree(taught_store, folder / "store")
    site = next(iter(SITES.values()))
    with opened(folder / "store") as (store, analyst):
        for i in range(6):
            field.photo(path := folder / f"{i}.jpg", replace(site, heading_deg=site.heading_deg + i + 1))
            taken = {"taken": f"2026-06-0{1 + i // 3}T1{i}:00:00"} if i < 5 else {}
            shot = {"photo": store.photos.put(path.read_bytes()), "source": path.name} | taken
            store.facts.commit([Draft(FRAME, str(i), shot)])
        analyst.catch_up()
    return folder


@pytest.fixture
def folder(six, lookback):
    return shutil.copytree(six / "store", lookback.store)


def table(analyst):
    return {each.fact.key: (each.shares, each.place, each.flags) for each in Frames(analyst)}


def with_photos(store):
    return "".join(it.key for it in store.facts.all(FRAME) if store.photos.path(it.value["photo"]).exists())


def dab(store, key, name="puddle"):
    Teacher(store).dab(store.facts.get(FRAME, key).value, name, 0.5, 0.8)


def act(store, kind, key, value):
    store.facts.commit([Draft(kind, key, value)], Action())


def test_the_command_asks_first_and_the_export_stays_the_same(folder, lookback):
    assert "say what to prune" in lookback("prune", exits=2).stderr
    assert "Would erase 3 photos" in lookback("prune", "--before", "2026-06-02", "--dry-run").stdout
    lookback("prune", "--per-day", 1, input="n\n", exits=1)
    with opened(folder) as (store, analyst):
        assert with_photos(store) == "012345"
        before = table(analyst)
    assert "Erased 3 photos" in lookback("prune", "--per-day", 1, "--yes").stdout
    shutil.rmtree(folder / "derived")
    assert lookback.status()["pending"] == 3
    assert len(lookback.export()) == 6
    with opened(folder) as (store, analyst):
        assert with_photos(store) == "145"
        assert table(analyst) == before
        assert not pruning.plan(analyst, pruning.Rule(per_day=1)).frames
        assert f"Now: {revision_of(store)}" in lookback("revisions").stdout


def test_what_teaching_needs_stays_and_kept_results_follow_merges(folder, tmp_path):
    with opened(folder) as (store, analyst):
        dab(store, "0")
        undo(store.facts)
        place = next(iter(Register(store.facts, PLACE).live()))
        Teacher(store).visit(store.facts.get(FRAME, "1"), place, "view", "", learn=False)
        pruning.prune(analyst, pruning.plan(analyst, ALL))
        assert with_photos(store) == "015"
        shares = table(analyst)["2"][0]
        most, next_most = sorted(set(shares) - {"unknown"}, key=shares.get, reverse=True)[:2]
        classes = Register(store.facts, CLASS)
        act(store, fate_of(CLASS), classes.find(next_most), {"into": classes.find(most)})
        act(store, CLASS, classes.find(most), "both")
        assert table(analyst)["2"][0]["both"] == pytest.approx(shares[most] + shares[next_most])
        assert not list(analyst.engine.results.pending())
        assert not list(find_damage(store))
        assert {key for key, _ in Questioner(analyst).photos(6)} <= set("015")
        assert copy_photos(analyst, tmp_path / "album", analyst.engine.feedback, lambda: None) == 3
        with pytest.raises(DamageError, match="pruned"):
            dab(store, "2")
        assert deleting.purge(store).photos == 0
        store.photos.path(store.facts.get(FRAME, "5").value["photo"]).unlink()
        assert len(list(find_damage(store))) == 1


def test_pruned_frames_travel_both_ways(folder, six, tmp_path):
    laptop = shutil.copytree(folder, tmp_path / "laptop")
    with opened(folder) as (store, analyst):
        before, feedback = table(analyst), analyst.engine.feedback
        write_bundle(store, tmp_path / "stick", feedback, frames=True)
        pruning.prune(analyst, pruning.plan(analyst, ALL))
        merge(store, laptop, feedback)
        assert with_photos(store) == "5"
        for name in ("stick", "late.lookback"):
            write_bundle(store, tmp_path / name, feedback, frames=True)
    for into, source, photos in (
        (laptop, folder, "012345"),
        (tmp_path / "a", tmp_path / "stick", "012345"),
        (tmp_path / "b", tmp_path / "late.lookback", "5"),
    ):
        with opened(into) as (store, analyst):
            merge(store, source, analyst.engine.feedback)
            assert with_photos(store) == photos
            assert not list(find_damage(store))
    with opened(tmp_path / "b") as (store, analyst):
        assert table(analyst) == before
        store.photos.put((six / "0.jpg").read_bytes())
        assert list(analyst.engine.results.pending()) == [store.facts.get(FRAME, "0").id]


def test_a_cut_prune_is_ended_and_new_teaching_stops_one(folder, monkeypatch):
    with opened(folder) as (store, analyst):
        planned = pruning.plan(analyst, ALL)
        dab(store, "0")
        with pytest.raises(LookbackError, match="taught meanwhile"):
            pruning.prune(analyst, planned)
        planned = pruning.plan(analyst, ALL)
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Path, "unlink", lambda *_, **__: 1 / 0)
            pruning.prune(analyst, planned)
        assert with_photos(store) == "012345"
        planned = pruning.plan(analyst, ALL)
        store.facts.commit([Draft(FRAME, "6", store.facts.get(FRAME, "4").value)])
        assert pruning.prune(analyst, planned) == 3
        assert with_photos(store) == "0456"


def test_keeping_space_free_takes_the_oldest_and_no_more(folder, monkeypatch):
    usage = shutil.disk_usage(folder)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with opened(folder) as (store, analyst):
        assert not pruning.plan(analyst, pruning.Rule(free_bytes=1000)).frames
        assert pruning.plan(analyst, pruning.Rule(free_bytes=10**9)).short_bytes
        pruning.prune(analyst, pruning.plan(analyst, pruning.Rule(free_bytes=1001)))
        assert with_photos(store) == "12345"


def test_a_revision_gives_its_tables_again(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "other")
    with opened(other) as (store, _):
        dab(store, "1", "mud")
    with opened(folder) as (store, analyst):
        dab(store, "1")
        name, then = revision_of(store), table(analyst)
        undo(store.facts)
        merge(store, other, Feedback())
        act(store, PLACE, next(iter(Register(store.facts, PLACE).live())), "renamed")
        act(store, CLASS, Register(store.facts, CLASS).find("sky"), "heaven")
        Teacher(store).visit(store.facts.get(FRAME, "2"), None, "view", "", learn=False)
    for part in ("index", "derived"):
        shutil.rmtree(folder / part)
    with opened(folder) as (store, analyst):
        now, log = table(analyst), store.facts.log.path.read_bytes()
        assert now != then
        with at_revision(analyst, name.upper()) as old:
            assert table(old) == then
            assert revision_of(old.engine.store) == name != revision_of(store)
        assert not list(analyst.engine.results.pending())
        assert (table(analyst), store.facts.log.path.read_bytes()) == (now, log)
        listed = [each.name for each in revisions(store)]
        assert name in listed
        assert listed[-1] == revision_of(store)
    with opened(other) as (store, _):
        merge(store, folder, Feedback())
        assert revision_of(store) == listed[-1]


def test_an_unknown_or_purged_revision_is_refused(folder):
    with opened(folder) as (store, analyst):
        dab(store, "0")
        name, lessons = revision_of(store), store.facts.count(LESSON)
        deleting.delete_all(store, [store.facts.get(FRAME, "0")], with_teaching=True)
        deleting.purge(store)
        assert store.facts.count(LESSON) == lessons - 1
        for asked, why in (
            (name, "1 photo since purged"),
            ("0123456789", "no revision"),
            ("", "no revision"),
        ):
            with pytest.raises(LookbackError, match=why), at_revision(analyst, asked):
                pass


def test_a_fixed_cameras_greenness_outlasts_its_photos_and_its_regions(folder, six):
    def greens(analyst):
        return {(it.frame.key, it.region): (it.rgb, it.flags) for it in greenness(analyst, "mast")}

    with opened(folder) as (store, analyst):
        note_station(store, {"name": "mast"})
        for i in range(6):  # bytes past a JPEG's end make it another photo of the same view
            photo, taken = (
                store.photos.put((six / "0.jpg").read_bytes() + bytes(i + 1)),
                f"2026-05-01T1{i}:00",
            )
            shot = {"photo": photo, "source": "", "taken": taken, "station": "mast"}
            store.facts.commit([Draft(FRAME, f"m{i}", shot)])
        draw_region(store, "mast", "left", np.tile(np.arange(64) < 32, (48, 1)))
        name, before = revision_of(store), greens(analyst)
        assert len({region for _, region in before}) > 1
        assert pruning.prune(analyst, pruning.plan(analyst, pruning.Rule(date(2026, 5, 2)))) >= 3
    with opened(folder.with_name("laptop")) as (store, analyst):
        merge(store, folder, analyst.engine.feedback)
        assert greens(analyst) == before
        remove_region(store, "mast", "left")
        assert greens(analyst) != before
        with at_revision(analyst, name) as old:
            assert greens(old) == before
        for i in range(6):  # with its photo back, a pruned frame is measured like any other
            store.photos.put((six / "0.jpg").read_bytes() + bytes(i + 1))
        draw_region(store, "mast", "right", np.tile(np.arange(64) >= 32, (48, 1)))
        assert len({key for key, region in greens(analyst) if region == "right"}) == 6


def test_the_command_exports_again_at_a_revision(folder, lookback):
    with opened(folder) as (store, _):
        name = revision_of(store)
    then = lookback.export()
    lookback("dab", "0", "puddle", 0.5, 0.8)
    assert lookback.export() != then
    assert lookback.export("--revision", name) == then
