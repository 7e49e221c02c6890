import os
import subprocess
from contextlib import contextmanager

import pytest

from firmware.folders import default_model_folder


@pytest.fixture
def simulate(lookback, tmp_path):
    """`with simulate() as (address, process)`: the real command, for a user whose home is tmp_path/home."""

    @contextmanager
    def start(*options, before=()):
        (tmp_path / "temporary").mkdir(exist_ok=True)
        env = os.environ | {
            "LOOKBACK_HOME": str(tmp_path / "home"),
            "LOOKBACK_STORE": str(tmp_path / "home" / "store"),
            "LOOKBACK_MODEL_DIR": str(default_model_folder()),
            "TMPDIR": str(tmp_path / "temporary"),
        }
        words = [lookback.words()[0], *before, "simulate", "--no-browser", *options]
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env
        ) as run:
            try:
                yield run.stdout.readline().strip(), run
            finally:
                run.terminate()
                errors = run.communicate(timeout=60)[1]
                assert run.returncode == 0, errors
                assert "Traceback" not in errors

    return start
