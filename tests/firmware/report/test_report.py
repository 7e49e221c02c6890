import base64
import csv
import io
import re
import shutil
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from drivers.simulated import SITES, World
from drivers.simulated.season import Autumn
from firmware.cli import main
from firmware.frames.trail import Point
from firmware.report.cover import MOST_POINTS, binned
from firmware.report.embedding import MOST_BYTES, embedded
from firmware.report.places import largest_change
from firmware.report.privacy import Trim
from firmware.report.walks import drawn
from firmware.teaching.teacher import Teacher
from firmware.upkeep.revisions import revision_of
from store.records import VIEW
from store.register import Register
from store.store import Store
from tests import estate
from tests.firmware.conftest import Lookback

STATION, PLACE, TITLE = "<b>=1+1 $x$", "$x$ <b>Rocks", "</title><b>=1+1"
DAYS = [31, 32, 33, 34, 35, 36, 37, 43, 44]  # knocked before day 35, with a gap after day 37


@pytest.fixture(scope="module")
def made(taught_store, tmp_path_factory):
    lookback = Lookback(tmp_path_factory.mktemp("report"))
    shutil.copytree(taught_store, lookback.store)
    with Store(lookback.store) as store:
        autumn = Autumn(foggy_share=0)
        estate.season(store, STATION, DAYS, autumn=autumn)
        estate.add(store, np.zeros((480, 640, 3), "uint8"), autumn.start + timedelta(33), station=STATION)
        estate.visits(store, PLACE)
        estate.walk(store)
        lookback.revision = revision_of(store)
    lookback.page = lookback.folder / "report.html"
    lookback("report", lookback.page, "--title", TITLE)
    return lookback


def pictures_in(path):
    found = re.findall(r"data:image/\w+;base64,([^\"]+)", path.read_text("utf-8"))
    return [base64.b64decode(each) for each in found]


def words_in(path):
    return " ".join(re.sub(r"data:[^\"]+", "", path.read_text("utf-8")).split())


def apart_px(one, other):
    """Of their middles."""
    greys = (np.float32(np.array(each.convert("L"))[100:380, 120:520]) for each in (one, other))
    return np.hypot(*cv2.phaseCorrelate(*greys, cv2.createHanningWindow((400, 280), cv2.CV_32F))[0])


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_works_in_a_browser(made, page, width):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(made.page.as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [made.page.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.title() == page.inner_text("h1") == TITLE
    assert STATION in page.inner_text("#summary")
    assert PLACE in page.locator("#places h3").all_inner_texts()

    slider = page.locator("#season-1 .slider")
    stage, handle = slider.locator(".stage"), slider.locator("input")

    def edge_px():
        """The knock left a dark edge at the top of the later photos."""
        return (np.array(Image.open(io.BytesIO(stage.screenshot())).convert("L"))[2:6] < 60).sum()

    handle.press("End")
    before = edge_px()
    handle.press("Home")
    assert edge_px() > before + 500
    slider.locator("select").last.select_option(index=1)
    assert edge_px() < before + 100
    stage.click(position={"x": stage.bounding_box()["width"] * 0.75, "y": 50})
    assert handle.input_value() == "75"


def test_it_tells_of_gaps_shifts_flags_and_its_revision(made):
    words = words_in(made.page)
    assert "No frames between 8 Oct 2026 and 14 Oct 2026" in words
    assert "By 6 Oct 2026 the view had moved 26 pixels" in words
    assert "Left out of the figures: 1 " in words
    assert made.revision in words


def test_a_places_photos_lie_on_its_first(made):
    article = made.page.read_text("utf-8").split("Rocks</bdi></h3>")[1].split("</figure>")[0]
    first, *later = (
        Image.open(io.BytesIO(base64.b64decode(each))) for each in re.findall(r'base64,([^"]+)', article)
    )
    assert len(later) >= 2
    assert all(apart_px(first, each) < 1 for each in later[-2:])


def has_a_marked_photo(path):
    photos = (np.array(Image.open(io.BytesIO(each)).convert("RGB"), int) for each in pictures_in(path))
    return any((each[:100, :, [0, 2]].min(axis=2) - each[:100, :, 1] > 40).mean() > 0.5 for each in photos)


def test_nothing_private_leaves_unless_asked_for(made):
    words = words_in(made.page)
    assert not re.search(r"33\.8|151\.2|42\.5|75\.0|secret|\.jpg", words, re.IGNORECASE)
    assert made.folder.name + "/" not in words
    assert not any(b"Secret" in each or b"Exif" in each for each in pictures_in(made.page))
    day = "--since", "2026-09-20", "--until", "2026-09-20"
    made("report", walk := made.folder / "walk.html", *day)
    assert not has_a_marked_photo(walk)
    assert "A photo tinted" in words_in(walk)
    made("report", walk, *day, "--coordinates", "--trim", 0)
    assert has_a_marked_photo(walk)
    assert re.search(r"-33\.8\d{4}, 151\.2\d{4}", words_in(walk))


@pytest.mark.parametrize("door", [(51, -1), (-34, 179.999)])
def test_a_route_is_trimmed_wherever_it_passes_an_end(door):
    start, metres = datetime(2026, 1, 1, tzinfo=UTC), [*range(0, 600, 30), *range(600, -901, -30)]
    degrees = [door[1] + each / 111_195 / np.cos(np.radians(door[0])) for each in metres]
    points = [Point("", start, (door[0], (each + 180) % 360 - 180), 0.5, 0, 0) for each in degrees]
    route = SimpleNamespace(points=points, weights_m=metres, ends=[points[0].position, points[-1].position])
    steps = drawn([route], Trim([route], 200), coordinates=False)[0].chart.steps_m
    assert np.ptp(steps[..., 0]) == pytest.approx(600 + 690, abs=1)
    assert np.abs(np.diff(steps[..., 0])).sum() == pytest.approx(2 * 390 + 480, abs=1)


def test_an_empty_store_and_photos_that_say_nothing(lookback):
    path = lookback.folder / "report.html"
    assert "no frames" in lookback("report", path).stderr
    assert "There are no frames" in words_in(path)
    with Store(lookback.store) as store:
        image = Autumn().image(Autumn.start)
        estate.add(store, image)
        estate.add(store, image, station="oak")
    lookback("report", path)
    assert "Nothing has been taught" in words_in(path)
    assert "in no chart: 2 frames" in words_in(path)


@pytest.mark.parametrize(("command", "name"), [("report", "a.html"), ("timelapse", "a.mp4")])
def test_another_file_is_never_replaced(lookback, command, name):
    (path := lookback.folder / name).write_text("mine")
    assert "is kept" in lookback(command, path, exits=1).stderr
    assert path.read_text() == "mine"


@pytest.mark.parametrize(("which", "count"), [(("--station", STATION), len(DAYS)), (("--place", PLACE), 3)])
def test_a_timelapse_stands_still(made, which, count):
    said = made("timelapse", path := made.folder / "film.mp4", *which).stdout
    with av.open(str(path)) as video:
        first, *later = (frame.to_image() for frame in video.decode())
    assert len(later) + 1 == count
    assert ("Left out: 1 flagged" in said) == (which[0] == "--station")
    assert all(apart_px(first, each) < 1 for each in later)
    assert b"Secret" not in path.read_bytes()


def test_a_timelapse_takes_its_days_its_rate_and_its_view(made, lookback):
    def film(*words, exits=0):
        words = ["--store", lookback.store, "timelapse", lookback.folder / "film.mp4", *words]
        done = CliRunner().invoke(main, list(map(str, words)))
        assert done.exit_code == exits, done.output
        if exits:
            return done.output
        with av.open(str(words[3])) as video:
            return (
                video.streams[0].frames,
                video.streams[0].average_rate,
                done.output.partition("Left out: ")[2],
            )

    shutil.copytree(made.store, lookback.store)
    with Store(lookback.store) as store:
        first = next(each for each in store.facts.all(VIEW)).value["shots"][0]
        image = np.array(Image.open(store.photos.path(first["photo"])))
        for time in (datetime(2026, 9, 3, 15, tzinfo=UTC), None):
            frame = estate.add(store, image, time)
            Teacher(store).visit(frame, Register(store.facts, "place").find(PLACE), "north", learn=False)
    assert film("--since", "2026-10-07", "--until", "2026-10-14", "--fps", 12) == (3, 12, "")
    assert film("--place", PLACE, "--view", "NORTH") == (5, 1, "")
    assert film("--place", PLACE, "--daily") == (3, 1, "1 with no trusted time.\n")
    assert "It has: north" in film("--place", PLACE, "--view", "south", exits=1)
    assert "needs 2 photos, and this has 1" in film("--since", "2026-10-15", exits=1)
    assert "either --place" in film("--view", "north", exits=2)
    assert STATION in film("--station", "elm", exits=1)


def test_a_camera_that_was_tried_out_at_home_keeps_its_season(taught_store, lookback):
    def run(*words):
        done = CliRunner().invoke(main, list(map(str, ["--store", lookback.store, *words])))
        assert done.exit_code == 0, done.output
        return done.output

    shutil.copytree(taught_store, lookback.store)
    autumn, home = Autumn(foggy_share=0), World().render(SITES["White cottage"]).image.copy()
    home[:160] = estate.MAGENTA
    with Store(lookback.store) as store:
        for day in range(3):
            estate.add(store, home, autumn.start + timedelta(day, hours=12), station="oak")
        estate.season(store, "oak", DAYS[:7], autumn=autumn)
        stray = estate.add(store, home[:, ::-1], autumn.start + timedelta(38, hours=12), station="oak")
    run("report", page := lookback.folder / "report.html")
    assert "too far to measure" in words_in(page)
    assert "Before and after</h3>" in words_in(page)
    assert not has_a_marked_photo(page)
    assert "Wrote 7 frames" in run("timelapse", lookback.folder / "film.mp4")
    run("export", out := lookback.folder / "out")
    frames, greens = (
        csv.DictReader((out / name).read_text().splitlines()) for name in ("frames.csv", "greenness.csv")
    )
    assert {row["frame_id"]: row["flags"] for row in frames if row["flags"]} == {stray.key: "stray"}
    assert [row["scene"] for row in greens if row["region"] == "tree"] == ["2"] * 7


@pytest.mark.parametrize(
    ("before", "after", "sure"),
    [
        ({"tree": 0.0, "unknown": 1.0}, {"tree": 0.3, "unknown": 0.7}, None),
        ({"tree": 0.3, "unknown": 0.7}, {"tree": 0.0, "unknown": 1.0}, None),
        ({"tree": 0.4, "sky": 0.1, "unknown": 0.5}, {"tree": 0.1, "sky": 0.3, "unknown": 0.6}, 0.2),
    ],
)
def test_no_change_is_named_that_is_only_a_change_in_what_is_known(before, after, sure):
    change = largest_change(before, after)
    assert (change and round(change.sure, 6)) == sure


def test_an_export_has_a_row_for_each_move_of_the_view(made):
    frames = {row["frame_id"]: row for row in made.export()}
    (shift,) = csv.DictReader((path := made.folder / "export/shifts.csv").read_text().splitlines())
    assert (shift["station"], shift["time"][:10], shift["is_drift"]) == (STATION, "2026-10-06", "no")
    assert shift["time"] == frames[shift["frame_id"]]["time"]
    assert float(shift["moved_px"]) == pytest.approx(26, abs=1)
    made.export("--until", "2026-10-05")
    assert not path.exists()


@given(st.integers(1, 10**6))
def test_a_chart_has_few_points_whatever_the_span(step_s):
    taken = [datetime(2000, 1, 1) + timedelta(seconds=i * step_s) for i in range(900)]
    _, times, means = binned([None, *taken], np.r_[0, np.ones(900)][:, None])
    assert len(times) <= MOST_POINTS + 1
    assert times == sorted(times)
    assert (means == 1).all()


def test_the_noisiest_photo_is_light():
    noise = np.random.default_rng(0).integers(0, 256, (720, 720, 3), "uint8")
    assert len(base64.b64decode(embedded(Image.fromarray(noise), None).address.split(",")[1])) <= MOST_BYTES


def test_pruned_frames_keep_their_figures(made, lookback):
    shutil.copytree(made.store, lookback.store)
    lookback("prune", "--before", "2026-10-08", "--yes")
    lookback("report", path := lookback.folder / "report.html")
    assert "Kept as figures alone" in words_in(path)
    summary = re.compile(r'<ul id="summary">.*?</ul>', re.DOTALL)
    assert summary.findall(words_in(path)) == summary.findall(words_in(made.page))
