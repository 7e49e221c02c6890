"""Questions, answers and evaluation, through the real command."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES, SITES
from firmware.teaching import evaluating

BARN = next(iter(SITES.values()))


def asked(lookback, *words):
    return [json.loads(line) for line in lookback("ask", "--json", *words).stdout.splitlines()]


def test_an_answered_or_skipped_spot_is_not_asked_again(taught, field, tmp_path):
    photo = tmp_path / "new/a.jpg"
    truth = field.photo(photo, replace(BARN, heading_deg=BARN.heading_deg + 120)).labels
    Image.new("RGB", (320, 240)).save(photo.with_name("dark.jpg"))
    taught("import", photo.parent)
    before = asked(taught, "--out", tmp_path / "out")
    assert len(before) == 5
    assert len({each["frame_id"] for each in before}) == 1  # nobody could answer on the dark one
    first, second = before[:2]
    assert Image.open(first["picture"]).width == 800
    assert set(first["guesses"]) <= set(CLASSES)

    name = CLASSES[truth[int(first["y"] * len(truth)), int(first["x"] * truth.shape[1])]]
    taught("dab", first["frame_id"], name.upper(), first["x"], first["y"])
    taught("skip", photo, second["x"], second["y"])
    after = asked(taught, photo, "-n", 50)
    assert after
    for done in (first, second):
        assert min(np.hypot(each["x"] - done["x"], each["y"] - done["y"]) for each in after) > 0.05
    assert [each["frame_id"] for each in asked(taught, "--photos")] == [first["frame_id"]]
    taught("check")
    assert "skip" in taught("undo").stdout


def test_a_photo_annotated_in_full_has_no_question(taught, teaching):
    done = taught("ask", teaching / "lessons/0.jpg")
    assert (done.stdout, "Nothing to ask" in done.stderr) == ("", True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ask"], "no lessons yet"),
        (["evaluate"], "no lessons yet"),
        (["dab", "nowhere.jpg", "sky", 0.5, 0.5], "neither a frame's id, a lesson nor a file"),
        (["dab", "a.jpg", "sky", 120, 80], "from 0 to 1"),
        (["dab", "a.jpg", "sky", -0.1, "nan"], "from 0 to 1"),
    ],
)
def test_refusals_name_the_cause(lookback, words, cause):
    assert cause in lookback(*words, exits=1).stderr


def test_evaluate_never_lets_a_photo_judge_itself(lookback, field, tmp_path):
    """Sky and ground have their names swapped on one photo: only a labeller that saw it could agree."""
    for i, names in enumerate([("up", "$down^$"), ("$down^$", "up")]):
        field.photo(tmp_path / f"{i}.jpg", replace(BARN, heading_deg=BARN.heading_deg + 3 * i))
        lookback("dab", tmp_path / f"{i}.jpg", names[0], 0.1, 0.05)
        lookback("dab", tmp_path / f"{i}.jpg", names[1], 0.5, 0.95)
    found = json.loads(lookback("evaluate", "--json", "--out", tmp_path / "out").stdout)
    assert found["accuracy"] < 0.1
    assert found["classes"][1]["called"]["$down^$"] > 0.9
    assert "is called" in found["advice"][0]
    assert Image.open(tmp_path / "out/confusion.png").width > 300


def test_evaluate_says_what_it_cannot_judge(taught, teaching):
    taught("dab", teaching / "lessons/0.jpg", "moss", 0.5, 0.9)
    taught("classes", "add", "algae")
    found = json.loads(taught("evaluate", "--json").stdout)
    classes = {each["class"]: each for each in found["classes"]}
    assert classes["sky"]["accuracy"] > 0.9
    assert [(classes[name]["photos"], classes[name]["accuracy"]) for name in ("algae", "moss")] == [
        (0, None),
        (1, None),
    ]
    assert "one photo at a time" in found["scheme"]
    assert '"moss" is on only one photo' in taught("evaluate").stdout


@pytest.mark.parametrize("count", [41, 130, 1300])
def test_large_stores_get_bounded_groups_that_part_a_rare_class(count):
    random = np.random.default_rng(count)
    shown = [set(random.choice(5, 3).tolist()) for _ in range(count)]
    rare = set(random.choice(count, 2, replace=False).tolist())
    for i in rare:
        shown[i].add(9)
    groups = evaluating.left_out(shown)
    assert len(groups) == evaluating.FOLDS
    assert sum(map(len, groups)) == len(set().union(*groups)) == min(count, evaluating.MOST_JUDGED)
    assert sum(bool(group & rare) for group in groups) == 2
