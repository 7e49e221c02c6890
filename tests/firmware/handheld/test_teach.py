import time
from dataclasses import replace

import numpy as np
import pytest

from drivers.devices import KeyEvent
from drivers.simulated import CLASSES, SITES
from firmware.analysis import model
from firmware.analysis.labelling import class_names
from firmware.handheld import home, sketching, spelling
from firmware.handheld.page import draw
from firmware.teaching import naming
from store.records import CLASS, FRAME, LESSON, SKIP
from vision.arrays import UNKNOWN
from vision.geometry import Pose

PLACE, SITE = next(iter(SITES.items()))
AT_SKY, AT_GROUND = replace(SITE, pitch_deg=40), replace(SITE, pitch_deg=-35)


def dabs(store):
    names = class_names(store)
    return [
        (names[key], x, y) for fact in store.facts.all(LESSON) for key, x, y, _ in fact.value.get("dabs", [])
    ]


def labels(page):
    return [key.label for number in range(4) if (key := page.key(number))]


def asked(ranger, before=None):
    """Waits for a question other than this one."""

    def page():
        page = ranger.ui.waiting_on
        is_question = page and "Other, skip" in labels(page)
        return is_question and (not before or page.key(0).about != before.key(0).about) and page

    return ranger.until(page)


def write(ranger, letters):
    for letter in letters:
        ranger.press(next(label for label, group in spelling.LETTERS.items() if letter in group))
        narrow(ranger, letter.replace("_", "space"))


def narrow(ranger, letter):
    label = ""
    while label != letter:
        label = next(each for each in labels(ranger.ui.page) if letter in each.split())
        ranger.press(label)


def test_a_photo_takes_one_press_and_its_result_one_refresh(switch_on, taught_store):
    with switch_on(store=taught_store) as ranger:
        frames, refreshes = ranger.store.facts.count(FRAME), ranger.device.screen.refreshes.copy()
        ranger.press("Photo")
        page = ranger.sees(PLACE)
        assert (ranger.presses, ranger.store.facts.count(FRAME)) == (1, frames + 1)
        assert ranger.device.screen.refreshes - refreshes == {"full": 1}
        assert ranger.device.screen.picture == draw(page) and labels(page)[0] == "Photo"
        ranger.press("Shares")
        shares = dict(line.split()[::-1] for line in ranger.sees("Shares").lines)
        assert {"sky", "grass"} <= set(shares)
        assert 95 <= sum(int(each.strip("<%")) for each in shares.values()) <= 105


def test_a_photo_needs_no_lesson_and_no_pose(switch_on):
    with switch_on(rig=lambda rig: replace(rig, imu=None)) as ranger:
        ranger.press("Photo")
        page = ranger.sees("New place")
        assert "Horizon not known" in page.lines and ranger.store.facts.count(FRAME) == 1


@pytest.mark.parametrize("is_taught", [False, True])
def test_photos_and_dabs_are_kept_with_no_model(switch_on, taught_store, monkeypatch, is_taught):
    def missing(*_):
        raise model.NoModelError("no model")

    monkeypatch.setattr(model, "find", missing)
    with switch_on(store=is_taught and taught_store) as ranger:
        frames = ranger.store.facts.count(FRAME)
        ranger.press("Photo")
        ranger.sees("No model")
        assert ranger.store.facts.count(FRAME) == frames + 1
        ranger.press("Teach")
        ranger.press("Dab")
        name = labels(ranger.sees("What is this?"))[0]
        ranger.press(name)
        ranger.sees("Taught")
        assert dabs(ranger.store) == [(name, 0.5, 0.5)]


def test_a_dab_takes_three_presses_and_is_on_the_photo_that_was_confirmed(switch_on, taught_store, field):
    truth = CLASSES[field.world.render(AT_SKY).labels[240, 320]]
    with switch_on(AT_SKY, taught_store) as ranger:
        ranger.press("Teach")
        ranger.press("Dab")
        ranger.sees(f"Is this {truth}?")
        shown = ranger.store.facts.index.fact(ranger.daemon.capture.latest).value
        ranger.go(AT_GROUND, 0.2)  # the device is lowered to read it
        ranger.press("Yes")
        ranger.sees(f"Taught: {truth}")
        assert (ranger.presses, dabs(ranger.store)) == (3, [(truth, 0.5, 0.5)])
        assert [each.value["shot"] for each in ranger.store.facts.all(LESSON) if "dabs" in each.value] == [
            shown
        ]
        ranger.press("Undo")
        assert "Undo" not in labels(ranger.sees(f"Undone: {truth}"))
        assert dabs(ranger.store) == []


def test_the_first_dab_takes_three_presses_and_the_next_is_guessed(switch_on):
    with switch_on(AT_GROUND) as ranger:
        for label in ("Teach", "Dab", "grass"):
            ranger.press(label)
        ranger.sees("Taught: grass")
        assert (ranger.presses, dabs(ranger.store)) == (3, [("grass", 0.5, 0.5)])
        ranger.press("Dab")
        ranger.sees("Is this grass?")
        ranger.press("Back")
        ranger.sees("Aim")
        assert len(dabs(ranger.store)) == 1
        ranger.undo()
        ranger.sees("Undone: grass")
        assert dabs(ranger.store) == []


def test_classes_come_from_the_store_the_ready_list_or_a_new_name(switch_on):
    with switch_on() as ranger:
        naming.add(ranger.store.facts, CLASS, ["spinifex"])
        for label in ("Teach", "Dab", "spinifex", "Dab", "Other"):
            ranger.press(label)
        ranger.pick("shrub")
        for label in ("Dab", "Other", "▲", "Pick"):
            ranger.press(label)
        write(ranger, "ive")
        for label in ("Done, more", "Save"):
            ranger.press(label)
        ranger.sees("Taught: ive")
        assert sorted(name for name, *_ in dabs(ranger.store)) == ["ive", "shrub", "spinifex"]


def test_an_answer_takes_one_press_and_a_double_press_answers_once(switch_on, taught_store):
    with switch_on(store=taught_store, full_s=0.1) as ranger:
        ranger.press("Teach")
        ranger.press("Ask me")
        first = asked(ranger)
        for event in [KeyEvent(1, "press", time.monotonic())] * 2:
            ranger.device.keys.events.put(event)
        second = asked(ranger, first)
        assert dabs(ranger.store) == [(first.key(1).label, *first.key(1).about[1:])]
        ranger.press("Other, skip")
        ranger.pick("skip")
        ranger.sees("Skipped")
        assert [each.value for each in ranger.store.facts.all(SKIP)] == [[list(second.key(0).about[1:])]]
        ranger.undo()
        assert ranger.sees("Undone: skip").keys == second.keys
        ranger.undo()
        assert asked(ranger, second).keys == first.keys
        assert (dabs(ranger.store), ranger.store.facts.count(SKIP)) == ([], 0)


def test_a_name_has_accents_digits_and_corrections(switch_on, monkeypatch):
    names = []
    monkeypatch.setattr(home, "more", lambda ui: names.append(spelling.spell(ui, "Name")))
    with switch_on() as ranger:
        ranger.press("More")
        write(ranger, "pre")
        assert ranger.presses == 1 + 3 * 3
        for label in ("Done, more", "1 é A -", "Accent, capital"):
            ranger.press(label)
        narrow(ranger, "é")
        write(ranger, "_xy")
        ranger.undo()
        ranger.sees("Pré x▌")
        for label in ("Done, more", "Erase", "Erase one", "Back", "Done, more", "1 é A -", "0–9"):
            ranger.press(label)
        narrow(ranger, "7")
        for label in ("Done, more", "Save", "More", "Done, more", "Cancel"):
            ranger.press(label)
        assert names == ["Pré 7", None]


@pytest.mark.parametrize("seed", range(10))
def test_any_map_can_be_drawn(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*rng.integers(8, 400, 2), 3), np.uint8)
    width, height = sketching.fitted(image, sketching.ABOVE_A_LINE)
    coarse = rng.choice(np.array([0, 1, 2, UNKNOWN], np.uint8), (7, 10))
    mask = np.kron(coarse, np.ones((20, 20), np.uint8))[:height, :width]
    tags = {number: ("a very long name of a class" * number, 0.25) for number in (0, 1, 2, UNKNOWN)}
    picture = sketching.regions(image, mask, tags, Pose.from_angles(*rng.uniform(-40, 40, 2)))
    assert (picture.mode, picture.size) == ("1", (width, height))
