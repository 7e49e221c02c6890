"""What every flow has to work with."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from drivers.devices import Pixels
from drivers.errors import DeviceError
from firmware.daemon.running import Daemon
from firmware.daemon.space import NoRoomError
from firmware.handheld.page import BODY_SIZE, MARGIN_PX, MOST_LINES, Key, Page, wrapped
from firmware.handheld.panel import Panel
from store.fact import Fact
from vision.geometry import Pose

STILL_DEG_PER_S, MOVING_DEG_PER_S = 3.0, 10.0
LONGEST_UNREST_S = 3.0  # in wind nobody is ever still, and a photo is better than none
LONGEST_AIM_S = 180.0  # a device left aiming in a pocket goes home and rests
SHORTEST_TURN_S = 0.15  # of a live view

Flow: TypeAlias = Callable[["Ui"], "Flow | None"]  # None goes home


class Ui(Panel):
    def __init__(self, daemon: Daemon) -> None:
        super().__init__(daemon)
        self.daemon, self.device = daemon, daemon.device
        self.analyst, self.store = daemon.analyst, daemon.store
        self.sticks_offered: list[Path] = []

    def photo(self) -> Fact:
        """Take and store a frame, once the device is still."""
        if not self.daemon.capture.has_room():
            raise NoRoomError("No photo: the card is full. Nothing was deleted. Make room, and try again.")
        until_s = time.monotonic() + LONGEST_UNREST_S
        while self.device.turning_deg_per_s() > STILL_DEG_PER_S and time.monotonic() < until_s:
            time.sleep(0.05)
        if (frame := self.daemon.capture.take(self.device.turning_deg_per_s() > MOVING_DEG_PER_S)) is None:
            raise DeviceError(self.device.faults.now().get("camera", "the camera gave no photo"))
        return frame.result()

    def glimpses(self) -> Iterator[tuple[Pixels, Pose]]:
        """Frames for a live view. They end by themselves, and the flow should then go home."""
        until_s = time.monotonic() + LONGEST_AIM_S
        while (now_s := time.monotonic()) < until_s:
            yield self.device.glimpse()
            self.daemon.stop.wait(now_s + SHORTEST_TURN_S - time.monotonic())

    def tell(self, title: str, *lines: str) -> None:
        """However long it is."""
        rows = [row for line in lines for row in wrapped(line, BODY_SIZE[0] - 2 * MARGIN_PX)]
        for first in range(0, len(rows) or 1, MOST_LINES):
            keys = [None, None, "Next" if first + MOST_LINES < len(rows) else None, "OK"]
            shown = lines if len(rows) <= MOST_LINES else rows[first : first + MOST_LINES]
            if self.ask(Page(title, keys, shown)) == "OK":
                return

    def confirm(self, title: str, verb: str, *lines: str) -> bool:
        """For what is hard to take back. The verb is on the second key, where a double press cannot land."""
        return self.ask(Page(title, [None, Key(verb, tuple(lines)), None, "Back"], lines)) == verb

    def choose(self, title: str, items: Sequence[str], at: int = 0) -> int | None:
        """One of a list, or None for going back. The top key picks, so the first item takes one press."""
        quick = False
        while items:
            first = at - at % MOST_LINES
            keys = (Key("Pick", (title, items[at])), Key("▲", title, True), Key("▼", title, True), "Back")
            count = f" {at + 1}/{len(items)}" if len(items) > MOST_LINES else ""
            page = Page(title + count, keys, items[first : first + MOST_LINES], chosen=at - first)
            label, quick = self.ask(page, quick), True
            if label in ("Pick", "Back"):
                return at if label == "Pick" else None
            at = (at + (1 if label == "▼" else -1)) % len(items)
        return None
