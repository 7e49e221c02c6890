import errno
import os
import pty
import subprocess
from unittest.mock import Mock

import lmdb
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


def test_a_backup_is_not_taken_for_a_damaged_store(taught, command, tmp_path):
    command("backup", backup := tmp_path / "backup")
    before = sorted(backup.rglob("*"))
    for words in (["status"], ["check", "--repair"]):
        done = command("--store", backup, *words)
        assert (done.exit_code, "is a backup, not" in done.output) == (1, True)
    assert sorted(backup.rglob("*")) == before


def test_check_says_how_to_get_a_lost_photo_back(taught, command):
    next(taught.store.glob("photos/*/*.jpg")).unlink()
    assert "lookback merge BACKUP" in command("check").output


def test_a_misplaced_option_is_told_where_it_goes(command):
    done = command("lessons", "list", "--engine", "paper")
    assert (done.exit_code, "--engine comes before the command" in done.output) == (2, True)


FULL = os.strerror(errno.ENOSPC)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, FULL), lmdb.DiskError(f"mdb_txn_commit: {FULL}")])
def test_a_full_disk_is_told_with_the_room_that_the_store_has(command, lookback, monkeypatch, error):
    monkeypatch.setattr("firmware.upkeep.backups.back_up", Mock(side_effect=error))
    assert f"a disk is full. That of the store, {lookback.store}, has " in command("backup", "there").output
