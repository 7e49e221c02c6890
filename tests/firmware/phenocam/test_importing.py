"""Which ROI lists an import uses, and a store's own export coming back."""

import json
import shutil

import pytest
from PIL import Image

from drivers.simulated import SITES
from firmware.phenocam.folder import MARKER
from store.formats.phenocam.lists import ROI_COLUMNS
from store.records import FRAME, REGION
from store.store import Store


@pytest.fixture
def archive(field, tmp_path):
    top, scene = tmp_path / "archive", Image.fromarray(field.world.render(SITES["Old barn"]).image)
    for folder in ("2026/06", "ROI"):
        (top / "oak" / folder).mkdir(parents=True)
    scene.save(top / "oak/2026/06/oak_2026_06_01_120000.jpg", quality=90)
    scene.save(top / "oak/2026/06/oak_2026_06_02_120000.jpg", quality=91)
    (top / "site_info.csv").write_text("sitename,lat,lon,tzoffset\noak,42.5,-72.2,-5\nelm,42.5,-72.2,-5\n")
    mask = Image.new("L", scene.size, 255)
    mask.paste(0, (0, 150, 100, 250))
    mask.save(top / "oak/ROI/1.tif")
    return top


def write_list(top, name, sample=""):
    row = f"2026-01-01,00:00:00,9999-12-31,00:00:00,1.tif,{sample}"
    (top / "oak/ROI" / name).write_text(f"# Site: x\n{','.join(ROI_COLUMNS)}\n{row}\n")


def drawn(folder):
    with Store(folder) as store:
        return sorted({(it.value["station"], it.value["name"]) for it in store.facts.all(REGION)})


def test_every_list_is_used_or_named(lookback, archive):
    used = {
        "oak_DB_1000_roi.csv": "DB_1000",
        "a_DB_1000_roi.csv": "a_DB_1000",
        "plot_EN_0001_roi.CSV": "EN_0001",
        "canopy.csv": "canopy",
    }
    for name in (*used, "oak_GR_1000_roi.csv.bak", "._oak_DB_1000_roi.csv"):
        write_list(archive, name)
    write_list(archive, "elm_SH_1000_roi.csv", "elm_2026_06_01_120000.jpg")
    (archive / "oak/ROI/empty_roi.csv").write_text(",".join(ROI_COLUMNS))
    for name in ("oak_roi.xlsx", "bad_roi.csv", "oak_DB_1000_roistats.csv", "oak_DB_1000_1day.csv"):
        (archive / "oak/ROI" / name).write_text("date,gcc\n")
    done = lookback("phenocam", "import", archive, exits=1)
    assert drawn(lookback.store) == sorted(("oak", name) for name in used.values())
    reasons = {
        "bad_roi.csv": "has no column",
        "elm_SH_1000_roi.csv": "sample_image",
        "empty_roi.csv": "no row",
        "oak_GR_1000_roi.csv.bak": "does not end in .csv",
        "oak_roi.xlsx": "no CSV table",
    }
    for line, (name, reason) in zip(done.stderr.splitlines(), reasons.items(), strict=True):
        assert name in line
        assert reason in line
    assert "canopy.csv: is not used: no photos" in lookback("import", archive / "oak/ROI").stderr


def test_two_sites_in_one_folder_get_their_own_lists(lookback, archive):
    first, second = sorted(archive.rglob("*.jpg"))
    first.rename(archive / "oak" / first.name)
    second.rename(archive / "oak/elm_2026_06_02_120000.jpg")
    write_list(archive, "oak_DB_1000_roi.csv")
    write_list(archive, "plot_EN_1000_roi.csv", "elm_2026_06_02_120000.jpg")
    write_list(archive, "plot_GR_1000_roi.csv")
    assert "plot_GR_1000_roi.csv: is not used" in lookback("phenocam", "import", archive).stderr
    assert drawn(lookback.store) == [("elm", "EN_1000"), ("oak", "DB_1000")]


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_named_station_takes_the_lists_beside_its_photos(lookback, archive, is_flat):
    write_list(archive, "plot_DB_1000_roi.csv")
    for path in list(archive.rglob("*.jpg")) if is_flat else ():
        path.rename(archive / "oak" / path.name)
    done = lookback("import", archive, "--station", "Mast")
    assert (done.stderr, "2 frames" in done.stdout, "UTC-5" in done.stdout) == ("", True, not is_flat)
    assert drawn(lookback.store) == [("Mast", "DB_1000")]


def test_two_sites_are_never_one_station(lookback, archive):
    (archive / "elm/2026/06").mkdir(parents=True)
    next(archive.rglob("*.jpg")).rename(archive / "elm/2026/06/elm_2026_06_01_120000.jpg")
    assert "several sites: elm, oak" in lookback("import", archive, "--station", "a", exits=1).stderr


def test_an_export_changes_nothing_in_its_own_store_and_all_in_another(taught, archive, tmp_path):
    other = shutil.copytree(taught.store, tmp_path / "other")  # with the same classes
    write_list(archive, "oak_DB_1000_roi.csv")
    first, second = sorted(archive.rglob("*.jpg"))
    Image.open(second).save(second.with_suffix(".png"))
    second.unlink()
    taught("import", archive, "--station", "Old oak")
    taught("regions", "draw", "a/b", archive / "oak/ROI/1.tif", "--on", first, "--inside", "black")
    taught("phenocam", "export", out := tmp_path / "out")
    taught("regions", "remove", "a/b")
    taught("delete", second.with_suffix(".png"))
    before = (taught.store / "facts.log").read_bytes()
    assert "regions stay as they are" in taught("phenocam", "import", out).stderr
    taught("import", shutil.make_archive(tmp_path / "out", "zip", out))
    as_earlier = shutil.copytree(out, tmp_path / "earlier")
    sites = json.loads((out / MARKER).read_text())
    for site in sites.values():
        del site["station_fact"]
    (as_earlier / MARKER).write_text(json.dumps(sites))
    taught("import", as_earlier / "Old-oak")
    assert (taught.store / "facts.log").read_bytes() == before

    taught.store = other
    taught("import", shutil.copy(first, tmp_path), "--station", "Old oak")
    taught("phenocam", "import", out)
    lists = sorted(path.name[8:-8] for path in out.glob("*/ROI/*_roi.csv"))
    assert len(lists) > 2
    assert drawn(other) == [("Old-oak", name) for name in lists]
    with Store(other) as store:
        assert sum(it.value["station"] == "Old-oak" for it in store.facts.all(FRAME)) == 2
