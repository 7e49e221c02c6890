import re
import shutil
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import pytest

import firmware
from firmware.frames.north import bearing, declination
from firmware.settings import Settings
from firmware.settings_file import load
from store.errors import SettingsError

TEMPLATE = Path(firmware.__file__).parent.parent / "systemd/settings.toml"


def test_the_template_shows_every_key_with_its_default(tmp_path):
    assert load(TEMPLATE) == Settings()
    text = TEMPLATE.read_text()
    (tmp_path / "all.toml").write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", text))
    shown = asdict(load(tmp_path / "all.toml"))
    for section, defaults in asdict(Settings()).items():
        for key, default in defaults.items():
            assert f"# {key} = " in text.partition(f"\n[{section}]")[2].partition("\n[")[0]
            assert default is None or shown[section][key] == default


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[camra]", '"camra" is no section. The choices are: '),
        ("[camera]\nsise = 1", "no key of [camera]. The choices are: size, "),
        ('[camera]\nsize = "big"', 'size is \'big\', and must be one of "binned", "full"'),
        ("[camera]\nsize = full", "Text needs quotes"),
        ("[imu]\nbus = true", "a whole number from 0 to 99"),
        ("[imu]\nenabled = 1", "true or false"),
        ("[site]\ndeclination_deg = nan", "a number from -180 to 180"),
        ("[site]\nposition = [151.2, -33.9]", "latitude, from -90 to 90"),
        ("[keys]\npins = [5]", "a list of 4 whole numbers"),
        ("camera = 1", "is a section"),
    ],
)
def test_a_wrong_setting_is_named_with_the_choices(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(SettingsError, match=r"s\.toml: .*" + re.escape(cause)):
        load(tmp_path / "s.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "s.toml").write_bytes('[Camera]\r\n\r\nSize = "Full"\r\n'.encode(encoding))
    assert load(tmp_path / "s.toml").camera.size == "full"


def test_setting_by_command_keeps_comments_and_refuses_nonsense(lookback, tmp_path):
    path = shutil.copy(TEMPLATE, tmp_path / "s.toml")
    lookback("--settings", path, "settings", "set", "site.position", "-33.86,", "151.21")
    assert (
        "latitude" in lookback("--settings", path, "settings", "set", "site.position", 151, 3, exits=1).stderr
    )
    assert "site.position = [-33.86, 151.21]" in lookback("--settings", path, "settings", "show").stdout
    assert set(TEMPLATE.read_text().splitlines()) <= set(path.read_text().splitlines())
    path.write_text("[camera]\nsize = 3")
    lookback("--settings", path, "run", "--simulate", exits=78)


def test_north_is_true_only_where_it_is_known():
    when = datetime(2027, 6, 1, tzinfo=UTC)
    assert declination(None, (47.4, 8.5), when) == pytest.approx(3.7, abs=0.5)  # Zurich: a little east
    assert declination(None, (-33.9, 18.4), when) == pytest.approx(-27, abs=1.5)  # Cape Town: far west
    assert declination(-2.0, (47.4, 8.5), when) == -2.0
    for position, time in ((None, when), ((47.4, 8.5), when.replace(year=1970)), ((86, 140), when)):
        assert bearing(359, declination(None, position, time)) == (359, "magnetic")
    assert bearing(359, 3.0) == (2, "true")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("site.name", "Oak meadow", "Oak meadow"),
        ("site.name", "2027", "2027"),
        ("mounted.hours", "6.30", "6.30"),
        ("gps.enabled", "No", False),
        ("site.position", "-33,86 151,21", (-33.86, 151.21)),
        ("site.position", "47.37,8.54", (47.37, 8.54)),
        ("site.position", "33°30'S 70°45'W", (-33.5, -70.75)),
        ("keys.pins", "1, 2, 3, 4", (1, 2, 3, 4)),
        ("keys.pins", "[1, 2, 3, 4]", (1, 2, 3, 4)),
        ("imu.address", "0x69", 0x69),
        ("Camera.Size", "full", "full"),
        ("camera.size", "", "binned"),
    ],
)
def test_a_setting_is_taken_as_people_type_it(command, tmp_path, name, typed, value):
    (path := tmp_path / "s.toml").write_text('[Camera]\nSize = "Full"\n')
    assert command("--settings", path, "settings", "set", name, *typed.split()).exit_code == 0
    section, key = name.lower().split(".")
    assert asdict(load(path))[section][key] == value


def test_setting_a_key_of_what_is_no_section_is_refused(command, tmp_path):
    (path := tmp_path / "s.toml").write_text("camera = 1")
    assert "is a section" in command("--settings", path, "settings", "set", "camera.size", "full").output
