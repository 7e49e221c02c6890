"""Reads a real gpsd on a free loopback port, fed a made-up walk by gpsfake. Exits 1 if a check fails."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import reduce
from operator import xor
from pathlib import Path

from drivers.devices import Fix
from drivers.errors import DeviceError
from drivers.pi.gps import Gpsd

START_S = int(time.time())
STEP_DEG = 0.001  # south, each second, so that a position tells when it was sent
SECONDS = 600
SENTENCE_S = 0.05


def sentences(second: int) -> Iterator[str]:
    at = datetime.fromtimestamp(START_S + second, UTC)
    where = f"33{60 * STEP_DEG * second:07.4f},S,07030.0000,W"
    for body in (
        f"GPGGA,{at:%H%M%S}.00,{where},1,08,1.0,500.0,M,30.0,M,,",
        "GPGSA,A,3,01,02,03,04,05,06,07,08,,,,,1.8,1.0,1.5",
        f"GPRMC,{at:%H%M%S}.00,A,{where},1.0,180.0,{at:%d%m%y},,,A",
    ):
        yield f"${body}*{reduce(xor, body.encode()):02X}\r\n"


@contextmanager
def gpsfake(log: Path, port: int) -> Iterator[None]:
    command = ["gpsfake", "-1", "-q", "-c", str(SENTENCE_S), "-P", str(port), str(log)]
    # gpsd would announce the made-up fixes on the system's D-Bus too.
    own = {"TMPDIR": str(log.parent), "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={log.parent}/no-bus"}
    with subprocess.Popen(command, start_new_session=True, env=os.environ | own) as fake:
        try:
            yield
        finally:
            os.killpg(fake.pid, signal.SIGKILL)  # its gpsd too
            # gpsd leaves shared memory behind, under a key that gpsfake makes from the port.
            subprocess.run(["ipcrm", "-M", f"0x4770{port:04X}"], check=False)


def fixes_of(gps: Gpsd, count: int) -> list[Fix]:
    fixes: list[Fix] = []
    until_s = time.monotonic() + 20
    while len(fixes) < count:
        if time.monotonic() > until_s:
            sys.exit(f"only {len(fixes)} of {count} fixes came")
        try:
            fixes += filter(None, [gps.read()])
        except DeviceError:
            time.sleep(0.2)
    return fixes


def second_of(fix: Fix) -> float:
    return (-33 - fix.latitude) / STEP_DEG


def fails(gps: Gpsd) -> bool:
    with suppress(DeviceError):
        for _ in range(5):
            gps.read()
        return False
    return True


def main() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    gps = Gpsd(lambda: socket.create_connection(("127.0.0.1", port), 0.5))
    with tempfile.TemporaryDirectory() as folder, closing(gps):
        log = Path(folder, "walk.nmea")
        log.write_text("".join(text for second in range(SECONDS) for text in sentences(second)))
        checks = {"no gpsd is an error": fails(gps)}
        with gpsfake(log, port):
            fixes = fixes_of(gps, 20)
            print(gps.describe())
            before = fixes_of(gps, 1)[0]
            time.sleep(20 * 3 * SENTENCE_S)  # 20 fixes go unread
            after = fixes_of(gps, 1)[0]
        checks["a gpsd that dies is an error"] = fails(gps)
        with gpsfake(log, port):
            checks["it reconnects, and trusts time afresh"] = fixes_of(gps, 1)[0].utc_s is None
    errors_s = [fix.utc_s - START_S - second_of(fix) for fix in fixes if fix.utc_s]
    checks |= {
        "positions are those sent": all(
            fix.longitude == -70.5 and 0 <= second_of(fix) < SECONDS for fix in fixes
        ),
        "the first two fixes have no time": not any(fix.utc_s for fix in fixes[:2]),
        f"{len(errors_s)} times match their positions": bool(errors_s) and max(map(abs, errors_s)) < 0.01,
        "unread fixes are dropped": second_of(after) - second_of(before) > 10,
    }
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
