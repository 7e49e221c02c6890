import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES, SITES
from firmware.demo import stepped


@pytest.mark.parametrize("engine", ["paper", "paper-quick"])
def test_the_paper_engines_label_with_no_model(lookback, field, tmp_path, monkeypatch, engine):
    barn = SITES["Old barn"]
    field.lesson(tmp_path / "lessons/barn.jpg", barn)
    truth = field.photo(tmp_path / "ask/posed.jpg", stepped(barn, 1)).labels
    field.photo(tmp_path / "ask/bare.jpg", stepped(barn, 1), pose=False)
    Image.new("RGB", (320, 240)).save(tmp_path / "ask/dark.jpg")
    options = "--engine", engine, "--model-dir", tmp_path / "models"
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    lookback(*options, "import", tmp_path / "lessons", tmp_path / "ask/posed.jpg")
    lookback(*options, "label", tmp_path / "ask", "--out", tmp_path / "out")
    names = np.array((tmp_path / "out/classes.txt").read_text().splitlines())
    posed, bare, dark = (
        np.asarray(Image.open(tmp_path / f"out/{stem}.labels.png")) for stem in ("posed", "bare", "dark")
    )
    for got in (posed, bare):
        assert (names[got] == np.array(CLASSES)[truth]).mean() > 0.85
    assert (dark == 255).all()
    assert not list((tmp_path / "models").glob("*"))


def test_the_default_engine_does_not_import_the_papers():
    script = (
        "import sys, vision.engines as e; e.method_of('default', None); print('vision.paper' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
