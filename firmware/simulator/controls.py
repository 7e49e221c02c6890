"""What the browser's page can see of a simulated handheld, and do to it."""

import io
import json
import math
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.resources import files
from threading import Lock
from typing import Literal

from PIL import Image

from drivers.devices import KEYS, KeyEvent
from drivers.pi.keys import HOLD_S, REPEAT_S
from drivers.simulated import Stance
from drivers.simulated.handheld import Handheld
from drivers.simulated.world import HFOV_DEG
from firmware.demo import stepped
from firmware.handheld.page import Page
from firmware.handheld.panel import Panel
from firmware.simulator.server import Actions, Files

FULL_REFRESH_S, QUICK_REFRESH_S = 6.0, 0.3  # the figures of the panel's maker
TURN_DEG_PER_S = 120.0
SHORTEST_MOVE_S = 0.12
LONGEST_STEP_M = 2.0
STEP_S_PER_ROOT_M = 1.2  # so that a step of any length pushes the IMU as hard, at 4 m/s²


class Controls:
    def __init__(self, device: Handheld, panel: Panel, sites: Mapping[str, Stance]) -> None:
        self._device, self._panel, self._sites = device, panel, sites
        self._steering = Lock()
        static = {each.name: each.read_bytes for each in (files(__package__) / "static").iterdir()}
        self.files: Files = static | {
            "state.json": self._state,
            "screen.png": lambda: _encoded(device.screen.picture, "PNG"),
            "view.jpg": lambda: _encoded(Image.fromarray(device.scene.render(device.stance).image), "JPEG"),
        }
        self.actions: Actions = {"key": self.key, "move": self.move, "jump": self.jump, "delay": self.delay}
        self.delay(True)

    def key(self, number: int, kind: Literal["press", "hold", "repeat"], down_for_s: float = 0) -> None:
        if type(number) is not int or number not in range(KEYS) or kind not in ("press", "hold", "repeat"):
            raise ValueError("there is no such key, or no such way to press it")
        _check(down_for_s, 0, 86_400)
        self._device.keys.events.put(KeyEvent(number, kind, time.monotonic() - down_for_s))

    def move(
        self,
        turn_deg: float = 0,
        tilt_deg: float = 0,
        roll_deg: float = 0,
        ahead_m: float = 0,
        right_m: float = 0,
    ) -> float:
        """Returns the seconds until it is there."""
        for angle_deg in (turn_deg, tilt_deg, roll_deg):
            _check(angle_deg, -180, 180)
        for step_m in (ahead_m, right_m):
            _check(step_m, -LONGEST_STEP_M, LONGEST_STEP_M)
        with self._steering:
            start = self._device.walk.goal
            return self._go(
                replace(
                    stepped(start, right_m, ahead_m),
                    heading_deg=(start.heading_deg + turn_deg) % 360,
                    pitch_deg=min(max(start.pitch_deg + tilt_deg, -90), 90),
                    roll_deg=min(max(start.roll_deg + roll_deg, -90), 90),
                )
            )

    def jump(self, site: str) -> float:
        if (stance := self._sites.get(site)) is None:
            raise ValueError("there is no such site")
        with self._steering:
            self._device.walk.jump(stance.east_m, stance.north_m)
            return self._go(stance)

    def delay(self, on: bool) -> None:
        screen = self._device.screen
        screen.full_s, screen.quick_s = (FULL_REFRESH_S, QUICK_REFRESH_S) if on else (0, 0)

    def _go(self, end: Stance) -> float:
        start = self._device.walk.goal
        turn_deg = math.hypot(
            math.remainder(end.heading_deg - start.heading_deg, 360),
            end.pitch_deg - start.pitch_deg,
            end.roll_deg - start.roll_deg,
        )
        step_s = STEP_S_PER_ROOT_M * math.sqrt(math.dist(end.position_m, start.position_m))
        return self._device.go(end, max(SHORTEST_MOVE_S, turn_deg / TURN_DEG_PER_S, step_s))

    def _state(self) -> bytes:
        screen, page = self._device.screen, self._panel.page
        state = {
            "refreshes": screen.refreshes.copy().total(),
            "refreshing": screen.is_in_full_refresh,
            "delay": screen.full_s > 0,
            "words": _words(page) if page else [],
            "keys": [key.label if page and (key := page.key(number)) else "" for number in range(KEYS)],
            "stance": asdict(self._device.stance),
            "sites": list(self._sites),
            "hfov_deg": HFOV_DEG,
            "hold_s": HOLD_S,
            "repeat_s": REPEAT_S,
        }
        return json.dumps(state).encode()


def _check(value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ValueError(f"{value} is not from {low:g} to {high:g}")


def _encoded(picture: Image.Image, format: str) -> bytes:
    picture.save(file := io.BytesIO(), format, quality=85)
    return file.getvalue()


def _words(page: Page) -> list[str]:
    """For a screen reader."""
    lines = ("Chosen: " * (row == page.chosen) + line for row, line in enumerate(page.lines))
    return [each.rstrip(".") for each in (page.title, *lines, page.notice) if each]
