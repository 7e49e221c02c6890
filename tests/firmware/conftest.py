"""Users' files made from the simulated world, and the real command to run on them."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from drivers.clock import SteppedClock
from drivers.fakes.board import STANCE, Fakes
from drivers.simulated import CLASSES, SITES, Walk, World, simulated_rig
from firmware.cli import main
from firmware.cli.session import Session
from firmware.daemon import rigging
from firmware.demo import stepped

COMMAND = shutil.which("lookback", path=Path(sys.executable).parent)


class Lookback:
    """The installed command, with a store of its own."""

    def __init__(self, folder):
        self.folder, self.store = folder, folder / "store"

    def words(self, *words):
        return [COMMAND, "--store", str(self.store), *map(str, words)]

    def __call__(self, *words, exits=0, **options):
        done = subprocess.run(self.words(*words), capture_output=True, text=True, timeout=120, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == exits, done.stderr
        return done

    def start(self, *words, **options):
        return subprocess.Popen(
            self.words(*words), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )

    def status(self):
        return json.loads(self("status", "--json").stdout)

    def recognize(self, *words, **options):
        lines = map(json.loads, self("recognize", *words, "--json", **options).stdout.splitlines())
        return {Path(line["photo"]).name: line for line in lines}

    def export(self, *words, **options):
        """The rows of frames.csv, each with its shares under "cover"."""
        self("export", self.folder / "export", *words, **options)
        frames, cover = (
            list(csv.DictReader((self.folder / "export" / name).read_text("utf-8-sig").splitlines()))
            for name in ("frames.csv", "cover.csv")
        )
        for frame in frames:
            frame["cover"] = {
                row["class"]: float(row["fraction"]) for row in cover if row["frame_id"] == frame["frame_id"]
            }
        return frames


class Field:
    """Writes photos, lessons and recordings as a user would bring them."""

    def __init__(self):
        self.world = World()

    def photo(self, path, stance, pose=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        rendering = self.world.render(stance)
        Image.fromarray(rendering.image).save(path, quality=90)
        if pose:
            angles = {name: getattr(stance, name) for name in ("pitch_deg", "roll_deg", "heading_deg")}
            path.with_suffix(".pose.json").write_text(json.dumps(angles | {"hfov_deg": 62}))
        return rendering

    def lesson(self, path, stance):
        Image.fromarray(self.photo(path, stance).labels).save(path.with_suffix(".labels.png"))
        (path.parent / "classes.txt").write_text("\n".join(CLASSES))

    def recording(self, folder, walk, times_s):
        folder.mkdir(parents=True)
        rig = simulated_rig(self.world, walk, SteppedClock(0, "test"))
        for i, t_s in enumerate(times_s):
            rig.clock.wait_until(t_s, Event())
            (folder / f"{i}.jpg").write_bytes(rig.camera.capture().jpeg)
        batches = [rig.imu.read()]
        while batches[-1].until_s < times_s[-1]:
            batches.append(rig.imu.read())
        samples = np.concatenate([batch.samples for batch in batches])
        np.savetxt(
            folder / "imu.csv", samples, "%.5f", ",", header="t,gx,gy,gz,ax,ay,az,mx,my,mz", comments=""
        )
        (folder / "frames.csv").write_text(
            "t,file\n" + "".join(f"{t_s},{i}.jpg\n" for i, t_s in enumerate(times_s))
        )
        about = {
            "hfov_deg": 62,
            "camera_from_imu": rig.camera_from_imu.tolist(),
            "start": "2026-06-21T14:00:00Z",
        }
        (folder / "recording.json").write_text(json.dumps(about))
        return folder


@pytest.fixture(scope="session")
def field():
    return Field()


@pytest.fixture(scope="session")
def teaching(field, tmp_path_factory):
    """A lesson at each site, and the first two sites as places with TBL pairs."""
    folder = tmp_path_factory.mktemp("teaching")
    for i, (name, site) in enumerate(SITES.items()):
        field.lesson(folder / f"lessons/{i}.jpg", replace(site, heading_deg=site.heading_deg + 10))
        if i < 2:
            field.photo(folder / "places" / name / "view.a.jpg", site)
            field.photo(folder / "places" / name / "view.b.jpg", stepped(site, 0.4))
    return folder


@pytest.fixture(scope="session")
def walk():
    """Turns onto its side at the barn, then goes on to a place that was never taught."""
    barn, _, cottage = list(SITES.values())[:3]
    on_side = replace(barn, roll_deg=80, pitch_deg=5)
    return Walk([(0, barn), (5, barn), (8, on_side), (10, on_side), (30, cottage), (33, cottage)])


@pytest.fixture(scope="session")
def recording(field, walk, tmp_path_factory):
    return field.recording(
        tmp_path_factory.mktemp("recordings") / "walk", walk, [4.5, 6.503, 9.0, 20.0, 32.0]
    )


@pytest.fixture
def lookback(tmp_path, network):
    return Lookback(tmp_path)


@pytest.fixture
def command(lookback, monkeypatch):
    """The command in this process, on the store of `lookback` and the parts in `command.fakes`."""

    def run(*words):
        return CliRunner().invoke(main, lookback.words(*words)[1:], catch_exceptions=False)

    run.fakes = Fakes()
    monkeypatch.setattr(rigging, "board_named", lambda _: run.fakes.board)
    monkeypatch.setattr(Session, "stop_on_signals", lambda _: None)
    return run


@pytest.fixture
def lossless_imu(monkeypatch):
    """For `command`. The fake chip, like a real one, drops samples when its reader is held up for 0.4 s."""

    def imu_of(board, _):
        imu = simulated_rig(None, Walk([(0, STANCE)]), board.clock).imu
        imu.close = lambda: None
        return imu

    monkeypatch.setattr(rigging, "imu_of", imu_of)


@pytest.fixture(scope="session")
def taught_store(teaching, tmp_path_factory, network):
    lookback = Lookback(tmp_path_factory.mktemp("taught"))
    assert lookback("import", teaching).stderr == ""
    return lookback.store


@pytest.fixture
def taught(lookback, taught_store):
    shutil.copytree(taught_store, lookback.store)
    return lookback
