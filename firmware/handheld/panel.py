"""The screen and the keys together: which page the person saw when they pressed."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Event

from drivers.devices import KEYS, KeyEvent
from drivers.errors import DeviceError
from firmware.daemon.running import Daemon
from firmware.feedback import StoppedError
from firmware.handheld.page import Key, Page, draw

IDLE_S = 20.0  # then the camera rests and the panel sleeps
SETTLE_S = 3.0  # a page that was drawn quickly, and stays this long, is drawn again in full
REDRAW_S = 12 * 3600.0  # the panel's maker asks for a refresh each day
RETRY_S = 10.0
LOOK_S = 0.25
LONGEST_REFRESH_S = 90.0


class UndoWantedError(Exception):
    """The last key was held."""


class BlindError(Exception):
    """The top key was pressed while the screen shows nothing true. It takes a photo, or marks a place."""


class Panel:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._rig, self._faults = daemon, daemon.rig, daemon.device.faults
        self._presses: SimpleQueue[KeyEvent] = SimpleQueue()
        self._seen: deque[tuple[float, Page]] = deque(maxlen=16)  # each page, and since when it could be seen
        self._drawn = b""
        self._is_rough = self._is_asleep = False
        self.waiting_on: Page | None = None  # set while `ask` has nothing to do but wait for a key

    @property
    def page(self) -> Page | None:
        return self._seen[-1][1] if self._seen else None

    def listen(self, done: Event) -> None:
        """The keys' worker. It goes on through every refresh."""
        while self._rig.keys and not done.is_set():
            with self._faults.of("keys"):
                for event in self._rig.keys.read(LOOK_S):
                    self._presses.put(event)
            if "keys" in self._faults.now():
                done.wait(RETRY_S)

    def ask(
        self, page: Page, quick: bool = False, timeout_s: float = math.inf, until: Callable[[], object] = bool
    ) -> str | None:
        """Show a page, and wait for a key's label; None once the time is up, or `until` holds.

        `quick` suits small changes.
        """
        if label := self._pressed(page, 0):  # pressed ahead, and meaning the same here
            return label
        self.show(page, quick)
        start_s = shown_s = time.monotonic()
        try:
            while (waited_s := time.monotonic() - start_s) < timeout_s and not until():
                self.waiting_on = page
                if label := self._pressed(page, min(LOOK_S, timeout_s - waited_s)):
                    return label
                due_s = RETRY_S if self._is_blind() else SETTLE_S if self._is_rough else REDRAW_S
                if time.monotonic() - shown_s > due_s:
                    self._drawn = b""
                    self.show(page)
                    shown_s = time.monotonic()
                if waited_s > IDLE_S and not self._is_asleep:
                    self.rest()
        finally:
            self.waiting_on = None
        return self._pressed(page, 0)

    def aim(self, page: Page) -> str | None:
        """One turn of a live view: a partial refresh, and whatever was pressed meanwhile."""
        return self.ask(page, quick=True, timeout_s=0)

    def show(self, page: Page, quick: bool = False) -> None:
        picture = draw(page)
        if self._rig.screen and picture.tobytes() != self._drawn:
            self._drawn, self._is_asleep = b"", False
            with self._daemon.workers.step(LONGEST_REFRESH_S), self._faults.of("screen"):
                self._rig.screen.show(picture, quick)
                self._drawn, self._is_rough = picture.tobytes(), quick
        if page is not self.page:
            self._seen.append((time.monotonic(), page))

    def rest(self) -> None:
        self._is_asleep = True
        with self._daemon.workers.step(LONGEST_REFRESH_S):
            self._daemon.device.rest_camera()
            with suppress(DeviceError):
                if self._rig.screen:
                    self._rig.screen.sleep()

    def _is_blind(self) -> bool:
        return self._rig.screen is None or "screen" in self._faults.now()

    def _pressed(self, page: Page, wait_s: float) -> str | None:
        while not self._daemon.stop.is_set():
            try:
                event = self._presses.get(timeout=wait_s)
            except Empty:
                return None
            if self._is_blind():
                if event.key == 0 and event.kind != "repeat":
                    raise BlindError
                continue
            if event.key == KEYS - 1 and event.kind == "hold":
                raise UndoWantedError
            key = page.key(event.key)
            if event.kind == "repeat" and not (key and key.repeats):
                continue
            seen = self._key_seen(event)
            if key and key == seen:
                return key.label
            if seen and event.kind != "repeat":
                # Its page has gone, and it must not act on one that was not seen. So say that it came.
                self.show(replace(page, notice="Too early: press again"), quick=True)
        raise StoppedError

    def _key_seen(self, event: KeyEvent) -> Key | None:
        pages = (page for since_s, page in reversed(self._seen) if since_s <= event.monotonic_s)
        return page.key(event.key) if (page := next(pages, None)) else None
