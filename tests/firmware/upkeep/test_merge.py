"""Merging, bundles, deletion and purge."""

import io
import random
import shutil
import zipfile
from contextlib import ExitStack

import pytest
from PIL import Image

from firmware.analysis.results import Results
from firmware.daemon.backlog import Backlog
from firmware.feedback import Feedback
from firmware.teaching import naming, undoing
from firmware.teaching.teacher import Teacher, named_annotation
from firmware.upkeep import deleting
from firmware.upkeep.bundling import write_bundle
from firmware.upkeep.merging import merge
from store.errors import BadFileError, LookbackError
from store.fact import Draft, Fact
from store.records import CLASS, FRAME, LESSON, PLACE, VIEW, VISIT
from store.register import Register
from store.store import Store
from tests.checking import find_damage


@pytest.fixture
def new(tmp_path):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(Store(tmp_path / name))


def shot(store, number):
    out = io.BytesIO()
    Image.new("RGB", (64, 48), (number * 20, 9, 9)).save(out, "JPEG")
    return {"photo": store.photos.put(out.getvalue()), "source": f"{number}.jpg"}


def frame(store, number):
    taken = shot(store, number)
    return store.facts.commit([Draft(FRAME, taken["photo"], taken)])[0]


def take(store, *sources):
    feedback = Feedback()
    for source in sources:
        merge(store, getattr(source, "folder", source), feedback)
    return feedback.failures


def names(store):
    return list(Register(store.facts, CLASS).live().values())


def state(store):
    standing = [list(store.facts.all(kind)) for kind in (FRAME, LESSON, VIEW, VISIT)]
    return standing, [Register(store.facts, kind).live() for kind in (CLASS, PLACE)]


def act(store, rng):
    number, (name, other) = rng.randrange(4), rng.sample(["grass", "sky", "rock"], 2)
    kind, some = rng.choice([CLASS, PLACE]), rng.choice([*store.facts.all(FRAME)] or [frame(store, 5)])
    acts = [
        lambda: frame(store, number),
        lambda: Teacher(store).dab(shot(store, number), name, rng.random(), rng.random()),
        lambda: Teacher(store).dab(shot(store, 0), name, rng.random(), rng.random()),
        lambda: Teacher(store).view(name, "view", [shot(store, number)]),
        lambda: Teacher(store).visit(some, Register(store.facts, PLACE).enrol(name)),
        lambda: naming.rename(store.facts, kind, name, other),
        lambda: naming.merge(store.facts, kind, name, other),
        lambda: deleting.delete_all(store, [some], rng.random() < 0.3),
        lambda: deleting.purge(store),
        lambda: undoing.undo(store.facts),
        lambda: undoing.redo(store.facts),
    ]
    try:
        rng.choice(acts)()
    except LookbackError:
        return


@pytest.mark.parametrize("seed", range(8))
def test_any_order_and_any_route_give_one_result(new, tmp_path, seed):
    rng, devices = random.Random(seed), [new(name) for name in "abc"]
    for _ in range(70):
        act(rng.choice(devices), rng)
        if rng.random() < 0.05:
            assert take(*rng.sample(devices, 2)) == 0
    for device in devices:
        write_bundle(device, tmp_path / "stick", Feedback(), frames=True)
    first, second, third = new("first"), new("second"), new("third")
    assert (
        take(first, *devices) + take(second, *devices[::-1], *devices) + take(third, tmp_path / "stick") == 0
    )
    assert take(devices[1], devices[2], devices[0]) == 0
    for store in (first, second, third, devices[1]):
        assert state(store) == state(first)
        assert list(find_damage(store)) == []
        assert len(set(names(store))) == len(names(store))


def test_dabs_of_two_devices_are_joined_and_each_undoes_its_own(new):
    a, b = new("a"), new("b")
    Teacher(a).dab(shot(a, 1), "grass", 0.2, 0.8)
    Teacher(b).dab(shot(b, 1), "sky", 0.5, 0.1)
    Teacher(b).dab(shot(b, 1), "rock", 0.9, 0.5)
    take(a, b)

    def shown():
        return named_annotation(next(a.facts.all(LESSON)).value, Register(a.facts, CLASS)).classes

    assert shown() == ("grass", "rock", "sky")
    undoing.undo(a.facts)
    assert shown() == ("rock", "sky")
    with pytest.raises(LookbackError, match="nothing to undo"):
        undoing.undo(a.facts)


def test_names_that_collide_are_one_and_stay_one(new):
    a, b = new("a"), new("b")
    Teacher(a).dab(shot(a, 1), "grass", 0.5, 0.5)
    naming.rename(a.facts, CLASS, "grass", "meadow")
    for number, name in enumerate(["meadow", "meadow", "meadow", "grass"], 2):
        Teacher(b).dab(shot(b, number), name, 0.5, 0.5)
    take(a, b)
    assert names(a) == ["meadow"]
    naming.rename(a.facts, CLASS, "meadow", "lawn")
    assert names(a) == ["lawn"]
    undoing.undo(a.facts)
    naming.remove(a.facts, CLASS, "meadow")
    assert names(a) == []


def test_a_purged_frame_returns_by_no_route(new, tmp_path):
    a, b = new("a"), new("b")
    doomed, taught = frame(a, 1), frame(a, 2)
    Teacher(a).dab(taught.value, "sky", 0.5, 0.5)
    write_bundle(a, tmp_path / "stick", Feedback(), frames=True)
    assert deleting.consequences(a, taught) == ["Its lesson stays, and keeps the photo."]
    deleting.delete_all(a, [doomed, taught])
    purged = deleting.purge(a)
    assert (purged.photos, purged.kept) == (1, 1)
    for _ in range(20):  # so that the other device has the last word
        again = frame(b, 1)
    Teacher(b).visit(again, Register(b.facts, PLACE).enrol("barn"))
    assert take(a, b, tmp_path / "stick") == 0
    with pytest.raises(LookbackError, match="cannot bring back"):
        undoing.undo(a.facts)
    assert [a.facts.count(kind) for kind in (FRAME, VISIT, VIEW, LESSON)] == [1, 0, 0, 1]
    assert list(a.facts.all(FRAME)) == [taught]  # its photo was kept, so undo could bring it back
    assert list(find_damage(a)) == []
    write_bundle(a, tmp_path / "stick", Feedback(), frames=True)
    for folder in (a.folder, tmp_path / "stick"):
        assert [path.stem for path in folder.rglob("*.jpg")] == [taught.key]


def test_a_daemon_is_offered_merged_frames_but_not_deleted_ones(new):
    a, b = new("a"), new("b")
    backlog = Backlog(Results(a, "default"))
    deleting.delete(b, frame(b, 1))
    kept = frame(b, 2)
    take(a, b)
    assert [backlog.next(), backlog.next()] == [kept.id, None]


def test_damage_is_named_and_the_rest_is_taken(new, caplog):
    a, b = new("a"), new("b")
    good, hurt = frame(b, 1), frame(b, 2)
    b.photos.path(hurt.key).write_bytes(b"no")
    bad = [
        (FRAME, "k", {"photo": "../../x", "source": ""}),
        (FRAME, "k", good.value | {"position": [1]}),
        (CLASS, "0" * 24, 7),
        (LESSON, "../x", None),
        (LESSON, good.key, {"shot": good.value, "classes": [], "mask": "AAAA", "taught_as": ""}),
    ]
    with b.facts.log.path.open("ab") as log:
        log.write(b"rubbish\n")
        log.writelines(
            Fact(Fact.make_id(9 + i, "0" * 16), *each).encode() + b"\n" for i, each in enumerate(bad)
        )
    assert take(a, b) == len(bad) + 2
    assert hurt.key in caplog.text
    assert list(a.facts.all(FRAME)) == [good]
    assert list(find_damage(a)) == []
    (b.folder / "lookback-store.json").write_text('{"format": 2}')
    with pytest.raises(BadFileError, match="Upgrade"):
        take(a, b)


def test_the_commands_carry_a_day_home(taught, recording, tmp_path):
    taught("run", "--replay", recording)
    home, team = (type(taught)(tmp_path / name) for name in ("home", "team"))
    rows = taught.export()
    taught("delete", rows[0]["frame_id"])
    assert "deletion of 1 frame" in taught("undo").stdout
    taught("bundle", tmp_path / "stick")
    assert "0 photos and 0 facts" in taught("bundle", tmp_path / "stick").stdout
    assert "neither" in home("merge", recording, tmp_path / "stick", exits=1).stderr
    assert home.export() == rows
    taught("delete", rows[0]["frame_id"])
    assert "Erased 1 photo" in taught("purge").stdout
    shutil.rmtree(taught.store / "index")
    taught("run", "--replay", recording)
    assert not (taught.store / rows[0]["photo"]).exists()
    taught("check")
    before = {path: path.stat().st_mtime_ns for path in taught.store.rglob("*")}
    home("merge", taught.store)
    assert before == {path: path.stat().st_mtime_ns for path in taught.store.rglob("*")}
    assert home.status()["frames"] == len(rows) - 1
    taught("bundle", tmp_path / "team.lookback")
    team("merge", tmp_path / "team.lookback")
    assert team.status() == taught.status() | {"frames": 0, "pending": 0}
    with zipfile.ZipFile(tmp_path / "team.lookback") as archive:
        assert not {row["photo"] for row in rows} & set(archive.namelist())
