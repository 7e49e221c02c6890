"""Fixes from gpsd's stream of JSON lines."""

import json
import math
import socket
import time
from collections import deque
from collections.abc import Callable
from datetime import datetime
from typing import Any

from drivers.devices import Fix
from drivers.errors import DeviceError
from drivers.rtc import EARLIEST_S

WATCH = b'?WATCH={"enable":true,"json":true};\n'
READ_S = 0.45
LONGEST_LINE = 16_384  # gpsd's own longest is 10,240
STALE_S = 0.5  # a report that may have waited longer than this to be read is dropped
BACKLOG_S = 10.0  # unread for longer, old reports may be queued at gpsd's end too
SILENT_S = 15.0
PROBE_S = 2.5
FIXES_TO_TRUST = 3
LONGEST_STEP_S = 5.0  # between fixes that count as "in a row"
GUESSED = (5, 8)  # status: dead reckoning alone, or a simulator
NO_RECEIVER = "gpsd has no receiver: plug it in, or name it under DEVICES in /etc/default/gpsd"


class Gpsd:
    def __init__(self, connect: Callable[[], socket.socket], timer: Any = time) -> None:
        self._connect, self._timer = connect, timer
        self._socket: socket.socket | None = None
        self._silent = False  # outlasts a reconnection, so that the fault does not come and go
        self._heard_s = self._emptied_s = self._rest_s = self._epoch_s = 0.0
        self._forget()

    def read(self) -> Fix | None:
        until_s = self._timer.monotonic() + READ_S
        if self._timer.monotonic() - self._emptied_s > BACKLOG_S:
            self.close()
        try:
            link = self._socket or self._open()
            while (left_s := until_s - self._timer.monotonic()) > 0:
                if fix := self._receive(link, left_s):
                    return fix
        except OSError as error:
            self.close()
            raise DeviceError(
                f"gpsd does not answer ({error}): install it, then `sudo systemctl enable --now gpsd`"
            ) from error
        if self._has_receiver is False:
            raise DeviceError(NO_RECEIVER)
        if self._timer.monotonic() - self._heard_s > SILENT_S:
            self.close()
            self._silent = True
        if self._silent:
            raise DeviceError("the GPS receiver says nothing: check its cable, and try `cgps`")
        return None

    def describe(self) -> str:
        until_s = self._timer.monotonic() + PROBE_S
        while self._timer.monotonic() < until_s:
            if fix := self.read():
                return "has a fix" if fix.accuracy_m is None else f"has a fix, to {fix.accuracy_m:.0f} m"
        if self._mode is None:
            raise DeviceError("the GPS receiver has not spoken yet: check its cable, and try `cgps`")
        return "has no fix yet: it needs open sky, and some minutes after a long rest"

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None
        self._forget()

    def _forget(self) -> None:
        self._rest = b""
        self._times_s: deque[float] = deque(maxlen=FIXES_TO_TRUST)
        self._has_receiver: bool | None = None
        self._mode: float | None = None

    def _open(self) -> socket.socket:
        self._socket = link = self._connect()
        link.settimeout(READ_S)
        link.sendall(WATCH)
        self._heard_s = self._emptied_s = self._timer.monotonic()
        return link

    def _receive(self, link: socket.socket, wait_s: float) -> Fix | None:
        """The newest fix among what has come, if it is known to have come just now."""
        behind = self._timer.monotonic() - self._emptied_s > STALE_S
        link.settimeout(0 if behind else wait_s)
        began_s = self._timer.monotonic()
        try:
            chunk = link.recv(LONGEST_LINE)
        except (TimeoutError, BlockingIOError):
            self._emptied_s = self._timer.monotonic()
            return None
        if not chunk:
            raise ConnectionError("it closed the connection")
        now_s = self._timer.monotonic()
        behind = behind or now_s - began_s > wait_s + STALE_S  # this process was held up in the wait
        more = len(chunk) == LONGEST_LINE
        if not behind and not more:
            self._emptied_s = now_s
        fix = None
        for report in filter(None, map(_report_in, self._lines(chunk, now_s, behind))):
            if report.get("class") == "TPV":
                fix = self._fix_of(report, now_s)
            self._note(report, now_s)
        return None if behind or more else fix

    def _lines(self, chunk: bytes, now_s: float, behind: bool) -> list[bytes]:
        """A line that is too long, or was begun long ago, is spoilt, so that its end is junk too."""
        if self._rest and now_s - self._rest_s > STALE_S:
            self._rest = b"!"
        *lines, rest = (self._rest + chunk).split(b"\n")
        if lines or not self._rest:
            self._rest_s = now_s
        self._rest = b"!" if len(rest) > LONGEST_LINE or (behind and rest) else rest
        return lines

    def _note(self, report: dict[str, Any], now_s: float) -> None:
        match report.get("class"):
            case "DEVICES":
                self._has_receiver = bool(report.get("devices"))
            case "DEVICE" if report.get("activated"):
                self._has_receiver = True
            case "TPV" | "SKY":
                self._has_receiver, self._heard_s, self._silent = True, now_s, False

    def _fix_of(self, report: dict[str, Any], now_s: float) -> Fix | None:
        self._mode = _number(report, "mode", 0, 3) or 0
        latitude, longitude = _number(report, "lat", -90, 90), _number(report, "lon", -180, 180)
        if self._mode < 2 or report.get("status") in GUESSED:
            self._times_s.clear()
            return None
        if latitude is None or longitude is None or latitude == longitude == 0:
            return None
        return Fix(now_s, latitude, longitude, _accuracy_m(report), self._trusted(_utc_s(report), now_s))

    def _trusted(self, utc_s: float | None, now_s: float) -> float | None:
        times_s = self._times_s
        if self._mode != 3 or utc_s is None:
            times_s.clear()
            return None
        if not times_s or utc_s != times_s[-1]:
            if times_s and not 0 < utc_s - times_s[-1] <= LONGEST_STEP_S:
                times_s.clear()
            times_s.append(utc_s)
            self._epoch_s = now_s
        # gpsd tells of one fix again as more of it comes in. Only the first telling is on time.
        return utc_s if len(times_s) == FIXES_TO_TRUST and now_s == self._epoch_s else None


def _report_in(line: bytes) -> dict[str, Any] | None:
    try:
        report = json.loads(line) if len(line) <= LONGEST_LINE else None
    except (ValueError, RecursionError):
        return None
    return report if isinstance(report, dict) else None


def _number(report: dict[str, Any], name: str, least: float, most: float) -> float | None:
    value: Any = report.get(name)
    return float(value) if type(value) in (int, float) and least <= value <= most else None


def _accuracy_m(report: dict[str, Any]) -> float | None:
    whole_m, east_m, north_m = (_number(report, name, 0, 1e7) for name in ("eph", "epx", "epy"))
    return whole_m or (math.hypot(east_m, north_m) if east_m and north_m else None)


def _utc_s(report: dict[str, Any]) -> float | None:
    try:
        moment = datetime.fromisoformat(report["time"])
    except (KeyError, TypeError, ValueError):
        return None
    # An old receiver's week count wraps, which puts it 19.6 years back.
    return moment.timestamp() if moment.tzinfo and moment.timestamp() >= EARLIEST_S else None
