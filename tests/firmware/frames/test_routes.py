import math
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES, SITES
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.analysis.results import FLAGS, LABELS
from firmware.analysis.results import PLACE as FOUND
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.frames.arrivals import Arrivals
from firmware.frames.north import EARTH_RADIUS_M
from firmware.frames.routes import routes
from firmware.frames.selecting import Frames, Selection
from firmware.report.privacy import Candidate, Trim
from firmware.season.stations import note_station
from firmware.teaching import naming
from firmware.teaching.roles import USUAL_NAMES
from store.fact import Draft
from store.records import CLASS, FRAME, GREEN, PLACE
from store.register import id_for
from store.store import Store


def analyst_of(store):
    return Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=False))


def north(metres):
    return [math.degrees(metres / EARTH_RADIUS_M), 8.0]


@pytest.fixture
def ridden(lookback, monkeypatch):
    """Frames with given results. Each row is seconds, metres north, shares and perhaps more."""
    monkeypatch.setattr("firmware.frames.frame.class_names", lambda _: names)
    names = {id_for(CLASS, name): name for name in ("tree", "heather", "sky", "handlebar")}
    with Store(lookback.store) as store:
        naming.add(store.facts, CLASS, list(names.values()))
        naming.add(store.facts, PLACE, ["gate"])
        analyst = analyst_of(store)

        def frames(rows):
            results = analyst.engine.results
            for t_s, metres, shares, *more in rows:
                more = dict(*more)
                moment = {
                    "boot": more.get("boot", "a"),
                    "monotonic_s": t_s,
                    "utc_s": 1.8e9 + t_s,
                    "trusted": True,
                }
                shot = {"photo": "0" * 64, "source": "", "moment": moment, **more.get("shot", {})}
                shot |= {} if metres is None else {"position": north(metres)}
                fact = store.facts.commit([Draft(FRAME, f"{moment['boot']}{t_s}", shot)])[0]
                parts = {
                    LABELS: {key: shares.get(name, 0.0) for key, name in names.items()},
                    FLAGS: more.get("flags", []),
                    FOUND: {
                        part: more.get(name) and id_for(PLACE, more[name])
                        for part, name in (("sure", "place"), ("leaning", "leaning"))
                    },
                }
                results.put(fact.id, results.stamps(), parts)
            return Frames(analyst, catch_up=False)

        yield frames


def test_standing_still_adds_nothing_and_flagged_frames_stay_out(ridden):
    wander = np.random.default_rng(0).uniform(-3, 3, 100)
    rows = [(t, 10 * t, {"tree": 0.2}) for t in range(50)]
    rows += [(50 + t, 500 + off, {"tree": 1.0}) for t, off in enumerate(wander)]
    rows += [(150 + t, 515 + 10 * t, {"tree": 0.2}) for t in range(48)]
    rows += [(198 + t, 995 + 10 * t, {"tree": 1.0}, {"flags": ["dark"]}) for t in range(20)]
    (route,) = routes(ridden(rows))
    assert route.length_m == pytest.approx(1185, abs=5)
    assert route.green_view == pytest.approx(0.2, abs=0.025)  # by frames it would be 0.6
    assert [*route.points][-1].green_view is None


def test_the_rig_is_no_part_of_the_view_and_marks_change_what_is_green(ridden, lookback):
    shares = {"tree": 0.2, "heather": 0.1, "sky": 0.4, "handlebar": 0.2}
    (route,) = routes(ridden([(t, None, shares) for t in range(3)]))
    assert (route.green_view, route.sky_share, route.unknown_share) == pytest.approx((0.25, 0.5, 0.125))
    assert route.length_m is None and "equally" in route.weighting
    assert lookback("classes", "green", "Heather").stdout == "Green: heather, tree.\n"
    assert lookback("classes", "rig", "--no", "handlebar").stdout == "Rig: nothing.\n"
    assert routes(ridden([]))[0].green_view == pytest.approx(0.3)
    lookback("classes", "green", "--no", "heather", "tree")
    assert routes(ridden([]))[0].green_view is None


def test_routes_split_at_gaps_and_by_device_and_leave_out_what_never_moved(ridden):
    rows = [(t, 10 * t, {}) for t in range(4)] + [(t + 0.5, 10 * t, {}, {"boot": "b"}) for t in range(5)]
    rows += [(1000 + t, 10 * t if t in (0, 5) else None, {}) for t in range(6)]  # under trees
    rows += [(2000 + t, t % 2, {}) for t in range(9)]
    rows += [(3000 + t, None, {}, {"shot": {"station": "mast"}}) for t in range(9)]
    assert [route.length_m for route in routes(ridden(rows))] == pytest.approx([30, 40, 50])


def test_a_place_lost_from_sight_for_a_moment_is_one_arrival(ridden):
    seen = {0: "gate", 20: "gate", 40: None, 60: "gate", 80: None, 200: "gate"}
    arrivals = Arrivals()
    for frame in ridden([(t, None, {}, {"place": place}) for t, place in seen.items()]):
        arrivals.add(frame)
    found = arrivals.found
    assert [(each.place, each.key, each.frames) for each in found] == [("gate", "a0", 3), ("gate", "a200", 1)]


def test_neighbours_and_points_are_the_same_across_batches(ridden, monkeypatch):
    monkeypatch.setattr("firmware.frames.selecting.PLACED_AT_ONCE", 2)
    monkeypatch.setattr("firmware.frames.trail.POINTS_A_BLOCK", 4)
    frames = ridden(
        [(t, 10 * t, {}, {"place": "gate" if t == 4 else None, "leaning": "gate"}) for t in range(10)]
    )
    assert [frame.place for frame in frames] == [None, *["gate"] * 7, None, None]
    (route,) = routes(frames)
    assert [(each.key, each.time, each.position) for each in route.points] == [
        (each.fact.key, each.time, each.position) for each in frames
    ]


def test_with_no_fix_a_frame_is_trimmed_by_its_time_or_the_fixes_around_it(ridden):
    metres = [None, None, 0, None, 300, None, 600, 900, None, 1200, None, None]
    frames = ridden([(100 * row, each, {}) for row, each in enumerate(metres)])
    (trim := Trim(routes(frames), 200)).look_through(frames)
    assert [row for row, frame in enumerate(frames) if frame.fact.id not in trim.frame_ids] == [4, 5, 6, 7]


def test_an_example_is_picked_only_where_it_is_known_to_be_away_from_the_door(ridden):
    ride = [(60 * row, 150 * row, {}) for row in range(6)]
    tried_out = [(1000, None, {}, {"boot": "b"}), (2000, 9000, {}, {"boot": "c"})]
    with_no_gps = [(3000 + 100 * row, None, {}, {"boot": "d"}) for row in range(7)]
    frames = ridden(ride + tried_out + with_no_gps)
    every = [Candidate(each.fact.key, each.shot | {"photo": each.fact.key}, None, False) for each in frames]
    trim = Trim(routes(frames), 200)
    assert trim.picked_from(every) == every[2:4]
    assert trim.picked_from([visit := every[7]._replace(is_visit=True)]) == [visit]
    assert Trim(routes(frames), 0).picked_from(every) == every


def test_a_fixed_cameras_days_are_its_own(ridden):
    """The first frame is of 08:00 UTC, which is the evening before in Hawaii."""
    frames = ridden([(t_s, None, {}, {"shot": {"station": "Oak"}}) for t_s in (0, 4 * 3600)])
    note_station(frames.store, {"name": "Oak", "position": [19.7, -155.1], "utc_offset_h": -10})
    (frame,) = Frames(frames.analyst, Selection(until=date(2027, 1, 14)), catch_up=False)
    assert (frame.time.isoformat(), frame.position) == ("2027-01-14T22:00:00-10:00", (19.7, -155.1))


def test_a_taught_handlebar_is_left_out_of_real_labels(lookback, field, tmp_path):
    green = [number for number, name in enumerate(CLASSES) if name in USUAL_NAMES[GREEN]]
    truths = []
    for i, site in enumerate(list(SITES.values())[:3]):
        for folder, turn_deg in (("lessons", 15), ("ride", 0)):
            seen = field.world.render(replace(site, heading_deg=site.heading_deg + turn_deg))
            image, labels, exif = seen.image.copy(), seen.labels.copy(), Image.Exif()
            image[360:], labels[360:] = (40, 40, 45), len(CLASSES)
            exif.get_ifd(0x8769)[0x9003] = f"2026:06:21 14:00:0{i}"
            (tmp_path / folder).mkdir(exist_ok=True)
            Image.fromarray(image).save(tmp_path / folder / f"{i}.jpg", exif=exif)
            if turn_deg:
                Image.fromarray(labels).save(tmp_path / folder / f"{i}.labels.png")
            else:
                truths.append([np.isin(labels[:360], each).mean() for each in (green, CLASSES.index("sky"))])
    (tmp_path / "lessons/classes.txt").write_text("\n".join([*CLASSES, "handlebar"]))
    lookback("import", tmp_path / "lessons", tmp_path / "ride")
    with Store(lookback.store) as store:
        (route,) = routes(Frames(analyst_of(store)))
    assert route.roles.rig == ["handlebar"]
    assert [route.green_view, route.sky_share] == pytest.approx(np.mean(truths, axis=0), abs=0.03)
