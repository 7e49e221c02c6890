"""Which day a visit belongs to, the way to a place, and steadied advice."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from firmware.frames import north
from firmware.handheld.walking import facing_magnetic_deg
from firmware.places import rounds
from firmware.places.guiding import Steadier
from store.facts import Facts
from vision.geometry import Pose
from vision.guidance import PICTURE, Advice

NOW_S = datetime.fromisoformat("2026-06-21T14:00+12:00").timestamp()
AUCKLAND, BY_SUN = ZoneInfo("Pacific/Auckland"), rounds.local_zone(None, (-37, 175))


@pytest.mark.parametrize(
    ("hours_ago", "boot", "was_trusted", "is_trusted", "zone", "expected"),
    [
        (13, "old", True, True, AUCKLAND, True),  # yesterday in UTC
        (15, "old", True, True, AUCKLAND, False),
        (13, "old", True, True, BY_SUN, True),
        (15, "this", True, True, BY_SUN, False),
        (11, "old", True, True, None, True),
        (13, "old", True, True, None, False),
        (-1, "old", True, True, AUCKLAND, False),
        (1, "old", False, True, AUCKLAND, False),
        (1, "old", True, False, AUCKLAND, False),  # a clock that stood still while the device was off
        (1, "this", False, False, AUCKLAND, True),
        (13, "this", False, False, AUCKLAND, False),
    ],
)
def test_today(tmp_path, hours_ago, boot, was_trusted, is_trusted, zone, expected):
    now, ago_s = {"boot": "this", "monotonic_s": 1e5, "utc_s": NOW_S, "trusted": is_trusted}, 3600 * hours_ago
    then = {"boot": boot, "monotonic_s": 1e5 - ago_s, "utc_s": NOW_S - ago_s, "trusted": was_trusted}
    assert rounds.is_today(Facts(tmp_path), {"moment": then}, now, zone) == expected


@pytest.mark.parametrize(
    ("here", "there", "km", "degrees"),
    [
        ((0, 179.5), (0, -179.5), 111.19, 90),
        ((10, 5), (9, 5), 111.19, 180),
        ((0, 0), (45, -90), 10007.5, 315),
    ],
)
def test_the_way(here, there, km, degrees):
    metres, bearing = north.way(here, there)
    assert (metres / 1000, bearing.degrees) == pytest.approx((km, degrees), rel=1e-4)


@pytest.mark.parametrize("pitch_deg", [20, -30, -60, -90])
def test_a_device_faces_the_same_way_upright_or_flat(pitch_deg):
    assert facing_magnetic_deg(Pose.from_angles(pitch_deg, 0, heading_deg=250)) == pytest.approx(250)


def test_one_stray_frame_never_sends_a_person_the_wrong_way():
    steadier = Steadier()
    said = [steadier.add(Advice(PICTURE, step_right=way)).step_right for way in (1, 1, -1, 1, 1, 1, 0)]
    assert said == [0, 1, 0, 0, 0, 1, 0]
