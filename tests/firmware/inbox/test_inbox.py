"""Synced folders, through the real daemon."""

import csv
import json
import random
import shutil
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES, SITES
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.inbox import take_once, taking
from firmware.teaching.teacher import named_annotation
from firmware.upkeep.bundling import write_bundle
from store.records import CLASS, FRAME, LESSON, PLACE, VIEW
from store.register import Register
from store.store import Store
from tests.waiting import until

BARN, SECOND, THIRD = list(SITES.values())[:3]


def receipts(outbox):
    path = outbox / "receipts.csv"
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else []
    return {row["file"]: (row["status"], row["note"]) for row in rows}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def labelme(photo):
    shape = {"label": "reed", "points": [[5, 5], [90, 90]], "shape_type": "rectangle"}
    return json.dumps({"flags": {}, "shapes": [shape], "imagePath": photo})


def lessons(store):
    classes = Register(store.facts, CLASS)
    return {fact.key: named_annotation(fact.value, classes).digest for fact in store.facts.all(LESSON)}


def taker(store, folder):
    analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), False))
    return lambda: {receipt.file: receipt for receipt in take_once(analyst, folder)}


@pytest.fixture
def box(tmp_path, network):
    (tmp_path / "in").mkdir()
    with Store(tmp_path / "store") as store:
        yield SimpleNamespace(store=store, folder=tmp_path / "in", take=taker(store, tmp_path / "in"))


def test_a_live_daemon_follows_its_inbox(lookback, teaching, tmp_path):
    inbox, outbox, settings = tmp_path / "in", tmp_path / "in/answers", tmp_path / "settings.toml"
    settings.write_text('[sync]\ninbox = "in"\noutbox = "in/answers"\n[capture]\nmode = "handheld"\n')
    photo = (teaching / "lessons/0.jpg").read_bytes()
    daemon = lookback.start("--settings", settings, "--board", "fake", "run")
    try:
        inbox.mkdir()
        for name in ("0.labels.png", "classes.txt"):
            shutil.copy(teaching / "lessons" / name, inbox)
        for name in ("._1.jpg", ".syncthing.1.jpg.tmp", "1.sync-conflict-20260101-101010-ABCDEFG.jpg"):
            shutil.copy(teaching / "lessons/1.jpg", inbox / name)
        (inbox / "0.jpg").write_bytes(photo[:5000])
        (inbox / "=1+1.doc").write_text("x")
        until(lambda: "half-written" in receipts(outbox).get("0.jpg", ("", ""))[1])
        (inbox / "0.jpg").write_bytes(photo)
        until(lambda: receipts(outbox).get("0.jpg") == ("taken", "lesson"))
        assert set(receipts(outbox)) == {"0.jpg", "0.labels.png", "classes.txt", "'=1+1.doc"}

        inbox.rename(tmp_path / "away")
        shutil.copytree(tmp_path / "away", tmp_path / "back", ignore=shutil.ignore_patterns("answers", "0.*"))
        shutil.copytree(tmp_path / "back", inbox, dirs_exist_ok=True)
        shutil.copytree(teaching / "places", inbox / "places")
        until(lambda: [note for _, note in receipts(outbox).values()].count("view") == 4)
    finally:
        daemon.terminate()
        errors = daemon.communicate(timeout=60)[1]
    assert daemon.returncode == 0, errors
    status = lookback.status()
    assert (status["lessons"], status["places"]) == (1, 2)


def test_a_guess_goes_out_and_only_its_correction_teaches(lookback, teaching, recording, tmp_path):
    inbox, outbox = tmp_path / "inbox", tmp_path / "outbox"
    shutil.copytree(teaching / "lessons", inbox)
    (inbox / "bad.jpg").write_text("no photo")
    before = contents(inbox)
    lookback("run", "--replay", recording, "--inbox", inbox)
    status = json.loads((outbox / "status.json").read_text())
    assert contents(inbox) == before
    assert (status["frames"], status["lessons"], status["files_refused"]) == (5, len(SITES), 1)
    assert lookback.status()["pending"] == 0

    corrected, untouched, edited_in_place, *_ = sorted((outbox / "to-annotate").glob("????????????.json"))
    for guess in (corrected, untouched):
        for path in guess.parent.glob(f"{guess.stem}.*"):
            shutil.copy(path, inbox)
    document = json.loads(corrected.read_text())
    document["shapes"][0]["label"] = "reed"
    (inbox / corrected.name).write_text(json.dumps(document))
    edited_in_place.write_text(labelme(edited_in_place.stem + ".jpg"))
    lookback("run", "--replay", recording, "--inbox", inbox)
    assert lookback.status()["lessons"] == len(SITES) + 1
    assert receipts(outbox)[corrected.name] == ("taken", "lesson")
    assert not corrected.exists()
    assert edited_in_place.read_text() == labelme(edited_in_place.stem + ".jpg")


def test_no_link_or_reference_leads_out(box, teaching, tmp_path):
    outside = shutil.copytree(teaching / "lessons", tmp_path / "outside")
    (box.folder / "door").symlink_to(outside)
    (box.folder / "link.jpg").symlink_to(outside / "0.jpg")
    (box.folder / "link.json").write_text(labelme("link.jpg"))
    (box.folder / "up.json").write_text(labelme("../outside/0.jpg"))
    (box.folder / "through.json").write_text(labelme("door/0.jpg"))
    (box.folder / "classes.txt").symlink_to(outside / "classes.txt")
    for name in ("1.jpg", "1.labels.png"):
        shutil.copy(outside / name, box.folder)
    (box.folder / "SegmentationClass").mkdir()
    (box.folder / "labelmap.txt").write_text("background:0,0,0::\n" + "".join(f"{it}:::\n" for it in CLASSES))
    shutil.copy(outside / "2.jpg", tmp_path)
    shutil.copy(outside / "2.labels.png", box.folder / "SegmentationClass/2.png")
    assert {name for name, receipt in box.take().items() if receipt.taken} <= {"labelmap.txt"}
    assert box.store.facts.count(LESSON) == box.store.facts.count(FRAME) == 0


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_arrival_teaches_the_same(box, teaching, tmp_path, seed):
    files = sorted(path for path in teaching.rglob("*") if path.is_file())
    random.Random(seed).shuffle(files)
    for path in files:
        target = box.folder / path.relative_to(teaching)
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix != ".txt":
            target.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
            box.take()
        shutil.copy(path, target)
        box.take()
    assert all(receipt.taken for receipt in box.take().values())
    with Store(tmp_path / "at-once") as store:
        taker(store, teaching)()
        assert lessons(box.store) == lessons(store) != {}
        assert box.store.facts.count(VIEW) == store.facts.count(VIEW) == 2


def test_edits_replace_and_never_add(box, field):
    field.lesson(box.folder / "a.jpg", BARN)
    box.take()
    first = lessons(box.store)
    (box.folder / "classes.txt").write_text("\n".join(f"{name} 2" for name in CLASSES))
    box.take()
    renamed = lessons(box.store)
    assert renamed.keys() == first.keys()
    assert renamed != first

    Image.open(box.folder / "a.jpg").save(box.folder / "a.jpg", quality=50)
    assert box.take()["a.jpg"].note == taking.PHOTO_CHANGED
    (box.folder / "a.pose.json").write_text('{"hfov_deg": 50}')
    (box.folder / "classes.txt").write_text("\n".join(CLASSES))
    box.take()
    assert lessons(box.store) == renamed

    field.lesson(box.folder / "a.jpg", SECOND)
    assert box.take()["a.jpg"].note == "lesson"
    assert len(lessons(box.store)) == 2


def test_an_old_file_that_returns_does_not_undo_its_correction(box, field, tmp_path, monkeypatch):
    field.lesson(box.folder / "old/a.jpg", THIRD)
    box.take()
    shutil.copy(box.folder / "old/a.jpg", box.folder)
    (box.folder / "a.json").write_text(labelme("a.jpg"))
    box.take()
    corrected = lessons(box.store)
    (box.folder / "old").rename(tmp_path / "old")
    box.take()
    shutil.copytree(tmp_path / "old", box.folder / "old")
    box.take()
    assert lessons(box.store) == corrected

    monkeypatch.setattr(taking, "content_digest", lambda path: pytest.fail(f"{path} was read again"))
    assert len(box.take()) == 6


def test_bundles_tables_and_zips_have_receipts(box, teaching, tmp_path):
    with Store(tmp_path / "theirs") as theirs:
        taker(theirs, teaching / "lessons")()
        write_bundle(theirs, box.folder / "team.lookback", Feedback(), frames=False)
    (box.folder / "half.lookback").write_bytes((box.folder / "team.lookback").read_bytes()[:2000])
    (box.folder / "places.csv").write_text("Name;Latitude;Longitude\nFord;51,5;-1,25\n")
    shutil.make_archive(box.folder / "pairs", "zip", teaching, "places")
    taken = {name: receipt.taken for name, receipt in box.take().items()}
    assert taken == {"team.lookback": True, "half.lookback": False, "places.csv": True, "pairs.zip": True}
    assert [box.store.facts.count(kind) for kind in (LESSON, VIEW)] == [len(SITES), 2]
    assert Register(box.store.facts, PLACE).find("Ford")


def test_a_receipt_warns_of_a_look_alike_and_of_a_pair_without_depth(box, field):
    field.photo(box.folder / "places/Barn/view.jpg", BARN)
    assert box.take()["places/Barn/view.jpg"].note == "view"
    field.photo(box.folder / "places/Shed/view.a.jpg", replace(BARN, heading_deg=11))
    field.photo(box.folder / "places/Shed/view.b.jpg", replace(BARN, heading_deg=13))
    receipt = box.take()["places/Shed/view.a.jpg"]
    assert receipt.taken
    assert "no depth" in receipt.note and 'looks like "Barn"' in receipt.note


@pytest.mark.parametrize(
    ("late", "waits"),
    [
        ("lessons/0.jpg", "lessons/0.labels.png"),
        ("lessons/classes.txt", "lessons/0.labels.png"),
        ("places/Old barn/view.b.jpg", "places/Old barn/view.a.jpg"),
    ],
)
def test_a_file_refused_for_want_of_another_is_taken_when_that_comes(box, teaching, late, waits):
    """The inbox knows these refusals by their words, so a change of wording must fail here."""
    folder = waits.rpartition("/")[0]
    shutil.copytree(teaching / folder, box.folder / folder)
    (box.folder / late).unlink()
    assert not box.take()[waits].taken
    shutil.copy(teaching / late, box.folder / late)
    assert box.take()[waits].taken


@pytest.mark.parametrize(("was_taught", "soon_s", "stalls"), [(True, 0, False), (False, 900, True)])
def test_a_mask_ahead_of_its_photo_leaves_no_lesson_on_the_old_photo_of_that_name(
    box, teaching, monkeypatch, was_taught, soon_s, stalls
):
    monkeypatch.setattr(taking, "SOON_S", soon_s)

    def arrive(*names):
        for name in names:
            shutil.copy(teaching / "lessons" / name, box.folder / f"a{name[1:]}")
        return box.take()

    shutil.copy(teaching / "lessons/classes.txt", box.folder)
    arrive("0.jpg", *["0.labels.png"] * was_taught)
    before = lessons(box.store)
    arrive("1.labels.png")
    ((old, mask),) = lessons(box.store).items()
    if stalls:
        (box.folder / "a.jpg").write_bytes((teaching / "lessons/1.jpg").read_bytes()[:5000])
        box.take()
    assert arrive("1.jpg")["a.jpg"].note == "lesson"
    (new,) = lessons(box.store).keys() - {old}
    assert lessons(box.store) == before | {new: mask}


@pytest.mark.parametrize(("is_retouched", "margin_px"), [(True, 1), (False, 1), (False, 41)])
def test_a_correction_stays_with_its_photo_when_another_takes_the_name(
    box, field, monkeypatch, is_retouched, margin_px
):
    """Shapes that keep a margin from every edge tell nothing, so there the photo comes long after."""
    monkeypatch.setattr(taking, "SOON_S", 900 * (margin_px == 1))
    field.lesson(box.folder / "a.jpg", BARN)
    box.take()
    with Image.open(box.folder / "a.labels.png") as mask:
        edges = cv2.morphologyEx(np.array(mask), cv2.MORPH_GRADIENT, np.ones((margin_px,) * 2, np.uint8))
        mask.paste(255, mask=Image.fromarray(edges > 0))
        mask.paste(255, (0, 0, 60, 60))
        mask.save(box.folder / "a.labels.png")
    box.take()
    corrected = lessons(box.store)
    if is_retouched:
        Image.open(box.folder / "a.jpg").point(lambda level: level * 0.9).save(box.folder / "a.jpg")
    else:
        field.photo(box.folder / "a.jpg", SECOND, pose=False)
    assert box.take()["a.jpg"].note == taking.PHOTO_CHANGED
    assert lessons(box.store) == corrected
