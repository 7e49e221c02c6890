import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from firmware.frames.sun import sun_elevation_deg
from firmware.mounted.schedule import Schedule, standard_offset_h
from firmware.settings import Mounted

ZURICH, SVALBARD = (47.37, 8.54), (78.22, 15.65)


def shots(day, zone="Europe/Zurich", position=None, **settings):
    zone = ZoneInfo(zone)
    schedule, start = Schedule(Mounted(**settings), zone, position), datetime.fromisoformat(day)
    at_s, end_s = (each.replace(tzinfo=zone).timestamp() - 1 for each in (start, start + timedelta(1)))
    found = []
    while (at_s := schedule.after(at_s)) <= end_s:
        found.append(f"{datetime.fromtimestamp(at_s, zone):%H:%M}")
    return found


def test_the_solstice_sun_stands_where_geometry_puts_it():
    noon = datetime(2026, 6, 21, 11, 28, tzinfo=UTC)
    assert sun_elevation_deg(ZURICH, noon) == pytest.approx(90 - 47.37 + 23.44, abs=0.05)
    assert sun_elevation_deg((-47.37, 8.54), noon.timestamp()) == pytest.approx(90 - 47.37 - 23.44, abs=0.05)


@pytest.mark.parametrize(("day", "count"), [("2026-03-29", 46), ("2026-06-01", 48), ("2026-10-25", 50)])
def test_daylight_saving_leaves_no_gap_and_keeps_the_wall_clock(day, count):
    assert len(shots(day)) == count
    assert shots(day, interval_s=21_600) == ["00:00", "06:00", "12:00", "18:00"]
    assert len(shots(day, hours="2:30")) == 1


@pytest.mark.parametrize("hours", ["6:00-8:00", " 06.00 \u2013 08.00", "6 TO 8", "0600-0800"])
def test_hours_as_people_type_them(hours):
    assert shots("2026-06-01", hours=hours, interval_s=3600) == ["06:00", "07:00", "08:00"]


@pytest.mark.parametrize("hours", ["6am-8pm", "6-25", "6-6", "6-8-10", "6:75-8", "6-"])
def test_other_hours_are_refused(hours):
    with pytest.raises(ValueError, match="6:00-20:00"):
        Mounted(hours=hours)


def test_hours_may_run_past_midnight():
    assert shots("2026-06-01", hours="23:00-1:00", interval_s=3600) == ["00:00", "01:00", "23:00"]


def test_polar_day_and_night():
    assert len(shots("2026-06-21", "Europe/Oslo", SVALBARD)) == 48
    dawn_s = Schedule(Mounted(), UTC, SVALBARD).after(datetime(2026, 12, 1, tzinfo=UTC).timestamp())
    assert f"{datetime.fromtimestamp(dawn_s, UTC):%m-%d}" in ("01-29", "01-30", "01-31")
    assert Schedule(Mounted(hours="12:00", lowest_sun_deg=60), UTC, SVALBARD).after(1.8e9) is None


def test_an_interval_that_steps_over_the_light_gets_the_brightest_moment():
    assert shots("2026-06-01", position=ZURICH, interval_s=86_400) == ["13:20"]


def test_skipping_the_dark_misses_no_shot():
    rng = random.Random(0)
    for _ in range(20):
        position = rng.uniform(-55, 55), rng.uniform(-180, 180)
        at_s, interval_s = rng.randrange(1_770_000_000, 1_800_000_000), rng.choice([120, 900, 3600])
        expected_s = (at_s // interval_s + 1) * interval_s
        while sun_elevation_deg(position, expected_s) < -6:
            expected_s += interval_s
        assert Schedule(Mounted(interval_s), UTC, position).after(at_s) == expected_s


@pytest.mark.parametrize(
    ("zone", "hours"), [("Europe/Dublin", 0), ("Australia/Adelaide", 9.5), ("America/Denver", -7)]
)
def test_standard_time(zone, hours):
    assert standard_offset_h(ZoneInfo(zone), 1.8e9) == hours
