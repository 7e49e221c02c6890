import os
import pty
import subprocess

import pytest

from firmware.cli import main


def leaves(command):
    children = getattr(command, "commands", {}).values()
    return [leaf for child in children for leaf in leaves(child)] if children else [command]


@pytest.mark.parametrize("command", leaves(main), ids=lambda command: command.name)
def test_each_command_gives_an_example(command):
    assert f" {command.name}" in command.help.partition("Example")[2]


def test_help_and_status_load_no_heavy_library(lookback):
    for words in (["--help"], ["--version"], ["status"]):
        done = lookback(*words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert "click" in done.stderr
        assert "numpy" not in done.stderr


def test_a_terminal_gets_a_progress_bar(lookback, teaching):
    ours, theirs = pty.openpty()
    env = os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    subprocess.run(
        lookback.words("import", teaching), stdout=subprocess.DEVNULL, stderr=theirs, env=env, check=True
    )
    os.set_blocking(ours, False)
    assert b"Importing" in os.read(ours, 65536)
    os.close(ours), os.close(theirs)


def test_the_network_runtime_keeps_no_telemetry(lookback, teaching, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    lookback("import", teaching, env=env | {"TMPDIR": str(scratch), "XDG_CACHE_HOME": str(scratch)})
    assert list(scratch.iterdir()) == []
