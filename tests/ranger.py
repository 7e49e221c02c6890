"""A person with a handheld: the real daemon, worked by key events alone."""

import time
from contextlib import contextmanager
from threading import Thread

from drivers.devices import KEYS, KeyEvent
from firmware.daemon.modes import by_settings
from firmware.handheld.ui import Ui
from tests.waiting import until


class Ranger:
    def __init__(self, device, daemon):
        self.device, self.daemon, self.store = device, daemon, daemon.store
        self.ui, self.presses = Ui(daemon), 0

    def until(self, condition):
        return until(condition, lambda: f"still on {self.ui.page}")

    def sees(self, text):
        """Waits for a page with this text in its title or lines, and returns it."""
        return self.until(
            lambda: (page := self.ui.page) and text in " ".join([page.title, *page.lines]) and page
        )

    def press(self, label):
        """Waits for a key with this label, presses it, and waits until the flow has taken the press."""

        def number():
            page = self.ui.page
            return page and [each for each in range(KEYS) if (key := page.key(each)) and key.label == label]

        self.send(self.until(number)[0])

    def send(self, key, kind="press"):
        before, self.presses = self.ui.page, self.presses + 1
        self.device.keys.events.put(KeyEvent(key, kind, time.monotonic()))
        self.until(lambda: self.ui.page is not before)

    def pick(self, text):
        """Moves down a list to an item, and picks it."""
        for _ in range(300):
            page = self.until(lambda: (page := self.ui.page) and page.chosen is not None and page)
            if text in page.lines[page.chosen]:
                return self.press("Pick")
            self.press("▼")
        raise AssertionError(f"no {text} in the list")

    def undo(self):
        self.send(KEYS - 1, "hold")

    def between_frames(self, act):
        """`act` gets each page of a live view, in the flow's own thread, so no frame sees it half done."""
        aim = self.ui.aim

        def acting(page):
            label = aim(page)
            act(page)
            return label

        self.ui.aim = acting

    def go(self, stance, takes_s=1.0):
        time.sleep(self.device.go(stance, takes_s))


@contextmanager
def switched_on(device, daemon):
    ranger, failures = Ranger(device, daemon), []

    def run():
        try:
            daemon.run(lambda _: by_settings(daemon, ranger.ui))
        except Exception as error:
            failures.append(error)

    thread = Thread(target=run)
    thread.start()
    try:
        ranger.until(lambda: ranger.ui.waiting_on or failures)
        yield ranger
    finally:
        daemon.stop.set()
        thread.join()
    assert not failures
