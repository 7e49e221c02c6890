"""A fixed camera's card through the real command: what is presumed, and what a person can overrule."""

import csv
import shutil
from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from drivers.simulated import SITES, World
from firmware.cli import main

START = datetime(2026, 4, 1, 12)
BARN, ROCKS = (World().render(SITES[name]).image for name in list(SITES)[:2])


class Card:
    def __init__(self, folder):
        self.folder, self.day, self.rng = folder, 0, np.random.default_rng(0)
        (folder / "card").mkdir()

    def run(self, *words, exits=0):
        done = CliRunner().invoke(main, list(map(str, ["--store", self.folder / "store", *words])))
        assert done.exit_code == exits, done.output
        return done.output

    def shoot(self, image, count=1, days=1, printed=lambda image, time: image):
        paths = []
        for _ in range(count):
            self.day += days
            time = START + timedelta(self.day)
            lit = (image * self.rng.uniform(0.7, 1)).clip(0, 255).astype(np.uint8)
            paths.append(self.folder / f"card/{time:%Y%m%d_%H%M%S}.jpg")
            Image.fromarray(printed(lit, time)).save(paths[-1], quality=90)
        return paths

    def take_in(self):
        self.run("import", self.folder / "card", "--station", "post")
        Image.new("L", (640, 480), 255).save(mask := self.folder / "all.png")
        self.run("regions", "draw", "all", mask, "--on", min((self.folder / "card").iterdir()))

    def table(self, name="greenness"):
        self.run("export", self.folder / "out")
        path = self.folder / f"out/{name}.csv"
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) if path.exists() else []

    def measured_days(self):
        rows = (row for row in self.table() if not row["flags"])
        return [(datetime.fromisoformat(row["local_time"]) - START).days for row in rows]


@pytest.fixture
def card(tmp_path, network):
    return Card(tmp_path)


def crop(rng, cover):
    """Seen from above: new soil and new leaves in each photo, so that no two have a landmark in common."""
    soil, leaves, where = (
        cv2.GaussianBlur(rng.normal(size=(480, 640)), (0, 0), grain) for grain in (1, 3, 6)
    )
    is_leaf = (where > np.quantile(where, 1 - cover))[..., None]
    soil, leaves = (1 + 0.25 * (each / each.std())[..., None] for each in (soil, leaves))
    return np.where(is_leaf, leaves * [70, 130, 50], soil * [130, 100, 80])


@pytest.mark.parametrize("days", [1, 14])
def test_a_crop_that_closes_over_its_soil_is_measured_throughout(card, days):
    for cover in 0.001, 0.001, 0.1, 0.3, 0.6, 0.9, 0.999, 0.999:
        card.shoot(crop(card.rng, cover), days=days)
    card.take_in()
    rows = card.table()
    assert [(row["flags"], row["scene"]) for row in rows] == [("", "1")] * 8
    assert float(rows[0]["gcc"]) == pytest.approx(100 / 310, abs=0.01)
    assert float(rows[-1]["gcc"]) == pytest.approx(130 / 250, abs=0.01)
    assert not card.table("shifts")


def test_a_date_bar_is_in_no_region_and_no_match(card):
    def printed(image, time):
        image[:30], image[-40:] = (0, 255, 0), (0, 255, 0)
        return cv2.putText(image, f"CAMERA 7  21C  {time}", (9, 468), 0, 0.8, (0, 0, 0), 2)

    card.shoot(BARN, 4, printed=printed)
    card.shoot(ROCKS, printed=printed)
    card.shoot(np.roll(BARN, 20, axis=1), 3, printed=printed)
    card.take_in()
    green = BARN[36:-46].mean(axis=(0, 1))
    assert card.measured_days() == [1, 2, 3, 4, 6, 7, 8]
    assert float(card.table()[0]["gcc"]) == pytest.approx(green[1] / green.sum(), abs=0.003)
    assert [float(row["moved_px"]) for row in card.table("shifts")] == pytest.approx([20], abs=0.5)


def test_a_second_pass_reads_no_photo(card):
    card.shoot(BARN, 4, printed=lambda image, _: np.vstack([image[:-40], image[-40:] * 0]))
    card.take_in()
    first = card.run("regions", "list", "--dates", "--json")
    shutil.rmtree(card.folder / "store/photos")
    assert card.run("regions", "list", "--dates", "--json") == first


def test_an_infrared_night_has_no_greenness(card):
    card.shoot(BARN, 2)
    card.shoot(BARN.mean(axis=2, keepdims=True).repeat(3, axis=2))
    card.take_in()
    assert [row["flags"] for row in card.table()] == ["", "", "no colour"]


def test_a_frame_can_be_called_good_or_bad_and_left_to_lookback_again(card):
    _, clear, _ = card.shoot(BARN, 3)
    (misty,), (stray,) = card.shoot(BARN * 0.25 + 150), card.shoot(ROCKS)
    card.shoot(BARN)
    card.take_in()
    assert card.measured_days() == [1, 2, 3, 6]
    assert "2 of 6 frames: fogged (1), stray (1)" in card.run("shifts")
    card.run("overrule", "good", misty, stray)
    card.run("overrule", "bad", clear)
    assert "already" in card.run("overrule", "bad", clear)
    assert card.measured_days() == [1, 3, 4, 5, 6]
    assert [row["flags"] for row in card.table("frames")] == ["", "marked bad", "", "", "", ""]
    listed = card.run("shifts", "--frames").splitlines()[1]
    assert listed.endswith("2026-04-03 12:00  marked bad")
    card.run("overrule", "auto", listed.split()[0])
    assert card.measured_days() == [1, 2, 3, 4, 5, 6]
    assert "which frames are good" in card.run("undo")
    card.run("undo")
    card.run("undo")
    assert card.measured_days() == [1, 2, 3, 6]


def test_two_scenes_can_be_made_one(card):
    before, after = card.shoot(BARN, 3), card.shoot(ROCKS, 3)
    card.shoot(np.roll(ROCKS, 20, axis=1), 3)
    card.take_in()
    assert card.measured_days() == [1, 2, 3]
    assert "scene 2 begins" in card.run("shifts")
    card.run("overrule", "same", after[1], before[0])
    assert [(row["scene"], row["series"]) for row in card.table()] == [("1", "1")] * 9
    assert [float(row["moved_px"]) for row in card.table("shifts")] == pytest.approx([20], abs=0.5)


@pytest.mark.parametrize(("right_px", "moved_px", "days"), [(0, "", 3), (4, "4.0", 4)])
def test_a_move_that_a_person_knows_of_is_measured_or_begins_a_scene(card, right_px, moved_px, days):
    (first, *_), (after,) = card.shoot(BARN, 3), card.shoot(np.roll(BARN, right_px, axis=1))
    card.take_in()
    assert not card.table("shifts")
    assert "first frame" in card.run("overrule", "moved", first, exits=1)
    card.run("overrule", "moved", after)
    assert [row["moved_px"] for row in card.table("shifts")] == [moved_px]
    assert len(card.measured_days()) == days
    card.run("overrule", "same", first, after)
    assert not card.table("shifts")
    assert len(card.measured_days()) == 4


def test_a_view_that_is_lost_overnight_is_somewhere_else_though_its_layout_is_alike(card):
    card.shoot(crop(card.rng, 0.001), 3)
    card.shoot(crop(card.rng, 0.999), 3)
    card.take_in()
    assert card.measured_days() == [1, 2, 3]
    assert "scene 2 begins" in card.run("shifts")


def test_calling_frames_good_joins_no_scenes_and_a_stray_joins_none(card):
    frames = card.shoot(BARN, 3) + card.shoot(ROCKS, 3)
    (stray,) = card.shoot(crop(card.rng, 0.5))
    card.take_in()
    card.run("overrule", "good", *frames)
    assert card.measured_days() == [1, 2, 3]
    assert "is a stray" in card.run("overrule", "same", frames[0], stray, exits=1)


def test_rulings_still_count_after_a_prune(card):
    frames = card.shoot(BARN, 3) + card.shoot(BARN * 0.25 + 150) + card.shoot(BARN)
    card.take_in()
    card.run("overrule", "bad", frames[2])
    card.run("prune", "--before", "2026-05-01", "--yes")
    assert card.measured_days() == [1, 2, 5]
    card.run("overrule", "auto", frames[2])
    card.run("overrule", "good", frames[3])
    assert card.measured_days() == [1, 2, 3, 4, 5]
    assert "pruned" in card.run("overrule", "moved", frames[4], exits=1)


def test_frames_with_no_time_are_listed_by_name(card):
    for number, path in enumerate(card.shoot(BARN, 2) + card.shoot(BARN * 0.05)):
        path.rename(path.with_name(f"IMG_{number}.jpg"))
    card.run("import", card.folder / "card", "--station", "post")
    assert "IMG_2.jpg  dark" in card.run("shifts", "--frames")
