import os
from datetime import datetime, timedelta

import pytest

from firmware.cli.routes import offset_s, time_zone
from firmware.frames.selecting import when
from store.errors import BadFileError
from store.fact import Draft
from store.formats.gpx import Track, read_gpx
from store.records import CLOCK, FRAME, TRACKED
from store.store import Store

START = datetime.fromisoformat("2026-06-21T14:00:00Z")
T0 = START.timestamp()
DAY_S = 86_400


def gpx_text(*segments):
    def point(t_s, lat, lon):
        time = START + timedelta(seconds=t_s)
        return f'<trkpt lat="{lat}" lon="{lon}"><ele>1</ele><time>{time:%Y-%m-%dT%H:%M:%SZ}</time></trkpt>'

    body = "".join(f"<trkseg>{''.join(point(*each) for each in segment)}</trkseg>" for segment in segments)
    return f'<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1"><trk>{body}</trk></gpx>'


@pytest.fixture
def ride(tmp_path):
    (path := tmp_path / "ride.gpx").write_text(gpx_text([(t, -33 - t / 1e4, -70) for t in range(0, 101, 10)]))
    return path


def shot(t_s, boot="a", wrong_s=0, trusted=True, **more):
    return {
        "moment": {"boot": boot, "monotonic_s": 50.0 + t_s, "utc_s": T0 + t_s + wrong_s, "trusted": trusted}
    } | more


def keep(lookback, **shots):
    with Store(lookback.store) as store:
        store.facts.commit(
            [Draft(FRAME, key, {"photo": "0" * 64, "source": ""} | it) for key, it in shots.items()]
        )


def placed(lookback):
    """For each frame, the seconds along the ride that its position and its time stand for."""
    with Store(lookback.store) as store:
        return {
            fact.key: (
                round((-33 - fact.value["position"][0]) * 1e4),
                when(store, store.facts.get(FRAME, fact.key)).timestamp() - T0,
            )
            for fact in store.facts.all(TRACKED)
        }


@pytest.mark.parametrize("host", ["Pacific/Auckland", "America/Los_Angeles"])
def test_only_sure_times_are_placed_in_any_host_zone_and_one_undo_takes_it_back(lookback, ride, host):
    keep(
        lookback,
        sure=shot(15),
        late=shot(101),
        live=shot(20, position=[1, 2]),
        fixed=shot(20, station="mast"),
        doubtful=shot(30, "b", trusted=False),
        zoned={"taken": "2026-06-21T10:00:40-04:00"},
        bare={"taken": "2026-06-21T16:00:50"},
        timeless={},
    )
    env = os.environ | {"TZ": host}
    said = lookback("gpx", ride, env=env).stdout
    assert "Give --offset" in said and "Give --time-zone" in said
    assert placed(lookback) == {"sure": (15, 15), "zoned": (40, 40)}
    lookback("gpx", ride, "--time-zone", "europe/zurich", env=env)
    assert placed(lookback) == {"sure": (15, 15), "zoned": (40, 40), "bare": (50, 50)}
    lookback("undo")
    assert placed(lookback).keys() == {"sure", "zoned"}


def test_an_offset_mends_one_boot_and_a_second_replaces_it(lookback, ride):
    wrong = {f"f{t}": shot(t, "b", -2 * DAY_S, False) for t in (5, 95, 500)}
    keep(lookback, **wrong, sure=shot(15), other=shot(40, "c", -2 * DAY_S, False))
    assert "--clock b: 2 of 3 frames" in lookback("gpx", ride, "--offset", "2d", exits=1).stderr
    assert placed(lookback) == {}
    lookback("gpx", ride, "--offset", "2d", "--clock", "b")
    first = {"f5": (5, 5), "f95": (95, 95), "sure": (15, 15)}
    assert placed(lookback) == first
    lookback("gpx", ride, "--offset", "48:00:10", "--clock", "b")
    assert placed(lookback) == {"f5": (15, 15), "sure": (15, 15)}
    lookback("undo")
    assert placed(lookback) == first
    with Store(lookback.store) as store:
        assert when(store, store.facts.get(FRAME, "f500")).timestamp() == T0 + 500


def test_no_offset_moves_a_time_that_a_gps_gave(lookback, ride):
    keep(lookback, sure=shot(15))
    with Store(lookback.store) as store:
        store.facts.commit([Draft(CLOCK, "a", {"monotonic_s": 50.0, "utc_s": T0, "source": "gps"})])
    assert "puts no frame on the track" in lookback("gpx", ride, "--offset", "10", exits=1).stderr


def test_an_hour_that_comes_twice_is_not_guessed(lookback, ride):
    keep(lookback, twice={"taken": "2026-10-25T02:30:00"})
    assert "repeats or skips" in lookback("gpx", ride, "--time-zone", "Europe/Zurich", exits=1).stdout


def test_a_track_is_not_bridged_and_crosses_the_date_line(tmp_path):
    text = gpx_text(
        [(0, 1, 179.9999), (20, 1, -179.9997)], [(30, 2, 2), (40, 2, 3), (200, 2, 4), (201, 0, 0)]
    )
    (path := tmp_path / "a.gpx").write_text(text)
    track = Track(read_gpx(path))
    assert track.at(T0 + 10) == [pytest.approx((1, -179.9999), abs=1e-9)]
    assert [t for t in (-1, 0, 20, 25, 35, 100, 200, 200.5) if track.at(T0 + t)] == [0, 20, 35, 200]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\r\n" + text.replace("><", ">\r\n<")).encode(),
        lambda text: text.replace("GPX/1/1", "GPX/1/0").replace("Z<", "<").encode(),
        lambda text: text.replace("T14", "T16").replace("Z<", ".000+02:00<").encode(),
    ],
)
def test_files_as_people_save_them(ride, saved):
    clean = read_gpx(ride)
    ride.write_bytes(saved(ride.read_text()))
    assert read_gpx(ride) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE gpx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><gpx>&b;</gpx>', "entities"),
        ("<gpx>" + "<a>" * 100, "nested deeper"),
        ("<kml/>", "not a GPX file"),
        ("<gpx><rte/></gpx>", "no track points"),
        (gpx_text([(0, 1, 1)])[:-9], "half-written"),
        (gpx_text([(0, "nan", 1)]), "lat must be a number"),
        (gpx_text([(0, 1, 1)]).replace("2026-06-21", "21/6"), "is not like"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.gpx").write_text(text)
    with pytest.raises(BadFileError, match=cause):
        read_gpx(path)


def test_a_file_over_the_limit_does_not_stop_the_rest(lookback, ride, tmp_path):
    keep(lookback, sure=shot(15))
    with (tmp_path / "big.gpx").open("wb") as big:
        big.truncate(60_000_000)
    assert "big.gpx: is larger than" in lookback("gpx", big.name, ride, exits=1).stderr
    assert placed(lookback) == {"sure": (15, 15)}


def test_offsets_and_zones_as_people_type_them():
    assert {offset_s(it) for it in ("-1:30:00", "-1h30m", "- 1H 30 min", "-5400", "-5400,0s")} == {-5400}
    for unclear in ("1:30", "1h30", "", "-", "1 30", "nan"):
        with pytest.raises(ValueError, match="is not like"):
            offset_s(unclear)
    assert {time_zone(it).utcoffset(START) for it in ("+2", "UTC+02:00", "+0200")} == {timedelta(hours=2)}
