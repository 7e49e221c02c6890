import numpy as np
import pytest

from vision.places.sites import likely, near

NAN = np.nan


@pytest.mark.parametrize(
    ("stored", "site", "is_near"),
    [
        ((50, 8), (50.0005, 8.0005), True),
        ((50, 8), (50.002, 8), False),
        ((0, 8), (0, 8.002), False),
        ((80, 8), (80, 8.002), True),  # meridians close in
        ((-17, 179.9999), (-17, -179.9999), True),
        ((NAN, NAN), (50, 8), False),
        ((50, 8), (NAN, NAN), False),
    ],
)
def test_near(stored, site, is_near):
    assert near(np.array([[*stored, NAN]]), np.array([*site, NAN])).tolist() == [is_near]


@pytest.mark.parametrize(
    ("site", "rows"),
    [
        ((50, 8, 10), [0]),
        ((50, 8, 90), [0, 1]),
        ((NAN, NAN, 10), [0, 2]),
        ((9, 9, 170), [1]),
        ((9, 9, NAN), []),
    ],
)
def test_each_hint_counts_as_far_as_it_fits(site, rows):
    sites = np.array([(50, 8, 350), (50, 8, 180), (51, 8, 0), (NAN, NAN, NAN)])
    assert np.flatnonzero(likely(sites, np.array(site))).tolist() == rows
