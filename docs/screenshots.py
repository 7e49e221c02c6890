"""Make every screenshot in the manual, with the real daemon and commands in the simulated world.

python docs/screenshots.py [screens] [report]
"""

import io
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from drivers.simulated import CLASSES, SITES, Stance, World
from drivers.simulated.handheld import Handheld
from drivers.simulated.world import HFOV_DEG
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon.running import Daemon
from firmware.demo import stepped
from firmware.drawing.pictures import beside
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from firmware.simulator.controls import Controls
from firmware.simulator.server import serving
from store.store import Store
from tests import chromium, estate
from tests.firmware.conftest import Field, Lookback
from tests.ranger import Ranger, switched_on

FOLDER = Path(__file__).parent / "images" / "screens"
BARN, ROCKS = SITES["Old barn"], SITES["Rock garden"]
COLUMN_PX = 900, 1780
TAUGHT = ("grass", "sky", "tree", "building")


def keep(ranger: Ranger, name: str, text: str) -> None:
    """What the panel holds, once it shows this text."""
    ranger.sees(text)
    ImageOps.expand(ranger.device.screen.picture, 1, 0).save(FOLDER / f"{name}.png", optimize=True)
    print(name)


def aimed_at(world: World, name: str) -> Stance:
    """From the barn's site, at the middle of the largest patch of a class."""
    inside = np.pad(world.render(BARN).labels == CLASSES.index(name), 1).astype(np.uint8)
    x, y = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L2, 3))[3]
    height, width = inside.shape
    ray = [x - width / 2, y - height / 2, width / 2 / np.tan(np.radians(HFOV_DEG / 2))]
    east, north, up = BARN.world_from_camera @ ray
    heading_deg, pitch_deg = np.degrees(np.arctan2([east, up], [north, np.hypot(east, north)]))
    return replace(BARN, heading_deg=heading_deg, pitch_deg=pitch_deg)


def teach(ranger: Ranger) -> None:
    ranger.press("Teach")
    for name in TAUGHT:
        ranger.go(aimed_at(ranger.device.scene, name))
        ranger.press("Dab")
        page = ranger.sees("The spot in the ring")
        if name == TAUGHT[-1]:
            keep(ranger, "dab", "The spot in the ring")
        if name in [key.label for key in page.keys]:
            ranger.press(name)
        else:
            ranger.press("Other")
            ranger.pick(name)
        ranger.sees(f"Taught: {name}")
    keep(ranger, "aim", "Aim the ring")
    ranger.go(BARN)
    ranger.press("Ask me")
    keep(ranger, "question", "Question 1")
    ranger.press("Back")
    ranger.sees("Aim the ring")
    ranger.press("Back")


def mark(ranger: Ranger) -> None:
    ranger.press("Places")
    ranger.pick("New place")
    ranger.press("Photo")
    ranger.sees("Now step sideways")
    ranger.go(stepped(BARN, 0.05))
    keep(ranger, "sweep", "Now step sideways")
    ranger.go(stepped(BARN, 0.8), 6)
    keep(ranger, "name", "Name this place")
    ranger.press("Spell")
    for label in ("a–i", "a b c", "b", "a–i", "a b c", "a", "j–r", "p q r", "r"):
        ranger.press(label)
    keep(ranger, "spell", "Bar")
    for label in ("j–r", "m n o", "n", "Done, more", "Save", "Home"):
        ranger.press(label)


def come_back(ranger: Ranger) -> None:
    ranger.device.walk.jump(ROCKS.east_m, ROCKS.north_m - 40)
    ranger.go(replace(ranger.device.walk.goal, heading_deg=BARN.heading_deg + 12))
    ranger.press("Places")
    keep(ranger, "places", "Where am I?")
    ranger.pick("Barn")
    keep(ranger, "walk", "°")
    ranger.device.walk.jump(BARN.east_m, BARN.north_m)
    keep(ranger, "arrows", "left")
    ranger.go(BARN, 2)
    keep(ranger, "matched", "Matched and saved")
    ranger.press("Home")


def look(ranger: Ranger) -> None:
    ranger.go(replace(BARN, roll_deg=6))
    keep(ranger, "home", "GB free")
    ranger.press("Photo")
    keep(ranger, "look", "Barn")
    ranger.press("Shares")
    keep(ranger, "shares", "Shares")
    ranger.press("Back")
    ranger.press("Back")


def review(ranger: Ranger) -> None:
    ranger.press("More")
    keep(ranger, "more", "Review photos")
    ranger.pick("Review photos")
    keep(ranger, "review", "Barn")
    ranger.press("Back")
    ranger.press("More")
    ranger.pick("Status")
    keep(ranger, "status", "47.0")
    ranger.press("OK")


def in_a_browser(ranger: Ranger) -> None:
    ranger.press("Photo")
    ranger.sees("Barn")
    controls = Controls(ranger.device, ranger.ui, SITES)
    with serving(0, controls.files, controls.actions) as address, chromium.launched() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 400})
        page.goto(address)
        page.get_by_text("Heading").wait_for()
        page.screenshot(path=FOLDER / "simulator.png", full_page=True)
    Image.open(FOLDER / "simulator.png").quantize().save(FOLDER / "simulator.png", optimize=True)


def screens() -> None:
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch)) as store:
        device = Handheld(World(), BARN)
        analyst = Analyst(Engine(store, "default", Feedback(), default_model_folder(), fetch=True))
        with switched_on(device, Daemon(analyst, device.rig)) as ranger:
            for chapter in (teach, mark, come_back, look, review, in_a_browser):
                chapter(ranger)


def report() -> None:
    """The top of the page, beside its places and routes."""
    with tempfile.TemporaryDirectory() as scratch:
        lookback, field, file = Lookback(Path(scratch)), Field(), Path(scratch, "report.html")
        for i, site in enumerate(SITES.values()):
            field.lesson(Path(scratch, f"lessons/{i}.jpg"), replace(site, heading_deg=site.heading_deg + 10))
        lookback("import", Path(scratch, "lessons"))
        with Store(lookback.store) as store:
            estate.season(store, "Barn field", [*range(14), *range(20, 80)])
            estate.visits(store, "Rock garden")
            estate.walk(store, steps=30, marked=False)
        lookback("report", file, "--title", "Barn estate, autumn 2026")
        with chromium.launched() as browser:
            width, height = COLUMN_PX
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto(file.as_uri())
            columns = [page.screenshot()]
            page.evaluate("places.scrollIntoView(); scrollBy(0, -28)")
            columns.append(page.screenshot())
    picture = beside([Image.open(io.BytesIO(each)) for each in columns], 0)
    ImageOps.scale(picture, 0.75).save(FOLDER.parent / "report.jpg", quality=80, optimize=True)


def main() -> None:
    if not chromium.find():
        sys.exit(chromium.MISSING)
    for part in (screens, report):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
