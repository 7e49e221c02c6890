import os
import shutil
import signal
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from drivers.simulated import CLASSES
from firmware.folders import default_model_folder
from tests.waiting import until
from vision.geometry import Pose

TIMES_S = [4.5, 6.503, 9.0, 20.0, 32.0]


def test_a_replay_gives_each_frame_its_pose_time_labels_and_place(taught, recording, walk, field):
    taught("run", "--replay", recording)
    assert taught.status() == {"frames": 5, "lessons": 3, "places": 2, "pending": 0}
    frames = taught.export()
    start = datetime.fromisoformat("2026-06-21T14:00:00Z")
    for frame, t_s in zip(frames, TIMES_S, strict=True):
        assert (datetime.fromisoformat(frame["time"]) - start).total_seconds() == t_s
        pose = Pose.from_angles(
            *(float(frame[name]) for name in ("pitch_deg", "roll_deg", "hfov_deg", "heading_deg"))
        )
        true = walk.at(t_s).world_from_camera
        assert np.degrees(np.arccos(pose.up @ true[2])) < 1.5
        assert np.degrees(np.arccos(pose.world_from_camera[:, 2] @ true[:, 2])) < 4
        assert sum(frame["cover"].values()) == pytest.approx(1)
        sky = (field.world.render(walk.at(t_s)).labels == CLASSES.index("sky")).mean()
        assert frame["cover"]["sky"] == pytest.approx(sky, abs=0.06)
    assert [frame["place"] for frame in frames] == ["Old barn"] * 3 + [""] * 2


def test_a_replay_takes_up_where_it_stopped(taught, recording, tmp_path):
    copy = shutil.copytree(recording, tmp_path / "copy")
    (copy / "1.jpg").unlink()
    (copy / "2.jpg").write_bytes((recording / "2.jpg").read_bytes()[:9000])
    done = taught("run", "--replay", copy, exits=1)
    assert "1.jpg: no such file" in done.stderr
    assert "2.jpg: is half-written" in done.stderr
    assert "Stored 3 new frames" in done.stdout
    assert "Stored 2 new frames" in taught("run", "--replay", recording).stdout
    assert [frame["source"] for frame in taught.export()] == [f"{i}.jpg" for i in range(5)]
    taught("check")


def test_a_faulty_imu_log_costs_poses_but_no_frame(lookback, recording, tmp_path):
    copy = shutil.copytree(recording, tmp_path / "copy")
    lines = (copy / "imu.csv").read_text().splitlines()
    lines[100] = lines[100].split(",")[0] + ",nan" * 9
    lines[200] = lines[150]
    del lines[1800:2200]
    (copy / "imu.csv").write_text("\n".join(lines))
    for done in (lookback("run", "--replay", copy, exits=1), lookback("orient", copy / "imu.csv", exits=1)):
        assert [
            all(word in done.stderr for word in ("imu.csv", cause)) for cause in ("101", "201", "gap")
        ] == [True] * 3
    assert len(done.stdout.splitlines()) == len(lines) - 2
    frames = lookback.export()
    assert [bool(frame["pitch_deg"]) for frame in frames] == [True, True, True, False, True]
    assert frames[0]["cover"] == {"unknown": 1}


def test_frames_get_their_poses_once_the_imu_log_is_mended(lookback, recording, tmp_path):
    copy = shutil.copytree(recording, tmp_path / "copy")
    (copy / "imu.csv").write_text("t,gx\n1,2\n")
    assert "imu.csv" in lookback("run", "--replay", copy, exits=1).stderr
    assert "Stored 0 new frames" in lookback("run", "--replay", copy, exits=1).stdout
    assert [bool(frame["pitch_deg"]) for frame in lookback.export()] == [False] * 5
    lookback("run", "--replay", recording)
    assert [bool(frame["pitch_deg"]) for frame in lookback.export()] == [True] * 5


def test_without_its_model_the_daemon_stores_and_catches_up_later(taught, recording, tmp_path):
    offline = os.environ | {
        "LOOKBACK_MODEL_DIR": str(tmp_path / "model"),
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
    }
    assert "lookback model" in taught("run", "--replay", recording, exits=1, env=offline).stderr
    assert taught.status()["pending"] == 5

    (tmp_path / "model").mkdir(exist_ok=True)
    (tmp_path / "model/model.safetensors").write_bytes(b"something else")
    assert "model.safetensors: damaged" in taught("model", exits=1, env=offline).stderr
    shutil.copy(default_model_folder() / "model.safetensors", tmp_path / "model")
    assert taught.export(env=offline)[0]["place"] == "Old barn"
    assert taught.status()["pending"] == 0


def test_a_running_daemon_learns_from_the_command_line_and_ends_on_sigterm(lookback, teaching):
    lookback.status()
    with lookback.start("run", "--simulate") as daemon:
        try:
            until(lambda: lookback.status()["frames"] >= 2)
            lookback("import", teaching)
            until(lambda: lookback.status()["pending"] == 0)
            lookback("check")
        finally:
            daemon.send_signal(signal.SIGTERM)
        assert daemon.communicate(timeout=90)[1] == ""
    assert daemon.returncode == 0
    assert all(frame["cover"]["sky"] > 0.05 for frame in lookback.export())


def test_derived_data_can_be_thrown_away(taught, recording):
    taught("run", "--replay", recording)
    before = taught.export()
    shutil.rmtree(taught.store / "derived")
    shutil.rmtree(taught.store / "index")
    assert taught.status()["pending"] == 5
    assert taught.export() == before


def test_a_lost_photo_is_named_and_the_other_frames_go_on(taught, recording):
    taught("run", "--replay", recording)
    lost = taught.store / taught.export()[0]["photo"]
    lost.unlink()
    shutil.rmtree(taught.store / "derived")
    assert lost.name in taught("check", exits=1).stderr
    assert [bool(frame["cover"]) for frame in taught.export(exits=1)] == [False] + [True] * 4
    assert "Stored 0 new frames" in taught("run", "--replay", recording).stdout
    taught("check")


def test_results_made_while_a_lesson_was_unreadable_are_made_again(taught, teaching, recording):
    taught("run", "--replay", recording)
    before = taught.export()
    lesson = (teaching / "lessons/0.jpg").read_bytes()
    next(path for path in taught.store.rglob("*.jpg") if path.read_bytes() == lesson).unlink()
    shutil.rmtree(taught.store / "derived")
    assert taught.export(exits=1) != before
    assert taught.status()["pending"] == 5
    taught("import", teaching)
    assert taught.export() == before


def test_a_corrected_recording_corrects_its_frames(lookback, recording, tmp_path):
    copy = shutil.copytree(recording, tmp_path / "copy")
    (copy / "recording.json").write_text(
        (recording / "recording.json").read_text().replace('deg": 62', 'deg": 50')
    )
    lookback("run", "--replay", copy)
    lookback("run", "--replay", recording)
    assert [float(frame["hfov_deg"]) for frame in lookback.export()] == [62] * 5


def test_the_demo_finds_its_way_back_and_leaves_the_store_alone(lookback, tmp_path):
    story = lookback("demo", cwd=tmp_path).stdout
    assert "Wandered off. Lookback says: not a place" in story
    assert "Lookback says: Old barn" in story
    assert Image.open(tmp_path / "lookback-demo.png").width > 1200
    assert not lookback.store.exists()


def test_a_copy_of_a_captured_photo_is_no_new_frame(lookback, recording):
    lookback("run", "--replay", recording)
    assert "0 frames" in lookback("import", recording / "0.jpg").stdout


def test_an_export_s_photos_are_known_again_and_stay_out_of_the_store(lookback, recording, tmp_path):
    lookback("run", "--replay", recording)
    assert "in the store" in lookback("export", lookback.store / "photos", exits=1).stderr
    lookback("export", tmp_path / "out", "--photos")
    assert "0 frames" in lookback("import", tmp_path / "out/photos").stdout
    lookback("delete", next((tmp_path / "out").rglob("*.jpg")).stem[-12:])
    assert lookback.status()["frames"] == 4


def test_a_captured_photo_still_means_its_frame_once_it_is_dabbed(lookback, recording):
    lookback("run", "--replay", recording)
    lookback("dab", recording / "0.jpg", "sky", 0.5, 0.1)
    lookback("places", "deny", recording / "0.jpg")
    assert lookback.status()["frames"] == 5
