"""`import --station`: any camera's folder as a fixed camera's."""

import csv
import io
import json
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from drivers.simulated import SITES
from firmware.feedback import Feedback
from firmware.teaching.importing import import_paths
from store.records import FRAME
from store.store import Store

FIX = {
    GPS.GPSLatitudeRef: "N",
    GPS.GPSLatitude: (49, 3, 0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (120, 12, 0),
}


def save(path, image, taken=None, gps=None, note=None):
    """`image` may be a number, for a small plain photo of its own."""
    tags = Image.Exif()
    tags.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: taken} if taken else {})
    tags.get_ifd(IFD.Exif).update({Base.MakerNote: note} if note else {})
    tags.get_ifd(IFD.GPSInfo).update(gps or {})
    picture = Image.new("RGB", (64, 48), (9 * image, 99, 0)) if isinstance(image, int) else image
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, exif=tags)
    return path


def save_mask(path, size):
    mask = Image.new("L", size, 255)
    mask.paste(0, (0, size[1] // 2, size[0] // 2, size[1]))
    mask.save(path)
    return path


def filed(folder):
    with Store(folder) as store:
        shots = [fact.value for fact in store.facts.all(FRAME)]
    return sorted((it.get("station", ""), it.get("taken", ""), it["source"]) for it in shots)


def log(lookback):
    return (lookback.store / "facts.log").read_bytes()


def test_a_trail_cameras_card(lookback, tmp_path):
    card = tmp_path / "card/DCIM"
    save(card / "100RECNX/IMG_0001.JPG", 1, "2019:07:03 12:00:00")
    save(card / "101RECNX/IMG_0001.JPG", 2, "2019:07:04 12:00:00")
    note = struct.pack("<17H", 0xF101, *[0] * 10, 30, 15, 9, 7, 5, 2019)
    save(card / "101RECNX/IMG_0002.JPG", 3, note=note)
    save(card / "20010101_010101.jpg", 4, "2019:07:06 12:00:00")
    save(card / "2019-07-07.png", 5)
    save(card / "01-02-2019.jpg", 6)
    save(tmp_path / "older/IMG_20190702_080000.jpg", 7)
    shutil.make_archive(card / "older", "zip", tmp_path / "older")
    for name in ("IMG_0003.AVI", "IMG_0004.avi", "._IMG_0001.JPG", "Thumbs.db", "IMG_0005.JPG"):
        (card / "100RECNX" / name).write_bytes(b"no photo")
    for name in ("mask.tif", "oak.png"):
        save_mask(card / name, (64, 48))

    done = lookback("import", card.parent, "--station", " Ridge ", exits=1)
    assert filed(lookback.store) == [
        ("Ridge", "", "01-02-2019.jpg"),
        ("Ridge", "2019-07-02T08:00:00", "IMG_20190702_080000.jpg"),
        ("Ridge", "2019-07-03T12:00:00", "IMG_0001.JPG"),
        ("Ridge", "2019-07-04T12:00:00", "IMG_0001.JPG"),
        ("Ridge", "2019-07-05T09:15:30", "IMG_0002.JPG"),
        ("Ridge", "2019-07-06T12:00:00", "20010101_010101.jpg"),
        ("Ridge", "2019-07-07T12:00:00", "2019-07-07.png"),
    ]
    expected = [
        ("Error", "IMG_0005.JPG"),
        ("1 photo with no time", "01-02-2019.jpg"),
        ("1 photo with a date alone", "2019-07-07.png"),
        ("2 masks", "mask.tif", "oak.png", "regions draw"),
        ("2 files passed over", "2 .avi"),
    ]
    for line, words in zip(done.stderr.splitlines(), expected, strict=True):
        assert all(word in line for word in words), line

    before = log(lookback)
    assert "7 already known" in lookback("import", card, "--station", "RIDGE", exits=1).stdout
    assert log(lookback) == before

    (card / "01-02-2019.jpg").rename(card / "2019-02-01_1200.jpg")
    assert "no time" not in lookback("import", card, "--station", "ridge", exits=1).stderr
    assert [time[:10] for _, time, _ in filed(lookback.store)][:2] == ["2019-02-01", "2019-07-02"]
    assert lookback.status()["frames"] == 7


def test_from_a_card_to_every_result(lookback, field, tmp_path):
    scene, card = Image.fromarray(field.world.render(SITES["Old barn"]).image), tmp_path / "card"
    for day in (1, 2, 3):
        first = save(card / f"{day}/IMG_0001.JPG", scene, f"2026:06:0{day} 12:00:00", FIX)
    save(card / "IMG_0002.JPG", scene)
    mask = save_mask(card / "mask.tif", scene.size)
    assert "at 49.05000 -120.20000, no time zone" in lookback("import", card, "--station", "Ridge top").stdout
    lookback("regions", "draw", "meadow", mask, "--on", first, "--inside", "black")
    assert "meadow: drawn, 25.0%" in lookback("regions", "list").stdout
    lookback("report", tmp_path / "report.html")
    lookback("timelapse", tmp_path / "film.mp4")
    assert "--time-zone" in lookback("phenocam", "export", tmp_path / "archive", exits=1).stderr

    lookback("import", "--station", "ridge top", "--time-zone", "+01:00")
    lookback("import", "--station", "ridge top", "--time-zone", "America/Los_Angeles")
    times = [frame["time"] for frame in lookback.export()]
    assert times == [*(f"2026-06-0{day}T12:00:00.000-08:00" for day in (1, 2, 3)), ""]
    greens = csv.DictReader(io.StringIO((tmp_path / "export/greenness.csv").read_text("utf-8-sig")))
    means = np.asarray(scene)[scene.height // 2 :, : scene.width // 2].mean(axis=(0, 1))
    assert [float(row["gcc"]) for row in greens] == pytest.approx([means[1] / means.sum()] * 3, abs=0.003)
    lookback("phenocam", "export", archive := tmp_path / "archive")
    assert "Ridge-top,49.05,-120.2,NA,2026-06-01,2026-06-03,-8,3" in (archive / "site_info.csv").read_text()
    assert (archive / "Ridge-top/2026/06/Ridge-top_2026_06_01_120000.jpg").exists()

    before = log(lookback)
    lookback("import", archive, "--station", "Ridge top")
    assert log(lookback) == before


def test_lessons_teach_and_their_photos_are_frames(lookback, field, tmp_path):
    for day, site in enumerate(list(SITES.values())[:2], 1):
        field.lesson(tmp_path / f"card/2026060{day}_120000.jpg", site)
    (tmp_path / "card/20260602_120000.labels.png").write_bytes(b"cut short")
    done = lookback("import", tmp_path / "card", "--station", "ridge", exits=1)
    assert "2 frames, 1 lesson, 0 views." in done.stdout
    assert [station for station, *_ in filed(lookback.store)] == ["ridge"] * 2


def test_plain_frames_become_the_stations_and_stay_so(lookback, tmp_path):
    kept, deleted = (save(tmp_path / f"card/2026060{day}_120000.jpg", day) for day in (1, 2))
    lookback("import", kept.parent)
    lookback("delete", deleted)
    lookback("import", kept.parent, "--station", "ridge")
    kept.with_suffix(".pose.json").write_text(json.dumps({"pitch_deg": -10, "roll_deg": 0}))
    lookback("import", kept.parent)
    assert filed(lookback.store) == [("ridge", "2026-06-01T12:00:00", kept.name)]
    assert '"east" now shares 1 photo with "ridge"' in lookback("import", kept, "--station", "east").stderr


def test_a_given_position_overrules_exif(lookback, tmp_path):
    path = save(tmp_path / "a.jpg", 1, "2026:06:01 12:00:00", FIX)
    lookback("import", path, "--station", "ridge", "--position", "-33.5", "-70.25")
    assert "at -33.50000 -70.25000" in lookback("import", path, "--station", "ridge").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "PATH"),
        (["--station", "a"], "PATH"),
        (["x", "--time-zone", "UTC"], "need --station"),
        (["x", "--station", " "], "name of a station"),
        (["x", "--station", "a", "--position", "120", "49"], "latitude"),
        (["x", "--station", "a", "--position", "nan", "49"], "latitude"),
        (["x", "--station", "a", "--time-zone", "Mars"], "Europe/Zurich"),
        (["--station", "a", "--time-zone", "UTC"], "no frames from a fixed camera"),
    ],
)
def test_a_wrong_command_line_says_why(command, words, cause):
    done = command("import", *words)
    assert done.exit_code
    assert cause in done.stderr


# Photos 0 and 1 have a time in EXIF. Day 0 stands for a name with none.
CARDS = st.sets(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=5)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from([None, "east", "west"]), CARDS), min_size=1, max_size=4))
def test_any_imports_give_each_station_its_own_frames_once(imports):
    times = {}  # by station and photo
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        for number, (name, card) in enumerate(imports):
            for image, day in card:
                path = top / f"{number}/{image}" / (f"2026-06-0{day}_0800.jpg" if day else "IMG.jpg")
                save(path, image, f"2020:01:0{image + 1} 08:00:00" if image < 2 else None)
                time = f"2020-01-0{image + 1}" if image < 2 else f"2026-06-0{day}" if day else None
                times.setdefault((name, image), set()).update([f"{time}T08:00:00"] if time else [])
        logs = []
        with Store(top / "store") as store:
            for _ in range(2):
                for number, (name, _) in enumerate(imports):
                    import_paths(store, [top / str(number)], Feedback(), station=name and {"name": name})
                logs.append(store.facts.log.size())
        found = [(station, time) for station, time, _ in filed(top / "store")]
    stationed = {image for name, image in times if name}
    assert logs[0] == logs[1]
    assert [it for it in found if it[0]] == sorted(
        (name, time) for (name, _), each in times.items() if name for time in each or [""]
    )
    assert sum(not station for station, _ in found) == len({image for _, image in times} - stationed)
