import logging
import shutil
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
import simplejpeg

from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.season import ledger, shifts
from firmware.season.freezing import references
from firmware.season.measuring import Measurer
from firmware.season.stations import note_station
from firmware.season.timeline import Timeline
from firmware.teaching import naming
from firmware.upkeep.deleting import purge
from store.fact import Draft
from store.records import CLASS, CLOCK, DELETION, FRAME, PRUNED
from store.store import Store
from vision.flow import moved
from vision.registration.fixed_view import apart_px
from vision.registration.turn_fit import fitted

START = datetime(2026, 4, 1, tzinfo=UTC)


def scene(seed):
    rng = np.random.default_rng(seed)
    image = np.full((400, 520, 3), 120, np.uint8)
    for _ in range(1200):
        corners = rng.integers(0, 520, 2) + rng.integers(-14, 15, (3, 2))
        cv2.fillConvexPoly(image, corners, rng.integers(10, 245, 3).tolist(), cv2.LINE_AA)
    return image


HERE, THERE = scene(1), scene(2)
# Each has a layout of its own: a sky, or a wall.
HERE[:170], THERE[:, :200] = (150, 180, 230), (90, 60, 50)


def aimed(right_px=0.0, roll_deg=0.0):
    """The true homography, in shares; the slide is at 640x480."""
    turn = np.vstack([cv2.getRotationMatrix2D((320, 240), roll_deg, 1), [0, 0, 1]])
    turn[0, 2] += right_px
    return np.diag([1 / 640, 1 / 480, 1]) @ turn @ np.diag([640, 480, 1])


def photo(right_px=0.0, roll_deg=0.0, world=HERE):
    pixels = np.array([[320, 0, -0.5], [0, 240, -0.5], [0, 0, 1]])
    matrix = (
        pixels @ aimed(right_px, roll_deg) @ np.linalg.inv(pixels) @ [[1, 0, -100], [0, 1, -80], [0, 0, 1]]
    )
    return cv2.warpPerspective(world, matrix, (320, 240))


class Camera:
    def __init__(self, folder):
        self.folder, self.hour, self.rng = folder, 0, np.random.default_rng(0)
        self.open()

    def open(self):
        self.store = Store(self.folder)
        self.analyst = Analyst(Engine(self.store, "paper", Feedback(), default_model_folder(), fetch=True))

    def shoot(self, image, count=1, hours=1, **more):
        drafts = []
        for _ in range(count):
            noisy = image * self.rng.uniform(0.8, 1) + self.rng.normal(0, 2, (240, 320, 1))
            digest = self.store.photos.put(simplejpeg.encode_jpeg(noisy.clip(0, 255).astype(np.uint8)))
            self.hour += hours
            taken = (START + timedelta(hours=self.hour)).isoformat()
            shot = {"photo": digest, "source": "test", "station": "oak", "taken": taken}
            drafts.append(Draft(FRAME, digest, shot | more))
        return self.store.facts.commit(drafts)

    def track(self):
        return shifts.track(self.analyst, "oak")

    def told(self):
        track = self.track()
        views = [
            (view.first.id, np.array(view.from_reference).tolist(), view.is_drift) for view in track.views
        ]
        ids = self.store.facts.index.standing_ids(FRAME)
        return views, {each: (track.view_of(each), track.flags_of(each)) for each in ids}

    def rebuilt(self):
        self.store.__exit__()
        shutil.rmtree(self.folder / "derived")
        self.open()
        return self.told()


@pytest.fixture
def camera(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "CHECKPOINT_EVERY", 4)
    camera = Camera(tmp_path / "store")
    yield camera
    camera.store.__exit__()


@pytest.mark.parametrize(("right_px", "roll_deg"), [(2, 0), (9, 0), (0, 2), (-120, 6)])
def test_a_move_is_measured_dated_and_logged_once(camera, caplog, right_px, roll_deg):
    caplog.set_level(logging.INFO)
    before, after = camera.shoot(photo(), 3), camera.shoot(photo(right_px, roll_deg), 2)
    assert not camera.track().moves
    camera.shoot(photo(right_px, roll_deg), 3)
    camera.track()
    track = camera.track()
    _, view = track.views
    assert (track.views[0].first, view.first, view.is_drift) == (before[0], after[0], False)
    assert apart_px(view.from_reference, aimed(right_px, roll_deg)) < 0.3
    assert view.moved_px == pytest.approx(apart_px(np.eye(3), aimed(right_px, roll_deg)), abs=0.3)
    assert [(track.view_of(each.id), track.flags_of(each.id)) for each in (before[-1], after[0])] == [
        (0, []),
        (1, []),
    ]
    assert caplog.text.count("oak: the view moved by") == 1


def test_jolts_strays_fog_night_snow_and_clouds_are_no_moves(camera):
    snowy = photo()
    snowy[110:] = 235
    clouded = np.vstack([photo(8)[:140], photo()[140:]])
    spells = [
        (photo(), 3, []),
        (photo(30), 1, []),
        (photo(), 1, []),
        (photo() * 0.3 + 130, 6, ["fogged"]),
        (photo() * 0.08, 6, ["dark"]),
        (photo(world=THERE), 6, ["stray"]),  # a night by lamplight
        (snowy, 6, []),
        (clouded, 6, []),
    ]
    frames = [(each, flags) for image, count, flags in spells for each in camera.shoot(image, count)]
    track = camera.track()
    assert not track.moves
    assert apart_px(track.views[track.view_of(frames[3][0].id)].from_reference, aimed(30)) < 0.3
    assert {track.views[track.view_of(each.id)].from_reference[0, 2] for each, _ in frames[4:]} == {0}
    assert [track.flags_of(each.id) for each, _ in frames] == [flags for _, flags in frames]


SNOWED = np.vstack([THERE[:150], THERE[150:].mean(axis=2, keepdims=True).repeat(3, 2) * 0.6 + 110])
SNOWED = SNOWED.clip(0, 255).astype(np.uint8)  # with no landmark left
LAMPLIT = (scene(3) * [1, 0.7, 0.3]).astype(np.uint8)
LAMPLIT[:, :200] = LAMPLIT[:, 340:] = LAMPLIT[250:] = 10


@pytest.mark.parametrize("day", [photo(world=SNOWED), photo() * 0.3 + 130], ids=["snow", "fog"])
def test_white_days_and_lamplit_nights_are_no_move_however_long(camera, day):
    camera.shoot(photo(), 3, hours=200)
    hidden = [each for image in [day, photo(world=LAMPLIT)] * 3 for each in camera.shoot(image, 2, hours=6)]
    track = camera.track()
    assert len(track.views) == 1
    assert all(track.flags_of(each.id) for each in hidden)


def test_days_of_white_are_logged_once(camera, caplog):
    caplog.set_level(logging.INFO)
    for image, hours in (photo(), 200), (photo(world=SNOWED), 12), (photo(world=SNOWED), 12):
        camera.shoot(image, 3, hours)
        camera.track()
    assert caplog.text.count("has not been seen for a day") == 1


def test_a_camera_turned_under_snow_is_noticed_at_the_thaw(camera):
    camera.shoot(photo(), 3, hours=200)
    snowy, bare = (camera.shoot(photo(world=each), 3, hours=12) for each in (SNOWED, THERE))
    track = camera.track()
    assert len({view.scene for view in track.views}) == len(track.views) == 2
    assert track.flags_of(bare[-1].id) == []
    assert all(track.flags_of(each.id) or track.view_of(each.id) for each in snowy)


def test_a_camera_turned_to_a_plain_scene_is_not_in_fog(camera):
    camera.shoot(photo(), 3)
    away = camera.shoot(photo(world=THERE) * 0.2 + [50, 100, 30], 3, hours=12)
    assert [view.first for view in camera.track().views[1:]] == away[:1]


def test_what_stood_before_the_camera_for_days_proves_no_move(camera):
    camera.shoot(photo(), 3)
    hidden, back = camera.shoot(photo(world=THERE), 4, hours=12), camera.shoot(photo(), 3)
    track = camera.track()
    assert len(track.views) == 1
    assert [track.flags_of(each.id) for each in hidden + back] == [["stray"]] * 4 + [[]] * 3


def test_drift_is_followed_while_the_whole_scene_changes(camera):
    worlds = (np.hstack([THERE[:, : 100 + 5 * day], HERE[:, 100 + 5 * day :]]) for day in range(80))
    frames = [camera.shoot(photo(0.08 * day, world=world))[0] for day, world in enumerate(worlds)]
    views = (track := camera.track()).views
    assert len(views) > 4
    assert all(view.is_drift for view in views[1:])
    for day, frame in enumerate(frames):
        assert apart_px(views[track.view_of(frame.id)].from_reference, aimed(0.08 * day)) < 1


@pytest.mark.parametrize(("hfov_deg", "zoom"), [(30, 1), (60, 1.01), (100, 1)])
def test_a_turn_holds_over_a_blank_sky_whatever_the_lens(hfov_deg, zoom):
    rng, focal = np.random.default_rng(hfov_deg), 0.5 / np.tan(np.radians(hfov_deg / 2))
    lens = np.array([[focal, 0, 0.5], [0, focal * 4 / 3, 0.5], [0, 0, 1]])
    truth = lens @ np.diag([zoom, zoom, 1]) @ cv2.Rodrigues(np.radians([2, -4, 3]))[0] @ np.linalg.inv(lens)
    for _ in range(20):
        starts = rng.uniform([0, 0.7], [1, 0.9], (50, 2))
        ends = moved(truth, starts) + rng.normal(0, 0.3, (50, 2)) / [640, 480]
        assert (
            apart_px(
                fitted(truth, starts, ends, np.ones(50, bool), (4 / 3, 4 / 3), 0.24 / 640, True)[0], truth
            )
            < 1
        )


def test_a_camera_that_looks_elsewhere_for_a_day_is_lost_until_it_looks_back(camera):
    camera.shoot(photo(), 3)
    away, back = camera.shoot(photo(world=THERE), 4, hours=12), camera.shoot(photo(20), 3)
    first, lost, found = camera.track().views
    assert (lost.first, lost.moved_px, found.first) == (away[0], None, back[0])
    assert lost.scene != first.scene == found.scene
    assert apart_px(found.from_reference, aimed(20)) < 0.3


@pytest.mark.parametrize(("heading_deg", "turns_deg"), [(90, [None, 90]), (0, [None])])
def test_the_imu_tells_a_turn_from_a_view_changed_past_knowing(camera, heading_deg, turns_deg):
    level = {"pitch_deg": 0, "roll_deg": 0}
    camera.shoot(photo(), 3, pose=level | {"heading_deg": 0})
    hours = 1 if heading_deg else 12
    after = camera.shoot(photo(world=THERE), 4, hours, pose=level | {"heading_deg": heading_deg})
    track = camera.track()
    assert [view.turned_deg for view in track.views] == pytest.approx(turns_deg)
    assert not any(track.flags_of(each.id) for each in after)


def test_a_frame_from_before_the_camera_was_put_up_is_not_the_reference(camera):
    (early,), later = camera.shoot(photo(world=THERE)), camera.shoot(photo(), 3)
    track = camera.track()
    assert (track.views[0].first, len(track.views), track.flags_of(early.id)) == (later[0], 1, ["stray"])


@pytest.mark.parametrize(("days", "scenes"), [(14, 1), (15, 2)])
def test_regions_are_frozen_in_the_main_scene_and_in_any_that_lasted(camera, days, scenes):
    camera.shoot(photo(), days, hours=24)
    later = camera.shoot(photo(world=THERE), 20, hours=12)
    note_station(camera.store, {"name": "oak"})
    naming.add(camera.store.facts, CLASS, ["tree"])
    timeline = Timeline(camera.store, "oak", camera.track())
    (chosen,) = references(timeline).values()
    assert len(chosen) == 5 * scenes
    assert {each.id for each in chosen[-5:]} < {each.id for each in later}


def test_a_new_frame_costs_that_frame_alone(camera, monkeypatch):
    camera.shoot(photo(), 6)
    camera.track()
    measured, seen = [], Measurer.seen
    monkeypatch.setattr(Measurer, "seen", lambda *given: measured.append(given[2].id) or seen(*given))
    monkeypatch.setattr(ledger, "frames_of", None)
    camera.store.facts.commit([Draft(CLOCK, "boot", {"monotonic_s": 0, "utc_s": 2e9, "source": "system"})])
    (new,) = camera.shoot(photo())
    camera.track()
    camera.track()
    assert measured == [new.id]


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_a_rebuild(camera, seed):
    rng, frames = np.random.default_rng(seed), []
    for _ in range(7):
        camera.hour += int(rng.choice([0, 0, -7, -100])) + 0.01
        frames += camera.shoot(photo(rng.choice([0, 2, 8])), rng.integers(1, 6))
        camera.track()
        if rng.random() < 0.4:
            gone = frames.pop(rng.integers(len(frames)))
            camera.store.facts.commit([Draft(DELETION, gone.key, gone.value["photo"])])
    assert camera.told() == camera.rebuilt()


def test_a_deletion_that_is_undone_leaves_no_trace(camera):
    frames = camera.shoot(photo(), 3) + camera.shoot(photo(9), 5)
    before = camera.told()
    for is_deleted in True, False:
        camera.store.facts.commit(
            [Draft(DELETION, each.key, each.value["photo"] if is_deleted else None) for each in frames[4:6]]
        )
        camera.track()
    assert camera.told() == before
    assert [camera.track().ledger.entry(each.id)["number"] for each in frames] == list(range(8))


def test_pruned_frames_keep_their_views(camera):
    frames = camera.shoot(photo(), 5) + camera.shoot(photo() * 0.3 + 130) + camera.shoot(photo(9), 6)
    before, track = camera.told(), camera.track()
    pruned = [each for each in frames if each.value["photo"] not in shifts.needed_photos(track)]
    assert len(pruned) == 8
    for frame in pruned:
        camera.store.facts.commit([Draft(PRUNED, frame.key, {"shift": shifts.kept_for(track, frame.id)})])
        camera.store.photos.path(frame.value["photo"]).unlink()
    assert camera.rebuilt() == before
    camera.hour = -10
    camera.shoot(photo(-6), 3)
    assert [round(view.moved_px) for view in camera.track().views] == [0, 6, 9]


@pytest.mark.parametrize("number", [0, 9])
def test_nothing_is_left_of_a_frame_once_it_is_purged(camera, number):
    gone, store = (camera.shoot(photo(), 5) + camera.shoot(photo(9), 5))[number], camera.store
    camera.track()
    store.facts.commit([Draft(DELETION, gone.key, gone.value["photo"])])
    purge(store)
    for key, value in store.derived._db.walk("values", b"shift/"):
        # Another frame's entry may name it, as what that frame was measured against.
        assert gone.id.encode() not in (key if b'"seen"' in value else key + value)
    assert camera.told() == camera.rebuilt()


def test_a_damaged_photo_is_flagged_until_it_is_mended(camera):
    frames = camera.shoot(photo(), 6)
    path = camera.store.photos.path(frames[1].value["photo"])
    jpeg = path.read_bytes()
    path.unlink()
    assert camera.track().flags_of(frames[1].id) == ["unreadable"]
    camera.store.photos.put(jpeg)
    assert camera.track().flags_of(frames[1].id) == []
