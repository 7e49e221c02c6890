"""Nothing changes in these photos, so any date would come from joining two masks or scenes."""

import csv
import io
import json
import shutil
from collections import defaultdict
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import SITES, World
from drivers.simulated.season import POSITION, Autumn
from firmware.season.left_out import LeftOut
from firmware.season.regions import draw_region
from firmware.season.stations import note_station
from store.fact import Draft
from store.records import FRAME, PRUNED
from store.store import Store
from tests.firmware.conftest import Lookback

AUTUMN = Autumn(foggy_share=0)
DAYS = [AUTUMN.start + timedelta(day, hours=12) for day in range(0, 72, 3)]
HALF = len(DAYS) // 2
VIEW = np.asarray(Image.open(io.BytesIO(AUTUMN.jpeg(DAYS[0]))))
TOP = np.indices(VIEW.shape[:2])[0] < 200


def add_frames(store, image, times, **more):
    Image.fromarray(image).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    for time in times:  # bytes past a JPEG's end make it another photo of the same view
        shot = {"photo": store.photos.put(jpeg.getvalue() + str(time).encode()), "source": "", **more}
        shot |= {"station": "oak"} | ({"taken": time.isoformat()} if time else {})
        store.facts.commit([Draft(FRAME, shot["photo"], shot)])


def frame_on(store, time):
    return next(each for each in store.facts.all(FRAME) if each.value["taken"] == time.isoformat())


def new_camera(folder, images):
    lookback = Lookback(folder)
    with Store(lookback.store) as store:
        note_station(store, {"name": "oak", "position": list(POSITION), "utc_offset_h": -5})
        for image, times in zip(images, (DAYS[:HALF], DAYS[HALF:]), strict=True):
            add_frames(store, image, times)
    return lookback


@pytest.fixture(scope="module")
def still(tmp_path_factory, network):
    lookback = new_camera(tmp_path_factory.mktemp("still"), [VIEW, VIEW])
    lookback.export()
    return lookback.store


@pytest.fixture
def oak(lookback, still):
    shutil.copytree(still, lookback.store)
    return lookback


def table(path):
    return list(csv.DictReader(line for line in path.read_text().splitlines() if line[0] != "#"))


def exported_series(lookback, region):
    """How many values each has. None of them may hold a step, or give a date."""
    lookback("export", out := lookback.folder / "out")
    found = defaultdict(list)
    for row in table(out / "greenness.csv"):
        if row["region"] == region:
            found[row["series"]].append(float(row["gcc"]))
    assert all(np.ptp(each) == 0 for each in found.values())
    assert len({each[0] for each in found.values()}) == len(found)
    dates = [row for row in table(out / "transitions.csv") if row["region"] == region]
    assert {row["series"] for row in dates} == set(found)
    assert all(row["not_known"] and not row["transition_50"] for row in dates)
    return [len(each) for each in found.values()]


def prune(lookback, by_earlier_release):
    lookback("prune", "--before", DAYS[HALF].date(), "--yes")
    with Store(lookback.store) as store:
        pruned = list(store.facts.all(PRUNED))
        assert all(each.value.pop("masks") for each in pruned) and len(pruned) > HALF / 2
        if by_earlier_release:
            store.facts.commit([Draft(PRUNED, each.key, each.value) for each in pruned])
    return len(pruned)


@pytest.mark.parametrize("by_earlier_release", [False, True])
def test_pruned_frames_go_with_the_mask_that_they_were_measured_with(oak, by_earlier_release):
    with Store(oak.store) as store:
        draw_region(store, "oak", "plot", TOP)
        first = frame_on(store, DAYS[0]).key
    oak("dab", first, "tree", 0.3, 0.4)
    oak("dab", first, "sky", 0.5, 0.05)
    pruned = prune(oak, by_earlier_release)
    assert exported_series(oak, "tree") == [len(DAYS)]
    oak("dab", first, "grass", 0.5, 0.9)
    assert sorted(exported_series(oak, "tree")) == [pruned, len(DAYS) - pruned]
    assert exported_series(oak, "plot") == [len(DAYS)]
    told = oak("export", oak.folder / "out").stderr
    assert f"For grass, greenness leaves out {pruned} frames: pruned before it was measured" in told
    assert "tree has 2 series" in told
    if not by_earlier_release:  # the new class's name outlasts the undo, so the revision is another
        oak("undo")
        assert exported_series(oak, "tree") == [len(DAYS)]
    with Store(oak.store) as store:
        draw_region(store, "oak", "plot", ~TOP)
    assert sorted(exported_series(oak, "plot")) == [pruned, len(DAYS) - pruned]


def test_an_earlier_prune_of_two_masks_stays_apart_when_one_is_undone(oak):
    with Store(oak.store) as store:
        draw_region(store, "oak", "plot", TOP)
        draw_region(store, "oak", "plot", ~TOP, frame_on(store, DAYS[5]), DAYS[5])
    prune(oak, by_earlier_release=True)
    oak("undo")
    assert len(exported_series(oak, "plot")) == 2


def test_a_region_redrawn_from_a_date_is_a_new_series_but_an_roi_list_is_one(oak):
    with Store(oak.store) as store:
        draw_region(store, "oak", "plot", TOP)
        draw_region(store, "oak", "plot", ~TOP, frame_on(store, DAYS[HALF]), DAYS[HALF])
        draw_region(store, "oak", "DB_1000", TOP, since=DAYS[2], until=DAYS[HALF - 1])
        draw_region(store, "oak", "DB_1000", ~TOP, since=DAYS[HALF])
    assert exported_series(oak, "plot") == [HALF, HALF]
    listed, plot = json.loads(oak("regions", "list", "--dates", "--json").stdout)
    assert (len(listed["series"]), listed["left_out"]) == (1, {"no mask for this date": 2})
    assert listed["green_up"] or listed["green_down"]  # so the step is large enough to pass for a season
    assert [each["first"] for each in plot["series"]] == [str(DAYS[i].date()) for i in (0, HALF)]
    assert plot["green_up"] is plot["green_down"] is None
    oak("report", page := oak.folder / "report.html")
    assert "plot</bdi> has 2 series" in page.read_text("utf-8")


def test_a_new_scene_is_a_new_series_even_in_an_roi_list(tmp_path, network):
    oak = new_camera(tmp_path, [VIEW, World().render(SITES["White cottage"]).image])
    with Store(oak.store) as store:
        draw_region(store, "oak", "plot", ~TOP)
        for day in (0, HALF):
            draw_region(store, "oak", "DB_1000", ~TOP, since=DAYS[day])
    assert exported_series(oak, "DB_1000") == [HALF, HALF]
    told = oak("phenocam", "export", out := tmp_path / "archive").stderr
    assert f"For plot, greenness leaves out {HALF} frames: no mask in this scene" in told
    assert f"DB_2000 from {DAYS[HALF].date()}" in told
    for roi, days in (("DB_1000", DAYS[:HALF]), ("DB_2000", DAYS[HALF:])):
        stats, summary = (table(out / f"oak/ROI/oak_{roi}_{each}.csv") for each in ("roistats", "1day"))
        assert [row["date"] for row in stats] == [str(day.date()) for day in days]
        assert {row["gcc_90"] for row in summary} == {"NA", stats[0]["gcc"]}
    assert table(out / "oak/ROI/oak_DB_1000_roi.csv")[0]["end_date"] == str(DAYS[HALF].date())


def test_every_summary_counts_the_frames_left_out(oak):
    with Store(oak.store) as store:
        draw_region(store, "oak", "plot", ~TOP)
        add_frames(store, VIEW, [None, *(day + timedelta(hours=11) for day in DAYS[:3])])
        add_frames(store, VIEW, [day + timedelta(hours=1) for day in DAYS[:2]], auto_balance=True)
    expected = "Greenness leaves out 6 of 30 frames: low sun (3), automatic white balance (2), no time (1)."
    export = "export", oak.folder / "out"
    for words in (export, export, ("regions", "list", "--dates"), ("phenocam", "export", oak.folder / "a")):
        assert expected in oak(*words).stderr
    oak("report", page := oak.folder / "report.html")
    assert expected in page.read_text("utf-8")
    assert "2 of 3 frames" in oak(*export, "--until", DAYS[0].date()).stderr


def test_a_frame_counts_once_however_many_its_reasons():
    counts = LeftOut()
    counts.add(["dark", "low sun"], {"tree": "no mask"})
    counts.add([], {"tree": "no mask", "sky": "no mask"})
    assert list(counts.sentences()) == [
        "Greenness leaves out 1 of 2 frames: dark (1), low sun (1). Some have several reasons.",
        "For tree and sky, greenness leaves out 1 more frame: no mask (1).",
    ]
