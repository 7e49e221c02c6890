"""Regions and greenness, on a simulated autumn."""

import csv
import json
import re
import shutil
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES
from drivers.simulated.season import POSITION, Autumn
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.shots import image_of
from firmware.season.greenness import greenness, kept_for
from firmware.season.regions import draw_region, needed_photos, regions
from firmware.season.series import summary_of
from firmware.season.shifts import track
from firmware.season.stations import frames_of, note_station
from store.fact import Draft
from store.records import FRAME, PRUNED
from store.store import Store
from tests.firmware.conftest import Lookback

AUTUMN, TREE, SIZE = Autumn(), CLASSES.index("tree"), (640, 480)
TIMES = list(AUTUMN.times(80, 1))
SUMMER, LATE = TIMES[0], next(time for time in TIMES[::-1] if not AUTUMN.is_foggy(time))


def add_frames(folder, autumn, times):
    with Store(folder) as store:
        note_station(store, {"name": "Mast", "position": list(POSITION), "utc_offset_h": -5})
        shots = [
            {"photo": store.photos.put(autumn.jpeg(time)), "source": "", "taken": time.isoformat()}
            for time in times
        ]
        store.facts.commit([Draft(FRAME, shot["photo"], shot | {"station": "Mast"}) for shot in shots])


def photo(folder, time):
    (path := folder / f"{time:%m%d}.jpg").write_bytes(AUTUMN.jpeg(time))
    return path


def teach(lookback, autumn, time):
    (folder := lookback.folder / "lesson").mkdir()
    (folder / "summer.jpg").write_bytes(autumn.jpeg(time))
    Image.fromarray(autumn.labels(time)).save(folder / "summer.labels.png")
    (folder / "classes.txt").write_text("\n".join(CLASSES))
    lookback("import", folder)


@contextmanager
def opened(lookback):
    with Store(lookback.store) as store:
        yield Analyst(Engine(store, "default", Feedback(), default_model_folder(), False))


def listed(lookback, *words):
    return {row["name"]: row for row in json.loads(lookback("regions", "list", "--json", *words).stdout)}


def region(analyst, name):
    return next(each for each in regions(analyst, "Mast", track(analyst, "Mast")) if each.name == name)


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.fixture(scope="module")
def season(tmp_path_factory, network):
    lookback = Lookback(tmp_path_factory.mktemp("season"))
    add_frames(lookback.store, AUTUMN, TIMES)
    teach(lookback, AUTUMN, SUMMER)
    return lookback, listed(lookback, "--dates")


@pytest.fixture
def mast(lookback, season):
    shutil.copytree(season[0].store, lookback.store)
    return lookback


def test_the_date_comes_back_from_one_summer_lesson(season):
    rows = season[1]
    assert abs(date.fromisoformat(rows["tree"]["green_down"]) - AUTUMN.half_way.date()).days <= 1
    assert rows["tree"]["green_up"] is rows["grass"]["green_down"] is rows["sky"]["green_down"] is None


def test_every_output_gives_the_same_dates(mast, season, tmp_path):
    [series] = season[1]["tree"]["series"]
    fall, rise = series["transitions"]
    assert (fall["transition_50"], rise["transition_50"]) == (season[1]["tree"]["green_down"], None)
    assert fall["transition_50_lower_ci"] <= str(AUTUMN.half_way.date()) <= fall["transition_50_upper_ci"]
    assert fall["transition_50"] < fall["transition_25"] < fall["transition_10"]
    assert "stands out from the noise" in rise["not_known"]
    assert f"falling: 50% {fall['transition_50']} (" in mast("regions", "list", "--dates").stdout

    mast("export", tmp_path / "out")
    rows = csv.DictReader((tmp_path / "out/transitions.csv").read_text().splitlines())
    assert [{key: row[key] for key in fall} for row in rows if row["region"] == "tree"] == [
        {key: str(value or "") for key, value in each.items()} for each in (fall, rise)
    ]
    mast("report", page := tmp_path / "report.html")
    day, words = date.fromisoformat(fall["transition_50"]), " ".join(page.read_text("utf-8").split())
    assert f"the loss of green was half done on {day.day} {day:%b %Y} (" in words
    assert re.search("not known for [^:]*tree rising[^:]*: no such change", words)

    mast("phenocam", "export", tmp_path / "archive")
    [roi] = (it for it in tmp_path.glob("archive/*/ROI/*_roi.csv") if "Description: tree" in it.read_text())
    summary = str(roi).replace("_roi.csv", "_1day.csv")
    printed, _ = csv.DictReader(mast("phenocam", "dates", summary).stdout.splitlines())
    text = Path(summary.replace(".csv", "_transition_dates.csv")).read_text()
    rows = list(csv.DictReader(line for line in text.splitlines() if line[0] != "#"))
    assert [row["gcc_value"] for row in rows] == ["gcc_mean", "gcc_50", "gcc_75", "gcc_90"]
    assert rows[-1]["transition_50"] == printed["transition_50"] == fall["transition_50"]
    assert "rising gcc_90: no such change" in text


def test_a_region_follows_the_knock_and_keeps_its_brown_leaves(mast):
    with opened(mast) as analyst:
        tree, ids = region(analyst, "tree"), frames_of(analyst.engine.store, "Mast")
        assert len(tree.spans) == 2 and timedelta(0) < tree.spans[1][0] - AUTUMN.knock < timedelta(days=2)
        for i in (0, TIMES.index(LATE)):
            mask, truth = tree.mask_for(ids[i], SIZE), AUTUMN.labels(TIMES[i]) == TREE
            assert truth[mask].mean() > 0.95 and mask[truth].mean() > 0.6


def test_gcc_is_a_ratio_of_means_and_is_kept_without_photos(mast):
    with opened(mast) as analyst:
        store, greens = analyst.engine.store, list(greenness(analyst, "Mast"))
        first = next(each for each in greens if each.region == "tree")
        pixels = image_of(store, first.frame.value, 10**6)[
            region(analyst, "tree").mask_for(first.frame.id, SIZE)
        ]
        assert first.gcc == pytest.approx(pixels[:, 1].sum() / pixels.sum(), abs=1e-6)
        found, kept = track(analyst, "Mast"), kept_for(analyst, "Mast")
        [series] = summary_of(analyst, "Mast", found).series["tree"]  # the knock begins no other
        assert set(series.gcc) == {time.date() for time in TIMES if not AUTUMN.is_foggy(time)}
        assert len(needed_photos(analyst, "Mast", found)) == 5
        shutil.rmtree(store.photos.folder)
        assert list(greenness(analyst, "Mast", found)) == greens
        last = greens[-1].frame
        store.facts.commit([Draft(PRUNED, last.key, kept[last.id])])
        store.derived.drop([f"greenness/{last.id}"])
        assert list(greenness(analyst, "Mast", found)) == greens
        assert not analyst.engine.feedback.failures


def test_dated_masks_stand_as_given_until_a_later_move(mast):
    before, after = (AUTUMN.labels(time) == TREE for time in (SUMMER, LATE))
    with opened(mast) as analyst:
        store = analyst.engine.store
        rows = [(before, None, TIMES[2], TIMES[60]), (~after, None, TIMES[65].replace(tzinfo=None))]
        assert [draw_region(store, "Mast", "ROI", *row) for row in rows * 2] == [True, True, False, False]
        roi, ids = region(analyst, "ROI"), frames_of(store, "Mast")
        assert roi.mask_for(ids[1], SIZE) is roi.mask_for(ids[62], SIZE) is None
        assert (roi.mask_for(ids[2], SIZE) == before).all() and (roi.mask_for(ids[70], SIZE) == ~after).all()
        assert overlap(roi.mask_for(ids[55], SIZE), after) > max(0.85, overlap(before, after) + 0.1)
    mast("undo")
    with opened(mast) as analyst:
        assert not draw_region(analyst.engine.store, "Mast", "ROI", *rows[1])


def test_drawing_freezing_showing_and_removing(mast, season, tmp_path):
    late, file, out = photo(tmp_path, LATE), tmp_path / "oak.json", tmp_path / "regions.png"
    shape = {"label": "oak", "shape_type": "rectangle", "points": [[100, 100], [259, 219]]}
    file.write_text(json.dumps({"imagePath": late.name, "shapes": [shape]}))
    assert "6.2%" in mast("regions", "draw", "Tree", file, "--on", late).stdout
    mast("regions", "freeze", late)
    rows = listed(mast)
    assert rows["Tree"] == {"name": "Tree", "kind": "drawn", "share": 0.0625, "masks": 2}
    assert rows["grass"]["share"] != season[1]["grass"]["share"]
    mast("regions", "show", "--out", out)
    assert Image.open(out).height > 2 * 480
    mast("regions", "remove", "tree")
    assert "Drawn regions: none" in mast("regions", "remove", "tree", exits=1).stderr


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "ones", "painted", "tiff"])
def test_a_mask_however_it_is_saved(tmp_path, mode):
    from store.errors import BadFileError
    from store.formats.region_file import read_region

    mask, path = np.tri(30, 40, dtype=bool), tmp_path / "mask.png"
    if mode == "tiff":
        Image.fromarray(~mask).convert("L").save(path, "TIFF")
        with pytest.raises(BadFileError, match="--inside"):
            read_region(path, "a", (40, 30))
    elif mode in ("ones", "painted"):
        Image.fromarray(np.uint8(mask if mode == "ones" else mask[..., None] * [9, 0, 0, 255])).save(path)
    else:
        Image.fromarray(mask).convert(mode).save(path)
    assert (read_region(path, "a", (40, 30), "black" if mode == "tiff" else None) == mask).all()
    with pytest.raises(BadFileError, match="40x30 but"):
        read_region(path, "a", (30, 40))
