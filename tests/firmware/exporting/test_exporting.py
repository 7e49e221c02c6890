import csv
import io
import json
import shutil
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import SITES
from firmware.exporting import folder as folders
from firmware.feedback import Feedback
from firmware.season.stations import note_station
from store.fact import Draft
from store.formats.geotag import Geotag
from store.formats.jpeg import with_exif
from store.formats.photo import photo_from_bytes, read_photo
from store.records import FRAME
from store.store import Store
from vision.canopeo import green_cover

BARN, ROCKS, _ = SITES.values()
CORNERS = [(55.5, 13.25), (-33.9, 151.2), (40.7, -74.0), (-0.25, -0.125)]
NAMES = ["=1+1", "<b>", "../x", 'a,"b" & é']


def tag(path, time, position=None, bearing=None):
    geotag = Geotag(datetime.fromisoformat(time), position, 4.5, bearing)
    path.write_bytes(with_exif(path.read_bytes(), geotag.written_into, path))


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def corners(field, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corners")
    for i, position in enumerate(CORNERS):
        field.photo(folder / f"{i}.jpg", replace(BARN, heading_deg=BARN.heading_deg + 90 * i), pose=False)
        tag(folder / f"{i}.jpg", f"2026-05-0{i + 1}T23:30:05.250-03:30", position, (100.0 + i, "true"))
    return folder


def test_hemispheres_keep_their_signs_and_names_stay_text(lookback, corners, tmp_path):
    lookback("import", corners)
    for i, name in enumerate(NAMES):
        lookback("places", "mark", name, corners / f"{i}.jpg")
    out = tmp_path / "deep/out"
    lookback("export", out, "--photos", "--compare")

    frames = rows(out / "frames.csv")
    assert [(float(row["lat"]), float(row["lon"])) for row in frames] == CORNERS
    assert [row["place"] for row in frames] == ["'=1+1", *NAMES[1:]]
    assert [frames[0][key] for key in ("time", "bearing_deg", "north", "heading_deg", "accuracy_m")] == [
        *("2026-05-01T23:30:05.250-03:30", "100.0", "true", "", "4.5")
    ]
    for name in ("frames", "visits"):
        features = json.loads((out / f"{name}.geojson").read_text())["features"]
        assert [tuple(each["geometry"]["coordinates"][::-1]) for each in features] == CORNERS
        assert [each["properties"]["place"] for each in features] == NAMES
    points = ElementTree.parse(out / "routes.gpx").findall("{*}wpt")
    assert [(float(each.get("lat")), float(each.get("lon"))) for each in points] == CORNERS
    assert [each.findtext("{*}name") for each in points] == NAMES
    assert points[0].findtext("{*}time") == "2026-05-02T03:00:05.250Z"
    photos = sorted(out.glob("photos/*/*.jpg"))
    assert np.allclose([read_photo(path).position for path in photos], CORNERS, rtol=0, atol=1e-7)
    assert list(out.parent.iterdir()) == [out]

    chosen = lookback.export("--since", "2026-05-02", "--until", "2026-05-03")
    assert [row["source"] for row in chosen] == ["1.jpg", "2.jpg"]
    assert [row["source"] for row in lookback.export("--place", "../X")] == ["2.jpg"]


def test_a_magnetic_bearing_is_never_called_true_without_a_declination(lookback, field, tmp_path):
    for name, position in (("a", None), ("b", (47.6, -122.3))):
        field.photo(path := tmp_path / f"in/{name}.jpg", BARN, pose=False)
        tag(path, f"2026-05-01T10:00:0{bool(position):d}+00:00", position, (350.0, "magnetic"))
    lookback("import", tmp_path / "in")
    lost, seattle = lookback.export("--photos")
    assert (lost["heading_deg"], lost["bearing_deg"], lost["north"]) == ("350.0", "350.0", "magnetic")
    assert (seattle["heading_deg"], seattle["north"]) == ("350.0", "true")
    assert float(seattle["bearing_deg"]) == pytest.approx(5, abs=0.5)  # 15 degrees east
    told = [read_photo(path).direction for path in sorted(tmp_path.glob("export/photos/*/*"))]
    assert told == [(350, "magnetic"), (float(seattle["bearing_deg"]), "true")]


def test_again_it_changes_only_its_own_files_and_keeps_a_last_copy(taught, corners, tmp_path):
    out = tmp_path / "export"
    taught("import", corners)
    frames = taught.export("--photos", "--labels", "--canopeo")
    assert all(sum(frame["cover"].values()) == pytest.approx(1) for frame in frames)
    before = files(out)
    taught.export("--photos", "--labels", "--canopeo")
    assert files(out) == before

    maps, photos = sorted(out.glob("labels/*/*/*.png")), sorted(out.glob("photos/*/*"))
    classes = (listing := maps[0].parent.parent / "classes.txt").read_text().splitlines()
    sky = (np.array(Image.open(maps[0])) == classes.index("sky")).mean()
    assert sky == pytest.approx(frames[0]["cover"]["sky"], abs=0.03)
    mine = [out / "notes.txt", out / "cover.csv", maps[1]]
    for path in mine:
        path.write_text("mine")
    (taught.store / frames[2]["photo"]).unlink()
    assert "cover.csv: was changed" in taught("export", out, exits=1).stderr
    assert {path.read_text() for path in mine} == {"mine"}
    assert {path for path in files(out) if path.parent != out} == {listing, maps[1], maps[2], photos[2]}
    assert not (out / "canopeo.csv").exists()


def test_an_export_can_be_made_again_at_its_revision(taught, corners, tmp_path):
    taught("import", corners / "0.jpg")
    first = taught.export()
    revision = json.loads((tmp_path / "export/export.json").read_text())["revision"]
    assert {row["revision"] for row in rows(tmp_path / "export/cover.csv")} == {revision}
    taught("dab", corners / "0.jpg", "moss", 0.5, 0.8)
    assert taught.export() != first
    assert taught.export("--revision", revision) == first


def test_visits_are_compared_over_the_area_that_they_share(taught, field, tmp_path):
    field.photo(first := tmp_path / "first.jpg", stance := replace(ROCKS, heading_deg=ROCKS.heading_deg + 2))
    field.photo(tmp_path / "in/up.jpg", replace(stance, pitch_deg=stance.pitch_deg + 10))
    field.photo(tmp_path / "in/other.jpg", replace(stance, east_m=BARN.east_m, north_m=BARN.north_m))
    taught("places", "mark", "Post", first)
    taught("import", first, tmp_path / "in")
    for name in ("up", "other"):
        taught("places", "confirm", tmp_path / f"in/{name}.jpg", "Post")
    frames = {frame["source"]: frame for frame in taught.export("--compare", "--place", "Post")}
    table = rows(tmp_path / "export/comparisons.csv")
    was, now, other = (
        {row["class"]: row for row in table if row["frame_id"] == frames[f"{name}.jpg"]["frame_id"]}
        for name in ("first", "up", "other")
    )
    assert frames["up.jpg"]["cover"]["sky"] - frames["first.jpg"]["cover"]["sky"] > 0.15
    assert float(now["sky"]["fraction"]) == pytest.approx(float(was["sky"]["fraction"]), abs=0.03)
    assert 0.7 < float(now["sky"]["common_area"]) < 0.85
    assert sum(float(row["fraction"]) for row in now.values()) == pytest.approx(1)
    assert "could not be aligned" in other[""]["left_out"]  # though its skyline is the same


def test_a_walk_gives_a_track_and_a_fixed_camera_greenness(taught, field, tmp_path):
    field.photo(tmp_path / "plain.jpg", BARN, pose=False)
    for i in range(4):
        shutil.copy(tmp_path / "plain.jpg", path := tmp_path / f"step{i}.jpg")
        tag(path, f"2026-05-01T10:00:{i}0+02:00", (-10 - i * 0.0002, -20.0))
    taught("import", *tmp_path.glob("step*"))
    with Store(taught.store) as store:
        note_station(store, {"name": "mast"})
        shot = {"photo": store.photos.put(path.read_bytes()), "source": "m.jpg", "station": "mast"}
        store.facts.commit([Draft(FRAME, "m", shot | {"taken": "2026-06-01T12:00:00+00:00"})])
    taught.export()
    (route,) = rows(tmp_path / "export/routes.csv")
    assert float(route["length_m"]) == pytest.approx(66.7, abs=0.2)
    assert len(ElementTree.parse(tmp_path / "export/routes.gpx").findall(".//{*}trkpt")) == 4
    gcc = {row["region"]: float(row["gcc"]) for row in rows(tmp_path / "export/greenness.csv")}
    assert max(gcc.values()) > 0.4 > gcc["sky"]


@pytest.mark.parametrize("cut_at", ["replacing", "write_whole"])
def test_after_an_interruption_it_still_knows_its_own_files(tmp_path, monkeypatch, cut_at):
    out, feedback = tmp_path / "out", Feedback()

    def export(**texts):
        with folders.exporting_to(out, store, feedback, is_own=False) as folder:
            for name, text in texts.items():
                with folder.text(name) as file:
                    file.write(text)

    def cut(*_):
        (out / ".0123456789abcdef.part").touch()
        with (out / folders.LEDGER).open("ab") as ledger:
            ledger.write(b'\n["half')
        raise KeyboardInterrupt

    with Store(tmp_path / "store") as store:
        export(a="1", b="1")
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(folders, cut_at, cut)
            export(a="2", c="2")
        export(a="3")
    assert not feedback.failures
    assert sorted(path.name for path in out.iterdir()) == [folders.LEDGER, "a"]
    assert (out / "a").read_text() == "3"


def test_tagging_keeps_the_pixels_the_rotation_and_any_position():
    random, tags = np.random.default_rng(0), Image.Exif()
    tags.update({0x0112: 6, 0x010F: "Maker"})
    for block in (b"", tags.tobytes(), b"Exif\0\0MM\0*\xff\xff\xff\xff"):
        Image.fromarray(random.integers(0, 256, (24, 32, 3), np.uint8)).save(
            out := io.BytesIO(), "JPEG", exif=block
        )
        jpeg = out.getvalue()
        for position in [
            (59.99999999, -179.99999999),
            *random.uniform((-90, -180), (90, 180), (20, 2)).tolist(),
        ]:
            geotag = Geotag(datetime(2026, 1, 2, 3, 4, 5, 7000), tuple(position), None, (359.999, "magnetic"))
            photo = photo_from_bytes(with_exif(jpeg, geotag.written_into, "a"), "a")
            assert photo.position == pytest.approx(position, abs=1e-7)
            assert (photo.taken, photo.direction) == (geotag.time, (0, "magnetic"))
            assert photo.size == photo_from_bytes(jpeg, "a").size
            assert photo.jpeg.endswith(jpeg[jpeg.index(b"\xff\xdb") :])
            assert (b"Maker" in photo.jpeg) == (b"Maker" in jpeg)


def test_canopeo_follows_its_rule():
    image = np.random.default_rng(0).integers(0, 256, (300, 200, 3), np.uint8)
    image[0, :3] = (0, 0, 0), (95, 100, 0), (200, 255, 200)
    red, green, blue = np.moveaxis(image.astype(float), -1, 0)
    with np.errstate(all="ignore"):
        wanted = (red / green < 0.95) & (blue / green < 0.95) & (2 * green - red - blue > 20)
    assert green_cover(image) == wanted.mean()


def test_an_evening_walk_is_of_its_own_day(lookback):
    (folder := lookback.folder / "walk").mkdir()
    Image.new("RGB", (64, 48)).save(folder / "a.jpg")
    (folder / "frames.csv").write_text("t,file\n0,a.jpg")
    about = {"hfov_deg": 60, "camera_from_imu": np.eye(3).tolist(), "start": "2026-06-22T01:00:00Z"}
    (folder / "recording.json").write_text(json.dumps(about))
    (settings := lookback.folder / "settings.toml").write_text('site.time_zone = "America/Santiago"')
    lookback("--settings", settings, "run", "--replay", folder)
    (row,) = lookback.export("--until", "2026-06-21")
    assert row["time"] == "2026-06-21T21:00:00.000-04:00"


def test_a_mistyped_store_empties_no_export(lookback):
    for _ in range(2):
        assert lookback.export() == []
    Image.new("RGB", (64, 48)).save(photo := lookback.folder / "a.jpg")
    lookback("import", photo)
    lookback.export()
    before = (table := lookback.folder / "export/frames.csv").read_bytes()
    lookback.store = lookback.folder / "typo"
    assert "typo: is a new, empty store" in lookback("export", table.parent, exits=1).stderr
    assert table.read_bytes() == before
