"""The quick form of bench/limits.py."""

import sys

import numpy as np
import pytest
from PIL import Image

from bench import limits
from firmware import settings_file
from store.errors import LookbackError
from store.formats.gpx import read_gpx
from store.formats.recording import read_recording
from store.source import opened

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux reports it")


def test_each_file_past_a_limit_is_refused_by_name_in_little_memory(tmp_path):
    readers = {"gpx": read_gpx, "settings": settings_file.load, "merge": lambda it: opened(it).__enter__()}
    readers["run"] = lambda it: read_recording(it.parent, print)
    causes = {}
    for command, name, content, cause in limits.past_limits():
        path = limits.lay(tmp_path / name, name, content)
        if command == "import":
            causes[path] = cause
        else:
            with pytest.raises(LookbackError, match=f"{name}.*{cause}"):
                readers[command](path)
    done = limits.run(tmp_path / "store", "import", *causes)
    assert done.status == 1
    assert done.peak_mb < limits.CAP_MB
    for path, cause in causes.items():
        assert any(str(path) in line and cause in line for line in done.said.splitlines()), path


def test_a_50_megapixel_photo_with_a_colour_mask_is_learned_and_labelled_under_the_cap(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    picture = Image.new("RGB", limits.PHONE, (0, 160, 0))
    picture.paste((0, 128, 255), (0, 0, limits.PHONE[0], 2000))
    picture.save(folder / "a.jpg")
    picture.save(folder / "a.labels.png", compress_level=1)
    (folder / "classes.txt").write_text("sky:0,128,255\ngrass:0,160,0\n")
    for words in (("import", folder), ("label", folder, "--out", tmp_path / "out")):
        done = limits.run(tmp_path / "store", *words)
        assert done.status == 0, done.said
        assert done.peak_mb < limits.CAP_MB
    names = (tmp_path / "out/classes.txt").read_text().split()
    labels = np.asarray(Image.open(tmp_path / "out/a.labels.png"))
    assert labels.shape[::-1] == limits.PHONE
    assert [names[value] for value in labels[[1990, 2010], 0]] == ["sky", "grass"]
