import shutil

from firmware.season.stations import frames_of, stations
from store.store import Store

SETTINGS = '[capture]\nmode = "mounted"\n[site]\nname = "oak"\ntime_zone = "Europe/Zurich"\n'


def test_a_replay_in_the_mounted_mode_is_the_stations(lookback, recording, tmp_path):
    (settings := tmp_path / "settings.toml").write_text(SETTINGS + "position = [47.37, 8.54]\n")
    part = shutil.copytree(recording, tmp_path / "part")
    (part / "frames.csv").write_text("t,file\n4.5,0.jpg\n6.503,1.jpg\n")
    lookback("run", "--replay", part)
    for stored in (5, 0):
        done = lookback("--settings", settings, "run", "--replay", recording)
        assert done.stdout == f'Stored {stored} new frames of the fixed camera "oak".\n'
    frames = lookback.export()
    assert [(it["station"], float(it["lat"]), it["time"][-6:]) for it in frames] == [
        ("oak", 47.37, "+01:00")
    ] * 5


def test_a_cut_replay_goes_on_and_its_fixes_place_the_station(lookback, recording, tmp_path):
    (settings := tmp_path / "settings.toml").write_text(SETTINGS)
    copy, rows = shutil.copytree(recording, tmp_path / "copy"), "t,file,lat,lon\n"
    for row in ("4.5,0.jpg,47.5,8.5\n", "9.0,2.jpg,47.6,8.5\n"):
        (copy / "frames.csv").write_text(rows := rows + row)
        assert "Stored 1 new frame" in lookback("--settings", settings, "run", "--replay", copy).stdout
    with Store(lookback.store) as store:
        assert stations(store) == [{"name": "oak", "position": [47.5, 8.5], "utc_offset_h": 1}]
        assert len(frames_of(store, "oak")) == 2
    lookback("run", "--replay", copy)
    assert [frame["station"] for frame in lookback.export()] == ["", ""]
