"""Always on a made-up root, with a made-up systemd."""

import subprocess
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from drivers.clock import SystemClock
from drivers.errors import DeviceError
from drivers.pi.system import PiSystem

RTC = "sys/class/rtc/rtc0/"
NOW_S = 1_780_000_000


@pytest.fixture(autouse=True)
def timer(monkeypatch):
    timer = SimpleNamespace(time=lambda: NOW_S, monotonic=lambda: 1000.0, sleep=lambda _: None)
    for module in ("drivers.clock", "drivers.pi.system"):
        monkeypatch.setattr(f"{module}.time", timer)
    return timer


def put(root, files):
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{value}\n")
    return root


class Systemd:
    def __init__(self, ntp=True, refuses=""):
        self.ntp, self.refuses = ntp, refuses
        self.utc_s, self.off, self.stopping = None, False, False

    def __call__(self, command, timeout, **_):
        out = error = ""
        match [word for word in command if not word.startswith("--")]:
            case [_, verb, *_] if verb == self.refuses:
                error = "Interactive authentication required."
            case ["timedatectl", "show"]:
                out = "yes\n" if self.ntp else "no\n"
            case ["timedatectl", "set-ntp", value]:
                self.ntp, self.stopping = value == "true", value == "false"
            case ["timedatectl", "set-time", _] if self.ntp:
                error = "Automatic time synchronization is enabled"
            case ["timedatectl", "set-time", _] if self.stopping:
                error, self.stopping = "Previous request is not finished, refusing.", False
            case ["timedatectl", "set-time", text]:
                self.utc_s = (
                    datetime.strptime(text, "%Y-%m-%d %H:%M:%S.%f UTC").replace(tzinfo=UTC).timestamp()
                )
            case ["systemctl", "poweroff"]:
                self.off = True
            case _:
                raise AssertionError(command)
        return subprocess.CompletedProcess(command, int(bool(error)), out, error)


def test_health_comes_from_the_right_sensor_or_is_unknown(tmp_path):
    system = PiSystem(tmp_path, Systemd())
    assert system.health() == (None, False)
    assert system.describe() == "no thermometer, supply not monitored, no RTC"
    put(tmp_path / "sys/class", {"thermal/thermal_zone0/temp": 81250, "hwmon/hwmon0/name": "cpu_thermal"})
    put(tmp_path / "sys/class/hwmon/hwmon1", {"name": "rpi_volt", "in0_lcrit_alarm": 1})
    assert system.health() == (81.25, True)


@pytest.mark.parametrize(
    ("ntp", "step_s", "after"), [(True, 9e4, True), (False, 9e4, False), (True, -9e4, False)]
)
def test_the_time_is_set_and_network_time_resumes_unless_it_would_undo_that(tmp_path, ntp, step_s, after):
    systemd = Systemd(ntp)
    PiSystem(tmp_path, systemd).set_time(NOW_S + step_s)
    assert (systemd.utc_s, systemd.ntp) == (NOW_S + step_s, after)


def test_a_refusal_names_the_fix_and_leaves_network_time_on(tmp_path):
    systemd = Systemd(refuses="set-time")
    with pytest.raises(DeviceError, match="installer"):
        PiSystem(tmp_path, systemd).set_time(NOW_S - 9e4)
    assert systemd.ntp


@pytest.mark.parametrize("error", [FileNotFoundError(), subprocess.TimeoutExpired("systemctl", 10)])
def test_a_missing_or_hung_command_is_a_device_error(tmp_path, error):
    def run(*_, **__):
        raise error

    with pytest.raises(DeviceError, match="systemctl poweroff"):
        PiSystem(tmp_path, run).halt()


def test_the_alarm_is_set_in_the_rtcs_own_time(tmp_path):
    systemd = Systemd()
    system = PiSystem(tmp_path, systemd)
    with pytest.raises(DeviceError, match="no RTC"):
        system.wake_at(NOW_S + 3600)
    put(tmp_path / RTC, {"since_epoch": 500, "wakealarm": ""})
    with pytest.raises(DeviceError, match="before the board is off"):
        system.wake_at(NOW_S + 10)
    system.wake_at(NOW_S + 3600)
    system.halt()
    assert int((tmp_path / RTC / "wakealarm").read_text()) == 4100
    assert systemd.off


@pytest.mark.parametrize(
    ("files", "trusted"),
    [
        ({}, False),
        ({"run/systemd/timesync/synchronized": ""}, True),
        ({RTC + "since_epoch": NOW_S}, True),
        ({RTC + "since_epoch": NOW_S, RTC + "battery_voltage": 2_950_000}, True),
        ({RTC + "since_epoch": NOW_S, RTC + "battery_voltage": 4_000}, False),
        ({RTC + "since_epoch": NOW_S - 600}, False),
        ({RTC + "since_epoch": ""}, False),
    ],
)
def test_the_clock_is_trusted_only_where_something_vouches_for_it(tmp_path, files, trusted):
    assert SystemClock(put(tmp_path, files)).wall_time(0)[1] is trusted


def test_the_rtc_is_read_again_only_when_the_clock_steps(tmp_path, timer):
    clock = SystemClock(put(tmp_path, {RTC + "since_epoch": NOW_S}))
    assert clock.wall_time(0)[1]
    put(tmp_path, {RTC + "since_epoch": 946_684_800})
    assert clock.wall_time(0)[1]
    timer.time = lambda: 946_684_800  # they agree, on a chip's first second
    assert not clock.wall_time(0)[1]
