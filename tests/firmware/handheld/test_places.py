"""Marking places and returning to them, by keys and by what the screen says."""

from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from drivers.simulated import SITES
from drivers.simulated.follower import angle_between_deg, obey
from drivers.simulated.handheld import M_PER_DEG, ORIGIN
from firmware.analysis import model
from firmware.demo import stepped
from firmware.places.guiding import STEADY_FRAMES
from firmware.places.visiting import views_of
from firmware.teaching import naming, undoing
from store.fact import Draft
from store.records import FRAME, PLACE, SITE, VIEW, VISIT
from store.register import Register

(BARN_NAME, BARN), (OTHER_NAME, OTHER), (_, UNTAUGHT) = list(SITES.items())[:3]


def filed(ranger):
    names = Register(ranger.store.facts, PLACE)
    return [names.name(visit.value["place"] or "") for visit in ranger.store.facts.all(VISIT)]


def read(lines):
    """What a person makes of the words on the screen."""
    told = dict.fromkeys(["turn_deg", "tilt_deg", "roll_deg", "step_right", "step_nearer", "step_up"], 0)
    steps = {"left": "right", "farther": "nearer", "lower": "up", "higher": "up"}
    for verb, way, *rest in (line.lower().split() for line in lines if line):
        sign = -1 if way in ("left", "down", "farther", "lower") else 1
        if verb in ("turn", "tilt", "roll"):
            told[f"{verb}_deg"] = sign * float(rest[0][:-1])
        elif verb in ("step", "hold") and way != "still":
            told[f"step_{steps.get(way, way)}"] = sign
    return SimpleNamespace(**told, parallax_deg=0.8 if "a little" in " ".join(lines) else 2.5)


def test_a_new_place_takes_four_presses_and_one_undo(switch_on):
    def step(page):
        if page.title == "Now step sideways":
            ranger.go(stepped(ranger.device.walk.goal, 0.25), 0.5)

    with switch_on() as ranger:
        ranger.between_frames(step)
        for label in ("Places", "Pick", "Photo", "Save"):
            ranger.press(label)
        assert list(ranger.sees("Marked").lines) == ["Marked", "All done today"]
        facts = ranger.store.facts
        (view,), (frame,) = facts.all(VIEW), facts.all(FRAME)
        assert ranger.presses == 4
        assert view.value["shots"][0] == frame.value
        assert len(view.value["shots"]) == len(list(ranger.store.folder.rglob("*.jpg"))) == 2
        assert ranger.ui.analyst.views.no_depth(view) == ""
        assert filed(ranger) == [ranger.ui.page.title]
        ranger.undo()
        ranger.press("Undo")
        ranger.sees("Took back")
        assert (facts.count(VIEW), facts.count(VISIT), facts.count(FRAME)) == (0, 0, 1)


def test_a_listed_place_is_walked_to_and_gets_two_views_with_no_depth(switch_on):
    with switch_on(replace(BARN, east_m=BARN.east_m - 60)) as ranger:
        facts = ranger.store.facts
        naming.add(facts, PLACE, ["Añil post"])
        place = Register(facts, PLACE).find("Añil post")
        position = [ORIGIN[0] + BARN.north_m / M_PER_DEG[0], ORIGIN[1] + BARN.east_m / M_PER_DEG[1]]
        facts.commit([Draft(SITE, place, {"position": position, "note": "By the gate"})])
        ranger.press("Places")
        ranger.pick("☐ Añil post, 60 m")
        ranger.sees("E, 90° true")
        ranger.device.walk.jump(BARN.east_m, BARN.north_m)
        for then in ("Add view", "Next place"):
            ranger.sees("Frame the view")
            ranger.press("Note")
            ranger.sees("By the gate")
            for label in ("OK", "Photo", "Skip"):
                ranger.press(label)
            ranger.sees("Marked, with no depth")
            ranger.press(then)
        assert ranger.sees("All done").lines[2].startswith("✓ Añil post")
        assert list(views_of(ranger.store, place)) == ["view", "view 2"]


def test_a_person_who_obeys_the_screen_gets_the_old_view(switch_on, taught_store):
    stance = replace(stepped(BARN, 0.5), heading_deg=BARN.heading_deg + 9, pitch_deg=BARN.pitch_deg - 4)
    rng, pages = np.random.default_rng(0), count(1)

    def follow(page):
        nonlocal stance
        # Only every third page, whose advice rests on no frame from before the last move.
        if page.title == BARN_NAME and next(pages) % STEADY_FRAMES == 0 and page.lines[0] != "Hold still":
            ranger.go(stance := obey(stance, read(page.lines), rng), 0.2)

    with switch_on(stance, taught_store) as ranger:
        ranger.between_frames(follow)
        ranger.press("Places")
        ranger.sees("2 to do")
        ranger.pick("Where am I?")
        ranger.press("Look")
        presses, page = ranger.presses, ranger.sees("Matched and saved")
        assert (ranger.presses, page.lines[1], filed(ranger)) == (presses, "1 still to do", [BARN_NAME])
        assert ranger.store.facts.count(FRAME) == 1
        assert angle_between_deg(stance, BARN) < 1.5
        assert np.linalg.norm(stance.position_m - BARN.position_m) < 0.3


@pytest.mark.parametrize("has_model", [True, False])
def test_one_key_files_a_view_that_never_matches_and_it_can_be_moved(
    switch_on, taught_store, monkeypatch, tmp_path, has_model
):
    if not has_model:
        (tmp_path / "empty").mkdir()
        monkeypatch.setattr(model, "find", lambda *_, find=model.find: find(tmp_path / "empty", False))
    with switch_on(UNTAUGHT, taught_store, lambda rig: replace(rig, gps=None)) as ranger:
        ranger.press("Places")
        ranger.pick(BARN_NAME)
        ranger.sees("No match")
        ranger.press("Old photo")
        ranger.press("Photo")
        ranger.sees("1 still to do")
        assert filed(ranger) == [BARN_NAME]
        ranger.press("Wrong place")
        ranger.pick(OTHER_NAME)
        ranger.sees("Moved here")
        assert filed(ranger) == [OTHER_NAME]
        assert ranger.store.facts.count(VIEW) == 2  # it faces the wrong way, so it is not learned
        ranger.press("Next place")
        assert list(ranger.sees("1 to do").lines[2:]) == [f"☐ {BARN_NAME}", f"✓ {OTHER_NAME}"]


def test_a_long_list_is_searched_by_part_of_a_name(switch_on, monkeypatch):
    monkeypatch.setattr("firmware.handheld.places.spell", lambda *_: "ANIL")
    with switch_on() as ranger:
        naming.add(ranger.store.facts, PLACE, ["Post Añil", *(f"Plot {n}" for n in range(40))])
        ranger.press("Places")
        ranger.pick("Find by name")
        assert list(ranger.sees("1 found").lines) == ["☐ Post Añil"]


def test_wrong_place_moves_a_whole_visit_or_its_last_photo(switch_on, taught_store):
    with switch_on(UNTAUGHT, taught_store, lambda rig: replace(rig, gps=None)) as ranger:
        ranger.press("Places")
        ranger.pick(BARN_NAME)
        ranger.sees("No match")
        ranger.press("Add view")
        ranger.sees("Frame the view")
        for label in ("Photo", "Skip", "Next place"):
            ranger.press(label)
        ranger.pick(BARN_NAME)
        ranger.pick("view")
        ranger.sees("No match")
        ranger.press("Photo")
        ranger.press("Wrong place")
        ranger.pick("All 2 of this visit")
        ranger.pick(OTHER_NAME)
        ranger.sees("Moved here: all 2")
        names = Register(ranger.store.facts, PLACE)
        assert filed(ranger) == [OTHER_NAME] * 2
        assert list(views_of(ranger.store, names.find(BARN_NAME))) == ["view"]
        assert list(views_of(ranger.store, names.find(OTHER_NAME))) == ["view", "view 2"]
        ranger.press("Wrong place")
        ranger.pick("Only this photo")
        ranger.pick(BARN_NAME)
        ranger.sees(BARN_NAME)
        assert sorted(filed(ranger)) == sorted([BARN_NAME, OTHER_NAME])
        for _ in range(2):
            undoing.undo(ranger.store.facts)
        assert filed(ranger) == [BARN_NAME] * 2
