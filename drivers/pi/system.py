"""Heat, supply, the system's clock and power: through sysfs and systemd's own commands."""

import math
import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from drivers.devices import Health
from drivers.errors import DeviceError
from drivers.rtc import AGREEMENT_S, RTC, number_in, text_in, vouches

Run = Callable[..., "subprocess.CompletedProcess[str]"]
TEMPERATURE = "sys/class/thermal/thermal_zone0/temp"
HWMON = "sys/class/hwmon"
COMMAND_S = 10.0
SOONEST_WAKE_S = 60  # an alarm that rings during the shutdown wakes nothing
SET_TRIES, RETRY_S = 20, 0.1
STILL_STOPPING = "Previous request is not finished"
NOT_ALLOWED = ("authentication required", "access denied", "permission denied")


class PiSystem:
    def __init__(self, root: Path = Path("/"), run: Run = subprocess.run) -> None:
        self._root, self._run = root, run

    def health(self) -> Health:
        millidegrees = number_in(self._root / TEMPERATURE)
        return Health(None if millidegrees is None else millidegrees / 1000, bool(self._supply_alarm()))

    def set_time(self, utc_s: float) -> None:
        """timedatectl sets no time while network time is on, so that is paused."""
        offset_s, backwards = utc_s - time.monotonic(), utc_s < time.time() - AGREEMENT_S
        resume = self._command("timedatectl", "show", "--property=NTP", "--value") == "yes"
        try:
            if resume:
                self._command("timedatectl", "set-ntp", "false")
            self._set_when_free(offset_s)
            # On starting, timesyncd moves the clock up to the last time that it saved.
            resume = resume and not backwards
        finally:
            if resume:
                self._command("timedatectl", "set-ntp", "true")

    def halt(self) -> None:
        self._command("systemctl", "poweroff")

    def wake_at(self, utc_s: float) -> None:
        alarm = self._root / RTC / "wakealarm"
        rtc_s = number_in(self._root / RTC / "since_epoch")
        if rtc_s is None or not alarm.exists():
            raise DeviceError(
                "no RTC with an alarm can wake this board: use a Pi 5, or fit one that switches the power"
            )
        # The RTC may hold another time than the system does, so the alarm is set by the time left.
        left_s = math.ceil(utc_s - time.time())
        if left_s < SOONEST_WAKE_S:
            raise DeviceError(
                f"a wake in {left_s} s could pass before the board is off: allow {SOONEST_WAKE_S} s"
            )
        try:
            alarm.write_text("0")  # the kernel refuses to replace an alarm that is set
            alarm.write_text(str(rtc_s + left_s))
        except PermissionError as error:
            raise DeviceError(f"no right to write {alarm}: run the installer again") from error
        except OSError as error:
            raise DeviceError(f"the RTC refused an alarm in {left_s} s: {error}") from error
        if number_in(alarm) is None:
            raise DeviceError("the RTC did not keep its alarm")

    def describe(self) -> str:
        temperature_c, alarm = self.health().temperature_c, self._supply_alarm()
        heat = "no thermometer" if temperature_c is None else f"{temperature_c:.0f} °C"
        supply = "supply not monitored" if alarm is None else "supply too low" if alarm else "supply good"
        if not (self._root / RTC).exists():
            return f"{heat}, {supply}, no RTC"
        rtc = (
            "RTC agrees with the clock" if vouches(self._root, time.time()) else "RTC not set, or no battery"
        )
        return f"{heat}, {supply}, {rtc}"

    def close(self) -> None:
        """Nothing is held open."""

    def _set_when_free(self, offset_s: float) -> None:
        for tries_left in reversed(range(SET_TRIES)):
            now = datetime.fromtimestamp(time.monotonic() + offset_s, UTC)
            try:
                self._command("timedatectl", "set-time", f"{now:%Y-%m-%d %H:%M:%S.%f} UTC")
                return
            except DeviceError as error:
                if not tries_left or STILL_STOPPING not in str(error):
                    raise
                time.sleep(RETRY_S)

    def _supply_alarm(self) -> int | None:
        for name in (self._root / HWMON).glob("*/name"):
            if text_in(name) == "rpi_volt":
                return number_in(name.with_name("in0_lcrit_alarm"))
        return None

    def _command(self, program: str, *words: str) -> str:
        command, named = [program, "--no-ask-password", *words], f"`{program} {words[0]}`"
        try:
            done = self._run(command, capture_output=True, text=True, timeout=COMMAND_S, check=False)
        except subprocess.TimeoutExpired as error:
            raise DeviceError(f"{named} did not answer in {COMMAND_S:.0f} s") from error
        except OSError as error:
            raise DeviceError(f"{named} could not be run ({error}): this needs systemd") from error
        if done.returncode:
            said = done.stderr.strip().rstrip(".")
            refused = any(sign in said.lower() for sign in NOT_ALLOWED)
            fix = ": run the installer again, which allows it" if refused else ""
            raise DeviceError(f"{named} failed ({said}){fix}")
        return done.stdout.strip()
