import json
from dataclasses import replace

import pytest

from drivers.simulated import SITES

BARN = SITES["Old barn"]


def turned(by_deg):
    return replace(BARN, heading_deg=BARN.heading_deg + by_deg)


def test_guidance_is_to_the_first_photo_of_the_likeliest_view(lookback, field, tmp_path):
    for name, by_deg in (("front", 0), ("side", 100)):
        field.photo(tmp_path / f"places/Barn/{name}.jpg", turned(by_deg))
    lookback("import", tmp_path / "places")
    drifted, side, bad = (tmp_path / f"{name}.jpg" for name in ("drifted", "side", "bad"))
    field.photo(drifted, turned(6))
    field.photo(side, turned(100), pose=False)
    bad.write_text("no photo")
    lookback("places", "confirm", drifted, "Barn", "--view", "front")

    done = lookback("guide", "barn", drifted, bad, side, "--json", exits=1)
    one, other = map(json.loads, done.stdout.splitlines())
    assert (one["view"], one["text"], one["matched"]) == ("front", "left 6°", False)
    assert one["turn_deg"] == pytest.approx(-6, abs=0.2)
    assert (other["view"], other["basis"], other["matched"]) == ("side", "picture", True)
    assert "bad.jpg" in done.stderr

    assert "right 94° (by sensors only" in lookback("guide", "Barn", drifted, "--view", "SIDE").stdout
    assert "front, side" in lookback("guide", "Barn", drifted, "--view", "up", exits=1).stderr
