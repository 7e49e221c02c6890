"""Clocks that were wrong, folders that are current, and sticks that are pulled."""

import csv
import os
import re
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from firmware.cli import main
from firmware.frames.timekeeping import note_time
from firmware.teaching.teacher import Teacher
from store.formats.photo import read_photo
from store.mapped import few_pages_mapped
from store.photos import Photos
from store.records import FRAME, PLACE
from store.register import Register
from store.store import Store
from tests import estate
from tests.waiting import until


def moment(t_s, utc_s, trusted):
    return {"boot": "b", "monotonic_s": t_s, "utc_s": utc_s + t_s, "trusted": trusted}


@pytest.fixture
def export(lookback):
    """Of a short walk by a clock that was never set. It runs in this process, so that a test can watch it."""
    with Store(lookback.store) as store:
        for t_s in range(3):
            image = np.random.default_rng(t_s).integers(0, 256, (48, 64, 3), np.uint8)
            estate.add(store, image, moment=moment(t_s, 1e9, False), position=[50 + t_s / 5000, 8.0])

    def run(out, *words, exits=0):
        done = CliRunner().invoke(main, ["--store", str(lookback.store), "export", str(out), *words])
        assert done.exit_code == exits, (done.output, done.exception)
        return done.output

    return run


def test_a_doubtful_time_is_marked_or_left_out_until_it_is_mended(export, lookback, tmp_path):
    with Store(lookback.store) as store:
        frame, teacher = next(store.facts.all(FRAME)), Teacher(store)
        teacher.view("Gate", "north", [frame.value])
        teacher.visit(frame, Register(store.facts, PLACE).find("Gate"), "north", learn=False)

    def written():
        export(out := tmp_path / "out", "--photos", "--compare", "--canopeo")
        tables = [list(csv.DictReader(path.read_text().splitlines())) for path in out.glob("*.csv")]
        timed = [row for table in tables for row in table if "time" in row or "start" in row]
        assert len(tables) == 8 and all(tables)
        return (
            {(row.get("time", row.get("start"))[:4], row["time_trusted"]) for row in timed},
            {
                each.findtext("{*}time", "")[:4]
                for each in ElementTree.parse(out / "routes.gpx").iterfind(".//*[@lat]")
            },
            {(path.parent.name, str(read_photo(path).taken)[:4]) for path in out.glob("photos/*/*")},
        )

    assert written() == ({("2001", "no")}, {""}, {("2001-09-09-clock-not-set", "None")})
    page = tmp_path / "report.html"
    assert not CliRunner().invoke(main, ["--store", str(lookback.store), "report", str(page)]).exit_code
    assert not re.search(r"Sep\s2001", page.read_text("utf-8"))
    with Store(lookback.store) as store:
        note_time(store.facts, moment(9, 1.8e9, True), "person")
    assert written() == ({("2027", "yes")}, {"2027"}, {("2027-01-15", "2027")})


def test_no_frame_is_read_for_a_folder_that_is_current(export, lookback, tmp_path, monkeypatch):
    from firmware.frames.frame import Reader

    out, read, real = tmp_path / "out", [], Reader.frame
    monkeypatch.setattr(Reader, "frame", lambda *given: read.append(1) or real(*given))

    def reads(*words):
        read.clear()
        assert "Exported 3 frames" in export(out, *words)
        return bool(read)

    assert [reads(), reads()] == [True, False]
    (out / "cover.csv").unlink()
    assert [reads(), (out / "cover.csv").exists(), reads()] == [True, True, False]
    assert [reads("--photos"), reads("--photos"), reads("--since", "2000-01-01"), reads()] == [
        True,
        False,
        True,
        True,
    ]
    with Store(lookback.store) as store:
        note_time(store.facts, moment(9, 1.8e9, True), "person")
    assert reads()
    (out / "cover.csv").write_text("mine")
    for _ in range(2):
        export(out, exits=1)


@pytest.mark.skipif(not os.path.ismount("/dev/shm"), reason="needs a second file system")
@pytest.mark.parametrize("at_photo", [1, 3])
def test_nothing_is_written_where_a_pulled_stick_was(export, tmp_path, monkeypatch, at_photo):
    media, got, real = tmp_path / "media", [], Photos.get

    def get(*given):
        if len(got) + 1 == at_photo:
            media.unlink()
            media.mkdir()
        got.append(1)
        return real(*given)

    with tempfile.TemporaryDirectory(dir="/dev/shm") as stick:
        if Path(stick).stat().st_dev == tmp_path.stat().st_dev:
            pytest.skip("needs a second file system")
        media.symlink_to(stick)
        export(media / "out")
        with monkeypatch.context() as patch:
            patch.setattr(Photos, "get", get)
            assert "taken out" in export(media / "out", "--photos", exits=1)
        media.rmdir()  # it is empty
        media.symlink_to(stick)
        export(media / "out", "--photos")
        assert len(list(media.glob("out/photos/*/*.jpg"))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives pages back")
def test_pages_that_were_read_are_given_back_and_read_again(tmp_path):
    def mapped_kb():
        maps = Path("/proc/self/smaps").read_text()
        return int(re.search(rf"{re.escape(str(tmp_path))}/derived/data.mdb.*?Rss: +(\d+)", maps, re.S)[1])

    with Store(tmp_path) as store:
        store.derived.put([("key", "stamp", value := os.urandom(1_000_000))])
        assert store.derived.get("key", "stamp") == value and mapped_kb() > 900
        with few_pages_mapped(store):
            until(lambda: mapped_kb() < 100)
            assert store.derived.get("key", "stamp") == value
