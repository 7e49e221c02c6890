import json

from PIL import Image

from drivers.simulated import SITES
from firmware.demo import stepped


def test_the_paper_engine_names_places_with_no_model(lookback, field, tmp_path, monkeypatch):
    (name, site), (other, other_site), (_, untaught) = list(SITES.items())[:3]
    places, ask = tmp_path / "teach/places", tmp_path / "ask"
    field.photo(places / name / "view.a.jpg", site)
    field.photo(places / name / "view.b.jpg", stepped(site, 0.4))
    field.photo(places / other / "view.jpg", other_site)
    field.photo(ask / "pair.a.jpg", stepped(site, -0.6))
    field.photo(ask / "pair.b.jpg", stepped(site, -0.2))
    field.photo(ask / "single.jpg", stepped(other_site, 0.4), pose=False)
    field.photo(ask / "untaught.jpg", untaught)
    for path in (ask / "dark.jpg", places / other / "capped.jpg"):
        Image.new("RGB", (320, 240)).save(path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    options = "--engine", "paper", "--model-dir", tmp_path / "models"

    lookback(*options, "import", tmp_path / "teach")
    printed = lookback(*options, "recognize", ask, "--json", "--draw", tmp_path / "why").stdout
    dark, pair, single, stranger = sorted(map(json.loads, printed.splitlines()), key=lambda it: it["photo"])
    assert [each["place"] for each in (dark, pair, single, stranger)] == [None, name, other, None]
    assert "dark" in dark["reason"]
    assert "not close" in stranger["reason"]
    assert len(list((tmp_path / "why").glob("*.jpg"))) == 3
    (view,) = json.loads(lookback(*options, "places", "show", name, "--json").stdout)["views"]
    assert sum(each["depth"] is not None for each in view["landmarks"]) > 100
    assert not list((tmp_path / "models").glob("*"))
