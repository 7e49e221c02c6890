import time
from dataclasses import replace

import pytest

from drivers.devices import SCREEN_SIZE, KeyEvent
from drivers.errors import DeviceError
from firmware.daemon import modes
from firmware.handheld import home, panel
from firmware.handheld.page import Key, Page, cut, draw
from store.records import FRAME


@pytest.fixture
def quiz(monkeypatch):
    """In place of the More menu: numbered questions, and what was answered to each."""
    answers = []

    def flow(ui):
        for number in range(3):
            while (label := ui.ask(Page(f"Question {number}", [Key("Yes", number), "Count"]))) == "Count":
                answers.append(label)
            answers.append(number)

    monkeypatch.setattr(home, "more", flow)
    return answers


def test_a_press_during_a_refresh_counts_only_with_the_meaning_that_was_seen(switch_on, quiz):
    with switch_on(full_s=0.3) as ranger:
        ranger.press("More")
        ranger.sees("Question 0")
        now_s = time.monotonic()
        for key in (0, 0, 1, 1):  # all before question 1 can be seen
            ranger.device.keys.events.put(KeyEvent(key, "press", now_s))
        ranger.until(lambda: len(quiz) == 3)
        assert quiz == [0, "Count", "Count"]
        assert any("Too early" in page.notice for _, page in ranger.ui._seen.copy())


def test_an_idle_device_rests_after_a_full_refresh(switch_on, monkeypatch):
    monkeypatch.setattr(panel, "SETTLE_S", 0.1)
    monkeypatch.setattr(panel, "IDLE_S", 0.6)
    monkeypatch.setattr(home, "more", lambda ui: ui.ask(Page("Rough", ["OK"]), quick=True) and None)
    with switch_on() as ranger:
        screen, rests = ranger.device.screen, []
        monkeypatch.setattr(ranger.daemon.rig.camera, "rest", lambda: rests.append(1))
        before = screen.refreshes.copy()
        ranger.press("More")
        ranger.until(lambda: screen.is_asleep and screen.refreshes.copy() - before == {"quick": 1, "full": 1})
        assert rests


@pytest.mark.parametrize(
    ("error", "told"),
    [(DeviceError("reseat the cable"), "reseat the cable"), (KeyError(1), "photos are safe")],
)
def test_a_fault_is_a_plain_screen_and_the_keys_go_on(switch_on, monkeypatch, error, told):
    def fail(ui):
        raise error

    monkeypatch.setattr(home, "more", fail)
    with switch_on() as ranger:
        ranger.press("More")
        ranger.sees(told)
        ranger.press("Photo")
        assert ranger.store.facts.count(FRAME) == 1


def test_the_top_key_takes_a_photo_when_the_screen_has_died(switch_on, quiz, monkeypatch):
    def stuck(picture, quick=False):
        raise DeviceError("stuck busy")

    with switch_on() as ranger:
        monkeypatch.setattr(ranger.device.screen, "show", stuck)
        ranger.press("More")
        ranger.send(0)
        assert (ranger.store.facts.count(FRAME), quiz) == (1, [])


def test_a_stop_cuts_a_long_refresh_short(switch_on, monkeypatch):
    monkeypatch.setattr(modes, "LAST_REFRESH_S", 0)
    with switch_on() as ranger:
        ranger.device.screen.full_s = 900
        ranger.device.keys.events.put(KeyEvent(3, "press", time.monotonic()))
        ranger.until(lambda: ranger.device.screen.is_in_full_refresh)
    assert not ranger.device.screen.is_in_full_refresh


def test_any_text_fits_and_leaves_the_keys_alone():
    plain = Page("", ["Photo", "Take photo", None, "Back"])
    wild = replace(plain, title="W" * 500, lines=["Žluťoučký kůň 空 " * 40, "x" * 300, "a\nb"])
    keys = (0, 0, 64, SCREEN_SIZE[1])
    assert draw(wild).crop(keys) == draw(plain).crop(keys)
    assert cut("North meadow transect plot 12", 150).endswith("12")
