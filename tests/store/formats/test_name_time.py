from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from store.formats.name_time import time_in_name

SPELLINGS = [
    "site_%Y_%m_%d_%H%M%S",
    "cam2_%Y_%m_%d_%H%M%S-2",
    "%Y%m%d_%H%M%S",
    "IMG_%Y%m%d_%H%M%S_1",
    "IMG_%Y%m%d_%H%M%S123",
    "%Y%m%dT%H%M%S",
    "01-%Y%m%d%H%M%S-00",
    "192.168.1.64_01_%Y%m%d%H%M%S123_TIMING",
    "%Y-%m-%d %H.%M.%S",
    "%Y-%m-%dT%H-%M-%S",
    "%Y-%m-%d %H:%M:%S.250",
    "%Y.%m.%d_%Hh%Mm%Ss",
    "Photo %Y-%m-%d at %I.%M.%S %p",
    "Ridge__%Y-%m-%d__%H-%M-%S(1)",
    "%d%b%Y_%H%M%S",
    "%B %d, %Y %H-%M-%S",
    "set up 20140301 %Y%m%d_%H%M%S",
]
TIMES = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)).map(lambda it: it.replace(microsecond=0))


@given(TIMES)
def test_every_spelling_gives_its_time(time):
    assert {it: time_in_name(time.strftime(it)) for it in SPELLINGS} == dict.fromkeys(SPELLINGS, (time, True))


@given(TIMES, st.sampled_from(["%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y"]), st.sampled_from(["-", "_", " "]))
def test_a_date_that_ends_in_its_year_is_read_only_if_it_has_one_meaning(time, date, gap):
    found = time_in_name(time.strftime(f"{date}{gap}%H-%M-%S"))
    assert found == ((time, True) if time.day > 12 or time.day == time.month else None)


@pytest.mark.parametrize(
    ("name", "time", "has_clock"),
    [
        ("2015-01-31", "2015-01-31T12:00:00", False),
        ("plot7 2015-1-3 (2)", "2015-01-03T12:00:00", False),
        ("IMG-20150131-WA0001", "2015-01-31T12:00:00", False),
        ("20150131_001", "2015-01-31T12:00:00", False),
        ("2015-01-31_0915", "2015-01-31T09:15:00", True),
        ("201501310915", "2015-01-31T09:15:00", True),
        ("2015-01-31 at 9.15.02\u202fPM", "2015-01-31T21:15:02", True),
        ("20150131T091502Z", "2015-01-31T09:15:02+00:00", True),
        ("2015-01-31T09-15-02+0530", "2015-01-31T09:15:02+05:30", True),
        ("20150131_091502-0001", "2015-01-31T09:15:02", True),
    ],
)
def test_names_that_give_less_or_more(name, time, has_clock):
    found = time_in_name(name)
    assert (found.time.isoformat(), found.has_clock) == (time, has_clock)


@pytest.mark.parametrize(
    "name",
    [
        *("IMG_0001", "01252015", "1420113669", "150131_120109", "15-01-31", "2015-02-30", "2015-01", ""),
        *("01-02-2015", "01-02-2015_120109", "201101120109", "20150101-20150301"),
    ],
)
def test_no_time_is_guessed(name):
    assert time_in_name(name) is None


@given(st.text("0129-_. :+TZhmapr٣", max_size=30))
def test_no_name_fails(name):
    found = time_in_name(name)
    assert found is None or 1900 <= found.time.year < 2100
