"""The demo: a simulated person teaches the real daemon, wanders off and comes back."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageDraw

from drivers.clock import SteppedClock
from drivers.simulated import CLASSES, SITES, Stance, Walk, World, simulated_rig
from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import class_names
from firmware.analysis.recognize_files import why
from firmware.analysis.results import PLACE
from firmware.daemon.running import Daemon, on_schedule
from firmware.drawing import pictures
from firmware.drawing.lettering import font
from firmware.frames.shots import image_of, pose_of
from firmware.teaching.teacher import Teacher
from store import records
from store.errors import LookbackError
from store.fact import Fact
from store.formats.annotation import Annotation
from store.formats.masks import class_colour
from store.register import Register
from vision.arrays import UNKNOWN, Mask

SIZE = (640, 480)
DAB_RADIUS_PX = 14
DABS_PER_CLASS = 3
SWEEP_M = 0.4
PAUSE_S = 5.0

Dab = tuple[str, int, int]


def tell_story(analyst: Analyst, say: Callable[[str], None]) -> Image.Image:
    """Narrate each step, and return the picture of how it ended."""
    return _Story(analyst, say).tell()


def stepped(stance: Stance, right_m: float, ahead_m: float = 0.0) -> Stance:
    sin, cos = math.sin(math.radians(stance.heading_deg)), math.cos(math.radians(stance.heading_deg))
    east_m, north_m = right_m * cos + ahead_m * sin, ahead_m * cos - right_m * sin
    return replace(stance, east_m=stance.east_m + east_m, north_m=stance.north_m + north_m)


def dabs_on(truth: Mask) -> list[Dab]:
    """Where a person would dab: well inside each thing, and not twice in one spot."""
    dabs = []
    for number, name in enumerate(CLASSES):
        room = cv2.distanceTransform(np.pad(truth == number, 1).astype(np.uint8), cv2.DIST_L2, 3)[
            1:-1, 1:-1
        ].copy()
        for _ in range(DABS_PER_CLASS):
            _, most, _, (x, y) = cv2.minMaxLoc(room)
            if most > DAB_RADIUS_PX:
                dabs.append((name, x, y))
                cv2.circle(room, (x, y), 10 * DAB_RADIUS_PX, 0, cv2.FILLED)
    return dabs


class _Story:
    def __init__(self, analyst: Analyst, say: Callable[[str], None]) -> None:
        self._analyst, self._store, self._say = analyst, analyst.engine.store, say
        self._world = World()
        self._sites = list(SITES.items())[:3]
        home, second, elsewhere = (stance for _, stance in self._sites)
        # Nobody comes back to the same spot, or holds the camera the same way.
        back = replace(stepped(home, 0.5, -0.5), heading_deg=home.heading_deg + 5, roll_deg=10)
        self._stops = [home, stepped(home, SWEEP_M), second, stepped(second, SWEEP_M), elsewhere, back]
        keyframes, self._leaves_s = [(0.0, home), (PAUSE_S, home)], [PAUSE_S]
        for here, there in zip(self._stops, self._stops[1:], strict=False):
            arrives_s = self._leaves_s[-1] + 2 + math.dist(here.position_m, there.position_m)
            self._leaves_s.append(arrives_s + PAUSE_S)
            keyframes += [(arrives_s, there), (self._leaves_s[-1], there)]
        rig = simulated_rig(self._world, Walk(keyframes), SteppedClock(time.time(), "demo"), size=SIZE)
        self._daemon = Daemon(analyst, rig)
        self._frames: list[Fact] = []
        self._dabs: list[list[Dab]] = []

    def tell(self) -> Image.Image:
        self._daemon.run(on_schedule(self._schedule()))
        results, names = self._analyst.engine.results, Register(self._store.facts, records.PLACE).live()
        wandering, back = (
            names.get(results.get(each.id, results.stamps())[PLACE]["sure"]) for each in self._frames[-2:]
        )
        self._say(f"Wandered off. Lookback says: {wandering or 'not a place that I know'}.")
        self._say(
            f"Came back, a little to one side and askew. Lookback says: {back or 'not a place that I know'}."
        )
        return self._picture(back)

    def _schedule(self) -> Iterator[float]:
        """The daemon shoots at each time given. In between, the person teaches it."""
        for stop, leaves_s in enumerate(self._leaves_s):
            yield leaves_s - 1
            self._frames.append(self._store.facts.index.fact(self._daemon.capture.latest))
            if stop in (0, 2):
                self._dab(self._frames[-1], self._stops[stop])
            elif stop in (1, 3):
                name = self._sites[stop // 2][0]
                Teacher(self._store).view(name, "view", [frame.value for frame in self._frames[-2:]])
                self._say(f'Stepped {SWEEP_M} m sideways, and marked the place "{name}".')

    def _dab(self, frame: Fact, stance: Stance) -> None:
        dabs = dabs_on(self._world.render(stance, SIZE).labels)
        classes = tuple(sorted({name for name, _, _ in dabs}))
        mask = np.full(SIZE[::-1], UNKNOWN, np.uint8)
        for name, x, y in dabs:
            cv2.circle(mask, (x, y), DAB_RADIUS_PX, classes.index(name), cv2.FILLED)
        Teacher(self._store).lesson(frame.value, Annotation(classes, mask))
        self._dabs.append(dabs)
        self._say(f"Took a photo, and taught with {len(dabs)} dabs: {', '.join(classes)}.")

    def _picture(self, place: str | None) -> Image.Image:
        store, engine, pixels = self._store, self._analyst.engine, SIZE[0] * SIZE[1]
        learned, known, shot = (
            self._analyst.lessons.learned(),
            self._analyst.views.known(),
            self._frames[-1].value,
        )
        if not (learned and known):
            raise LookbackError("the demo's lessons were not learned")

        taught = Image.fromarray(image_of(store, self._frames[0].value, pixels))
        draw = ImageDraw.Draw(taught)
        for name, x, y in self._dabs[0]:
            draw.circle((x, y), DAB_RADIUS_PX, class_colour(name), "white", 2)
            at = (x, y + DAB_RADIUS_PX + 3)
            draw.text(at, name, "white", font(14), anchor="mt", stroke_width=2, stroke_fill=pictures.INK)

        image, pose = image_of(store, shot, pixels), pose_of(store, shot)
        mask = learned.labeller.label(
            engine.method.look(image_of(store, shot, engine.method.pixels), pose)
        ).full_map(image, SIZE, False)
        labelled = pictures.overlay(image, mask, [class_names(store)[each] for each in learned.classes], pose)

        query = self._analyst.sighting(shot).query()
        best = known.atlas.recognize(query).candidates[0]

        found = f'Place found: "{place}"' if place else "No place found"
        top = [
            pictures.captioned(
                taught, f"1. Taught with {sum(map(len, self._dabs))} dabs, on this photo and one more"
            ),
            pictures.captioned(labelled, "2. Back again: labels, and the horizon from the IMU"),
        ]
        return pictures.stacked(
            [pictures.beside(top, pictures.GAP_PX), why(self._analyst, image, query, best, f"3. {found}")]
        )
