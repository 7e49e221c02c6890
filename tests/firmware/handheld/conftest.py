import shutil
import time
from contextlib import contextmanager

import pytest

from drivers.simulated import SITES
from drivers.simulated.handheld import Handheld
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.daemon.running import Daemon
from firmware.feedback import Feedback
from firmware.folders import default_model_folder
from store.store import Store
from tests.ranger import switched_on

MORNING_S = 1_782_036_000  # by the GPS, so that no test sees the day's round end at midnight


@pytest.fixture
def switch_on(field, network, tmp_path, monkeypatch):
    """`with switch_on() as ranger`. `store` is one to copy; `rig` changes the rig; others go to Handheld."""

    monkeypatch.setattr("firmware.daemon.device.OLDEST_FIX_S", 90)

    @contextmanager
    def start(stance=None, store=None, rig=lambda rig: rig, **options):
        if store:
            shutil.copytree(store, tmp_path / "store")
        offset_s = MORNING_S - time.monotonic()
        options["utc_s"] = lambda: time.monotonic() + offset_s
        with Store(tmp_path / "store") as opened:
            device = Handheld(field.world, stance or next(iter(SITES.values())), **options)
            analyst = Analyst(Engine(opened, "default", Feedback(), default_model_folder(), fetch=False))
            daemon = Daemon(analyst, rig(device.rig), settings_file=tmp_path / "settings.toml")
            with switched_on(device, daemon) as ranger:
                ranger.until(lambda: not daemon.rig.gps or daemon.device.fix())
                yield ranger

    return start
