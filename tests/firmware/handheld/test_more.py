from dataclasses import replace
from datetime import UTC, datetime

from drivers.clock import SystemClock
from drivers.fakes.system import FakeSystem
from firmware import stick
from firmware.settings_file import load
from store.records import FRAME


def with_system(system):
    return lambda rig: replace(rig, system=system, gps=None)


def open_(ranger, item):
    ranger.press("More")
    ranger.pick(item)


def test_a_photo_is_reviewed_deleted_and_brought_back(switch_on):
    with switch_on() as ranger:
        first, _ = (ranger.daemon.capture.take().result() for _ in range(2))
        open_(ranger, "Review")
        for label in ("Older", "Options"):
            ranger.press(label)
        ranger.pick("Delete")
        ranger.press("Delete")
        assert (ranger.store.facts.count(FRAME), ranger.store.facts.get(FRAME, first.key)) == (1, None)
        ranger.undo()
        ranger.sees("The deletion of 1 frame")
        assert ranger.store.facts.count(FRAME) == 1
        ranger.press("Undo")
        ranger.sees("Took back")
        assert ranger.store.facts.get(FRAME, first.key) == first


def test_the_clock_is_set_in_the_site_s_zone(switch_on, monkeypatch):
    with switch_on(rig=with_system(system := FakeSystem())) as ranger:
        ranger.daemon.change_settings({"site.time_zone": "Asia/Kathmandu"})
        boot = datetime(2027, 1, 31, 6, 0, tzinfo=UTC).timestamp()
        monkeypatch.setattr(ranger.daemon.rig.clock, "wall_time", lambda _: (boot, False))
        open_(ranger, "Set the clock")
        for label in ("Next", "+", "Next", "Next", "−", "Next", "Set"):
            ranger.press(label)
        assert system.times_set == [datetime(2027, 2, 28, 5, 0, tzinfo=UTC).timestamp()]
        assert ranger.daemon.device.moment()["trusted"]


def test_status_tells_each_fault_in_full(switch_on, monkeypatch):
    monkeypatch.setattr(SystemClock, "wall_time", lambda *_: (1.8e9, False))  # the date's width moves lines
    with switch_on(rig=with_system(FakeSystem(under_voltage=True))) as ranger:
        ranger.daemon.device.faults.begin("camera", "no frames came. " * 8 + "Reseat it")
        open_(ranger, "Status")
        ranger.sees("No GPS fix")
        ranger.press("Next")
        ranger.sees("Reseat")
        ranger.press("OK")
        assert "Battery low!" in ranger.sees("Check camera").lines


def test_the_mode_changes_and_changes_back(switch_on, tmp_path):
    with switch_on() as ranger:
        open_(ranger, "Change mode")
        ranger.pick("Headless")
        ranger.until(lambda: ranger.store.facts.count(FRAME))
        assert load(tmp_path / "settings.toml").capture.mode == "headless"
        open_(ranger, "Change mode")
        ranger.pick("Handheld")
        ranger.press("Places")


def test_the_gyro_is_calibrated_from_the_keys(switch_on):
    with switch_on(rig=lambda rig: replace(rig, camera_from_imu=None, device_id="test")) as ranger:
        open_(ranger, "Calibrate")
        ranger.pick("Gyro")
        ranger.sees("Calibrated")
        assert "gyro" in ranger.daemon.device.calibrated["offsets"]


def test_switching_off_asks_first_and_leaves_a_true_page(switch_on):
    with switch_on(rig=with_system(system := FakeSystem())) as ranger:
        open_(ranger, "Switch off")
        assert not system.halted
        ranger.press("Off")
        ranger.until(ranger.daemon.stop.is_set)
        assert system.halted and ranger.ui.page.title == "Switched off"


def test_one_key_copies_to_a_paired_stick(switch_on, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKBACK_STICKS", str(tmp_path / "media"))
    with switch_on() as ranger:
        ranger.daemon.capture.take().result()
        (tmp_path / "stick").mkdir(), (tmp_path / "media").mkdir()
        stick.pair(ranger.store, tmp_path / "stick")
        (tmp_path / "stick").rename(tmp_path / "media/sda1")
        ranger.press("Copy")
        ranger.sees("Safe to remove")
        assert list((tmp_path / "media/sda1").rglob("frames.csv"))
