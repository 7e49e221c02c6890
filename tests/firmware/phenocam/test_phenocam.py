"""PhenoCam archives, in and out, through the real command."""

import csv
import shutil
import time
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import SITES
from firmware.phenocam.figures import NO_FIGURES, apparent_sun_deg, figures_of, picture_of
from store.fact import Draft
from store.formats.phenocam import lists, names, series
from store.formats.table import Skipped
from store.records import FRAME, PRUNED
from store.store import Store

NOON, NIGHT, COVERED = "2026_06_01_120000", "2026_06_01_010000", "2026_06_02_110000"
LATER, AUTOMATIC = "2026_06_04_120000", "2026_06_04_130000"


def photo(top, when):
    return top / f"oak/2026/06/oak_{when}.jpg"


def rows(top, table, roi="DB_1000"):
    lines = (top / f"oak/ROI/oak_{roi}_{table}.csv").read_text().splitlines()
    return list(csv.DictReader(line for line in lines if line[0] != "#"))


def state(top):
    return {path: path.stat().st_mtime_ns for path in top.rglob("*.*") if path.name != "reasons.csv"}


@pytest.fixture(scope="module")
def pristine(field, tmp_path_factory):
    top, scene = tmp_path_factory.mktemp("archive"), field.world.render(SITES["Old barn"]).image
    photo(top, NOON).parent.mkdir(parents=True)
    for when, light in {NOON: 1, NIGHT: 0, COVERED: 0, LATER: 0.9, AUTOMATIC: 0.8}.items():
        Image.fromarray((scene * light).astype(np.uint8)).save(photo(top, when), quality=90)
    Image.fromarray(scene[..., 0]).save(photo(top, f"IR_{NOON}"))
    photo(top, AUTOMATIC).with_suffix(".meta").write_text("exposure=88\r\nbalance=1\r\n")
    (top / "site_info.csv").write_text("sitename,lat,lon,elev,tzoffset\noak,42.5378,-72.1715,340,-5\n")
    (top / "oak/ROI").mkdir()
    for number in (1, 2):
        mask = np.full(scene.shape[:2], 255, np.uint8)
        mask[150:, : 100 * number] = 0
        Image.fromarray(mask).save(top / f"oak/ROI/{number}.tif")
    (top / "oak/ROI/oak_DB_1000_roi.csv").write_text(
        "# Site: oak\nstart_date,start_time,end_date,end_time,maskfile,sample_image\n"
        "2026-06-01,00:00:00,2026-06-03,00:00:00,1.tif,\n2026-06-03,00:00:01,9999-12-31,00:00:00,2.tif,\n"
    )
    return top


@pytest.fixture
def archive(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "archive")


def test_a_round_trip_that_can_be_repeated(lookback, archive, tmp_path):
    out = tmp_path / "out"
    assert (
        "5 frames and 1 region; 0 already known, 1 infrared" in lookback("phenocam", "import", archive).stdout
    )
    log = (lookback.store / "facts.log").read_bytes()
    lookback("import", archive)
    assert (lookback.store / "facts.log").read_bytes() == log
    assert "5 new, 4 measured, 1 flagged" in lookback("phenocam", "export", out).stdout
    assert photo(out, NOON).read_bytes() == photo(archive, NOON).read_bytes()
    assert (out / f"oak/flagged/oak_{COVERED}.jpg").exists()
    assert "oak,42.5378,-72.1715,340.0,2026-06-01,2026-06-04,-5,4" in (out / "site_info.csv").read_text()

    night, noon, later, automatic = stats = rows(out, "roistats")
    means = np.asarray(Image.open(photo(archive, NOON)))[150:, :100].mean(axis=(0, 1))
    assert (night["gcc"], noon["gcc"]) == ("NA", f"{means[1] / means.sum():.5f}")
    assert [row["mask_index"] for row in stats] == ["1", "1", "2", "2"]
    assert (automatic["exposure"], automatic["awbflag"], noon["awbflag"]) == ("88", "1", "NA")
    assert [row["image_count"] for row in rows(out, "1day")] == ["1", "0", "0", "1"]
    assert rows(out, "1day")[-1]["gcc_90"] == later["gcc"]
    for number, row in enumerate(rows(out, "roi"), 1):
        given = np.asarray(Image.open(archive / f"oak/ROI/{number}.tif"))
        assert (np.asarray(Image.open(out / "oak/ROI" / row["maskfile"])) == given).all()

    before = state(out)
    assert "0 new, 0 measured" in lookback("phenocam", "export", out).stdout
    assert state(out) == before
    lookback("phenocam", "export", out, "--keep-flagged")
    assert photo(out, COVERED).exists()
    assert not list(out.glob("oak/flagged/*.jpg"))

    before = state(archive)
    assert "did not export" in lookback("phenocam", "export", archive, exits=1).stderr
    assert state(archive) == before


def test_a_pruned_frame_keeps_its_row_only_where_it_was_exported(lookback, archive, tmp_path):
    lookback("import", archive)
    lookback("phenocam", "export", out := tmp_path / "out")
    before = rows(out, "roistats")
    with Store(lookback.store) as store:
        [frame] = (each for each in store.facts.all(FRAME) if AUTOMATIC in each.value["source"])
        store.facts.commit([Draft(PRUNED, frame.key, {"flags": [], "labels": {}, "place": {}})])
        store.photos.path(frame.value["photo"]).unlink()
    for _ in range(2):  # with its exported photo, and without
        lookback("phenocam", "export", out)
        assert rows(out, "roistats") == before
        photo(out, AUTOMATIC).unlink(missing_ok=True)
    assert "1 frame left out: pruned" in lookback("phenocam", "export", tmp_path / "new").stderr
    assert rows(tmp_path / "new", "roistats") == before[:-1]


def test_the_row_of_a_pruned_frame_stays_with_the_mask_that_it_is_of(lookback, archive, tmp_path):
    lookback("import", archive)
    lookback("phenocam", "export", out := tmp_path / "out")
    *_, before = rows(out, "roistats")
    with Store(lookback.store) as store:
        [frame] = (each for each in store.facts.all(FRAME) if AUTOMATIC in each.value["source"])
        store.facts.commit([Draft(PRUNED, frame.key, {"flags": [], "labels": {}, "place": {}})])
        store.photos.path(frame.value["photo"]).unlink()
    photo(out, AUTOMATIC).unlink()
    old_mask = lists.read_roi_mask(archive / "oak/ROI/2.tif")
    (archive / "oak/ROI/2.tif").write_bytes(lists.roi_mask_tiff(~old_mask))
    lookback("import", archive)
    mask = out / "oak/ROI/oak_DB_2000_01.tif"
    for _ in range(2):
        assert "DB_2000 from 2026-06-04" in lookback("phenocam", "export", out).stderr
        assert len(rows(out, "roistats")) == 3
        assert rows(out, "roistats", "DB_2000") == [before | {"mask_index": "1"}]
        assert (lists.read_roi_mask(mask) == old_mask).all()
    mask.rename(tmp_path / "mask")
    assert mask.name in lookback("phenocam", "export", out, exits=1).stderr
    (tmp_path / "mask").rename(mask)
    lookback("undo")
    lookback("phenocam", "export", out)
    assert rows(out, "roistats")[-1] == before
    assert not list(out.glob("oak/ROI/*DB_2000*"))


def test_bad_files_are_named_and_stop_nothing(lookback, archive):
    photo(archive, LATER).write_bytes(photo(archive, LATER).read_bytes()[:900])
    shutil.copy(photo(archive, NOON), photo(archive, "2026_06_31_120000"))
    (archive / "oak/ROI/1.tif").write_text("no picture")
    done = lookback("phenocam", "import", archive, exits=1)
    assert "4 frames and 1 region" in done.stdout
    assert all(name in done.stderr for name in (LATER, "2026_06_31", "1.tif"))


def test_a_missing_site_info_can_be_given_later(lookback, archive, tmp_path):
    (archive / "site_info.csv").rename(tmp_path / "kept")
    assert "site_info.csv" in lookback("phenocam", "import", archive, exits=1).stderr
    assert "position and time zone" in lookback("phenocam", "export", tmp_path / "out", exits=1).stderr
    (tmp_path / "kept").rename(archive / "site_info.csv")
    lookback("phenocam", "import", archive)
    with Store(lookback.store) as store:
        assert [each.value["taken"][-6:] for each in store.facts.all(FRAME)] == ["-05:00"] * 5


@pytest.mark.parametrize("name", ["../x", "=1+1", "<b>", "CON", "NA", "007", "..", "森", "a,b\n", "x_IR"])
def test_any_name_gives_a_plain_site(name):
    site = names.site_name(name)
    assert site[0].isalpha()
    assert site.upper() not in ("CON", "NA")
    assert not set(site) & set("/\\,<=\n")
    assert names.site_name(site) == site


def test_an_roi_list_as_a_spreadsheet_saves_it(tmp_path):
    path, faults = tmp_path / "roi.csv", []
    path.write_text(
        "\ufeff#;;\r\n"
        + ";".join(lists.ROI_COLUMNS).upper()
        + "\r\n2026/6/1;0:00;9999/12/31;0:00;a.tif;\r\n;;\r\n"
        "1/6/2026;0:00;2/6/2026;0:00;b.tif;\r\n2026-06-01;0:00;2026-06-02;0:00;../c.tif;\r\n",
        "utf-8",
    )
    found = list(lists.read_roi_list(path, Skipped(path, faults.append)))
    assert found == [(datetime(2026, 6, 1), lists.OPEN_END, "a.tif", "")]
    assert len(faults) == 2


def test_the_last_bin_of_a_year_takes_new_years_day():
    figures = NO_FIGURES.replace("NA", "50")
    days = [datetime(2025, 12, 31, 12), datetime(2026, 1, 1, 12), datetime(2026, 1, 7, 12)]
    lines = [series.roistats_line(day, "a.jpg", 30, {}, 1, figures) for day in days]
    bins = [line.split(",")[:4:3] for line in series.summary_lines(lines, 3)]
    assert bins == [["2025-12-31", "2"], ["2026-01-02", "0"], ["2026-01-05", "0"], ["2026-01-08", "1"]]


def test_the_sun_keeps_the_sign_of_a_position_under_one_degree():
    east, west = (apparent_sun_deg((0, lon), datetime(2026, 3, 20, 9)) for lon in (0.5, -0.5))
    assert east - west == pytest.approx(1, abs=0.01)


def test_a_monochrome_photo_has_no_figures(pristine):
    image = picture_of((path := photo(pristine, f"IR_{NOON}")).read_bytes(), path)
    assert figures_of(image, [np.ones(image.shape[:2], bool)]) == [NO_FIGURES]


def test_a_killed_export_is_finished_by_the_next(lookback, archive, tmp_path):
    lookback("phenocam", "import", archive)
    cut, whole = tmp_path / "cut", tmp_path / "whole"
    with lookback.start("phenocam", "export", cut) as process:
        while process.poll() is None and not photo(cut, NIGHT).exists():
            time.sleep(0.001)
        process.kill()
    files = []
    for top in (cut, whole):
        lookback("phenocam", "export", top)
        files.append({path.relative_to(top): path.read_bytes() for path in top.rglob("[!.]*.*")})
    assert files[0] == files[1]
    assert len(rows(cut, "roistats")) == 4


def test_regions_by_class_and_photos_of_another_size(taught, archive, tmp_path):
    Image.open(photo(archive, LATER)).resize((320, 240)).save(photo(archive, LATER), quality=95)
    taught("import", archive)
    taught("phenocam", "export", out := tmp_path / "out")
    assert "# Description: " in (out / "oak/ROI/oak_XX_1000_roi.csv").read_text()
    assert f"oak_{NOON}.jpg" in (out / "oak/ROI/oak_XX_1000_1day.csv").read_text()
    taught("phenocam", "export", out, "--keep-flagged")
    small, whole = rows(out, "roistats")[-2:]
    assert float(small["gcc"]) == pytest.approx(float(whole["gcc"]), abs=0.003)


def test_a_knock_begins_a_new_mask_and_row(lookback, archive, tmp_path):
    """Between the two rows that came with the archive. The second holds as it was given."""
    for when in (NIGHT, COVERED, LATER, AUTOMATIC):
        photo(archive, when).unlink()
    scene = Image.open(photo(archive, NOON))
    knocked = scene.transform(scene.size, Image.AFFINE, (1, 0, -12, 0, 1, 8))
    hours = {
        "01_13": scene,
        "01_14": scene,
        "02_10": knocked,
        "02_11": knocked,
        "02_12": knocked,
        "04_12": knocked,
    }
    for quality, (hour, picture) in enumerate(hours.items(), 91):
        picture.save(photo(archive, f"2026_06_{hour}0000"), quality=quality)
    lookback("phenocam", "import", archive)
    lookback("phenocam", "export", out := tmp_path / "out")

    before, after, given = roi_list = rows(out, "roi")
    assert (before["end_date"], before["end_time"]) == ("2026-06-02", "09:59:59")
    assert (after["start_date"], after["start_time"]) == ("2026-06-02", "10:00:00")
    assert (after["sample_image"], given["start_date"]) == ("oak_2026_06_02_100000.jpg", "2026-06-04")
    masks = [lists.read_roi_mask(out / "oak/ROI" / row["maskfile"]) for row in roi_list]
    boxes = np.array([Image.fromarray(each).getbbox() for each in masks])
    bottom = scene.height
    assert boxes.tolist() == [[0, 150, 100, bottom], [12, 142, 112, bottom - 8], [0, 150, 200, bottom]]
    stats = rows(out, "roistats")
    assert [row["mask_index"] for row in stats] == list("1112223")
    assert float(stats[3]["g_mean"]) == pytest.approx(float(stats[2]["g_mean"]), abs=0.3)
