from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.errors import DeviceError
from drivers.fakes.gpsd import FakeGpsd, line, stamp
from drivers.fakes.timer import FakeTimer
from drivers.pi.gps import LONGEST_LINE, Gpsd

NOON_S = 1_780_000_000


def tpv(second=0, **fields):
    return line("TPV", **{"mode": 3, "time": stamp(NOON_S + second), "lat": 46.5, "lon": 8.0} | fields)


class Wire:
    """A socket whose bytes come in just the pieces given, on a timer that waits for nothing."""

    def __init__(self):
        self.timer, self.pieces = FakeTimer(), []
        self.gps = Gpsd(lambda: self, self.timer)
        self.gps.read()

    def settimeout(self, timeout_s):
        self.timeout_s = timeout_s

    def sendall(self, data):
        assert data.startswith(b"?WATCH")

    def close(self):
        self.pieces.clear()

    def recv(self, most):
        self.timer.sleep(0 if self.pieces else self.timeout_s)
        if not self.pieces:
            raise TimeoutError if self.timeout_s else BlockingIOError
        piece = self.pieces.pop(0)
        if piece[most:]:
            self.pieces.insert(0, piece[most:])
        return piece[:most]

    def read(self, *pieces):
        self.pieces += filter(None, pieces)
        return self.gps.read()


@given(st.binary(max_size=40), st.integers(0, 90))
def test_junk_is_skipped_and_a_line_may_come_in_pieces(junk, cut):
    report = tpv(eph=3.5)
    assert Wire().read(junk + b"\n", report[:cut], report[cut:])[1:] == (46.5, 8.0, 3.5, None)


@pytest.mark.parametrize(
    "report",
    [
        *(tpv(lat=value) for value in (None, "46", True, 91, float("nan"), 10**400, [])),
        tpv(mode=1),
        tpv(mode="3"),
        tpv(lat=0, lon=0),
        tpv(status=5),
        tpv()[:-9] + b"\n",
        line("TPV"),
        b"[1]\n",
        b"[" * 9000 + b"\n",
        b" " * 5 * LONGEST_LINE + tpv(),
    ],
    ids=lambda report: str(len(report)),
)
def test_a_bad_report_is_no_fix_and_the_next_is_read(report):
    wire = Wire()
    assert wire.read(report) is None
    assert wire.read(tpv(epx=3, epy=4, time=7))[1:] == (46.5, 8.0, 5.0, None)


@pytest.mark.parametrize(
    ("reports", "trusted"),
    [
        ([tpv(0), tpv(1), tpv(2), tpv(3)], [2, 3]),
        ([tpv(n) * 2 for n in range(4)], [2, 3]),
        ([tpv(0), tpv(0), tpv(0), tpv(1)], []),
        ([tpv(0), tpv(1), tpv(2, mode=2), tpv(3), tpv(4), tpv(5)], [5]),
        ([tpv(0), tpv(1), tpv(2), tpv(9000), tpv(4)], [2]),
        ([tpv(n - 1024 * 7 * 86400) for n in range(4)], []),
    ],
    ids=["steady", "told twice", "one fix", "2D between", "a jump", "week wrapped"],
)
def test_time_is_trusted_after_three_3d_fixes_in_a_row(reports, trusted):
    wire = Wire()
    assert [fix.utc_s - NOON_S for fix in map(wire.read, reports) if fix.utc_s] == trusted


@pytest.mark.parametrize("unread_s", [0.6, 5, 600])
@pytest.mark.parametrize("count", [1, 400])
def test_what_waited_unread_is_not_fresh(unread_s, count):
    wire = Wire()
    wire.timer.sleep(unread_s)
    assert wire.read(tpv() * count + tpv()[:20]) is None
    assert wire.read(tpv()[20:]) is None
    assert wire.read(tpv(lat=47)).latitude == 47


def test_a_line_that_ends_long_after_it_began_is_not_fresh():
    wire = Wire()
    assert [wire.read(tpv()[:20]), wire.read(), wire.read(tpv()[20:])] == [None] * 3


def test_silence_is_a_fault_until_the_receiver_speaks():
    wire = Wire()
    with pytest.raises(DeviceError, match="says nothing"):
        [wire.read() for _ in range(40)]
    with pytest.raises(DeviceError, match="says nothing"):
        wire.read()
    assert wire.read(tpv())


def test_a_gpsd_that_stops_or_has_no_receiver_is_named_and_taken_up_again():
    gpsd = FakeGpsd(lambda: (1.0, 2.0), period_s=0.02)
    with closing(Gpsd(gpsd.connect)) as gps:
        assert gps.describe() == "has a fix, to 4 m"
        gpsd.running = False
        for _ in range(2):
            with pytest.raises(DeviceError, match="systemctl enable"):
                [gps.read() for _ in range(20)]
        gpsd.running, gpsd.has_receiver = True, False
        with pytest.raises(DeviceError, match="no receiver"):
            gps.describe()
        gpsd.has_receiver = True
        assert gps.describe() == "has a fix, to 4 m"
