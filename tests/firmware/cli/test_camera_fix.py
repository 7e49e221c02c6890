from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from drivers.fakes.camera import FakePicamera2
from firmware.cli import main
from firmware.daemon import rigging
from firmware.settings_file import load

BEFORE = "# mine\n[camera]\nwhite_balance = [3.0, 3.0]\n"


@pytest.fixture
def fix(monkeypatch, tmp_path):
    def run(fake):
        monkeypatch.setattr(rigging, "board_named", lambda _: SimpleNamespace(picamera2=lambda: fake))
        (file := tmp_path / "settings.toml").write_text(BEFORE)
        return CliRunner().invoke(main, ["--settings", str(file), "camera", "fix"]), file

    return run


@pytest.mark.parametrize(("model", "dioptres"), [("imx708", 0.0), ("imx219", None)])
def test_it_keeps_what_the_automatics_find(fix, model, dioptres):
    fake = FakePicamera2(model, frame_s=0.001)
    fake.dioptres = 0.0
    result, file = fix(fake)
    assert result.exit_code == 0, result.output
    camera = load(file).camera
    assert (camera.white_balance, camera.focus_dioptres) == ((1.9, 1.6), dioptres)
    assert "# mine" in file.read_text() and fake.holder is None


def test_a_failure_changes_nothing(fix):
    fake = FakePicamera2()
    fake.busy = True
    result, file = fix(fake)
    assert result.exit_code == 1 and "in use" in result.output
    assert file.read_text() == BEFORE
