"""A fix far from a place rules it out, wherever the two positions come from."""

from datetime import datetime

import pytest

from drivers.simulated import SITES
from firmware.demo import stepped
from store.formats.geotag import Geotag
from store.formats.jpeg import with_exif

BARN = next(iter(SITES.values()))
HERE, FAR = (50.0, 8.0), (50.02, 8.0)


@pytest.fixture
def shoot(field, tmp_path):
    def shoot(name, minute, position=None):
        field.photo(path := tmp_path / name, stepped(BARN, 0.05 * minute, 0))
        geotag = Geotag(datetime.fromisoformat(f"2026-06-01T10:0{minute}:00Z"), position, None, None)
        path.write_bytes(with_exif(path.read_bytes(), geotag.written_into, path))

    return shoot


@pytest.mark.parametrize(("of_view", "is_listed"), [(HERE, False), (None, True), (FAR, True)])
def test_a_photo_two_kilometres_away_does_not_take_the_name(lookback, shoot, tmp_path, of_view, is_listed):
    shoot("in/places/Barn/view.jpg", 0, of_view)
    if is_listed:
        (tmp_path / "in/places.csv").write_text("name,lat,lon\nBarn,50.0,8.0\n")
    for minute, (name, position) in enumerate({"here": HERE, "far": FAR, "anywhere": None}.items(), 1):
        shoot(f"ask/{name}.jpg", minute, position)
    lookback("import", tmp_path / "in")
    found = {name: line["place"] for name, line in lookback.recognize(tmp_path / "ask").items()}
    assert found == {"here.jpg": "Barn", "far.jpg": None, "anywhere.jpg": "Barn"}


def test_a_track_that_comes_later_takes_the_name_back(lookback, shoot, tmp_path):
    for name, minute, position in ("places/Barn/view.jpg", 0, HERE), ("a.jpg", 1, None), ("b.jpg", 5, None):
        shoot(f"in/{name}", minute, position)
    lookback("import", tmp_path / "in")
    assert [row["place"] for row in lookback.export()] == ["Barn", "Barn"]
    segments = "".join(
        f'<trkseg><trkpt lat="{lat}" lon="{lon}"><time>2026-06-01T10:0{minute}:00Z</time></trkpt>'
        f'<trkpt lat="{lat}" lon="{lon}"><time>2026-06-01T10:0{minute}:05Z</time></trkpt></trkseg>'
        for minute, (lat, lon) in ((1, HERE), (5, FAR))
    )
    (track := tmp_path / "walk.gpx").write_text(f"<gpx><trk>{segments}</trk></gpx>")
    lookback("gpx", track)
    assert [row["place"] for row in lookback.export()] == ["Barn", ""]
