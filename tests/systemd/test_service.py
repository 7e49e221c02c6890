"""What can be checked without root. The scripts in bench/system/ install and run the service."""

import configparser
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from firmware.cli import BAD_SETTINGS
from store.fact import Draft
from store.store import Store

FOLDER = Path(__file__).parents[2] / "systemd"
UNIT = FOLDER / "lookback.service"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


@needs("systemd-analyze")
def test_systemd_has_no_complaint_about_the_unit(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/lookback/current/bin/lookback", shutil.which("true")))
    assert run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit) == (0, "")


@needs("systemd-analyze")
def test_the_exposure_is_at_most_3():
    status, report = run("systemd-analyze", "security", "--offline=yes", "--threshold=30", UNIT)
    assert status == 0, report


def test_the_unit_does_not_restart_on_bad_settings():
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(UNIT)
    assert unit.getint("Service", "RestartPreventExitStatus") == BAD_SETTINGS


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    assert run("shellcheck", *FOLDER.glob("*.sh")) == (0, "")


@posix
@pytest.mark.parametrize(
    ("home_mode", "mode"), [(0o755, 0o700), (0o2775, 0o700), (0o750, 0o700), (0o2770, 0o770)]
)
def test_a_store_is_shared_only_in_a_home_that_is_kept_for_a_group(tmp_path, home_mode, mode):
    tmp_path.chmod(home_mode)
    umask = os.umask(0o007)
    try:
        with Store(tmp_path / "store") as store:
            store.facts.commit([Draft("note", "key", {})])
    finally:
        os.umask(umask)
    assert store.folder.stat().st_mode & 0o777 == mode
    assert [path for path in store.folder.rglob("*") if not path.stat().st_mode & stat.S_IWGRP] == []
