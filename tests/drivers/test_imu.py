"""The contract runs on every fake board and on a real one, which must lie still. Faults need the fakes."""

import errno
from contextlib import closing
from threading import Event

import numpy as np
import pytest

from drivers.board import Board
from drivers.clock import SteppedClock, SystemClock
from drivers.errors import DeviceError
from drivers.fakes.i2c import BOARDS, FakeBus, at_rest
from drivers.fakes.i2c_device import Ds1307
from drivers.pi.imu import PiImu

FAMILIES = ["MPU-6050", "MPU-9250", "ICM-20948", "LSM6DSOX+LIS3MDL"]
SIZES = np.array([3, 4, 5, 9, 12, 15, 30, 40, 50])


def waving(times_s):
    """Each column has its own size and phase, so that a swap, a sign or a wrong date shows."""
    return SIZES * np.sin(times_s[:, None] + np.arange(9))


def fake(board="MPU-9250", motion=waving, rate_hz=100, address=None, axes="x,y,z"):
    bus = FakeBus(SteppedClock(0, "test", 1000.0), board, motion)
    bus.speed_hz = 100_000
    return bus, PiImu(bus.open, bus.clock, address, rate_hz, axes)


def pause(clock, duration_s):
    clock.wait_until(clock.monotonic_s() + duration_s, Event())


def collect(imu, reads, forgiving=False):
    batches = [np.empty((0, 10))]
    for _ in range(reads):
        try:
            batches.append(imu.read().samples)
        except DeviceError:
            if not forgiving:
                raise
    return np.concatenate(batches)


def assert_true(samples, within_s=0.01):
    """Every value is what the motion was at that row's time. A first batch can be a period out."""
    assert len(samples) and (np.diff(samples[:, 0]) > 0).all()
    errors = np.abs(samples[:, 1:] - waving(samples[:, 0])) / SIZES
    assert errors[:, :6].max() < within_s
    assert not (errors[:, 6:] > within_s + 0.015).any()


@pytest.fixture(params=[100, 200])
def rate_hz(request):
    return request.param


@pytest.fixture(params=[*BOARDS, "real"])
def still(request, rate_hz):
    if request.param == "real":
        clock = SystemClock()
        imu = PiImu(lambda: Board().i2c(1), clock, None, rate_hz, "x,y,z")
        try:
            imu.describe()
        except DeviceError as error:
            pytest.skip(f"no real IMU: {error}")
    else:
        bus, imu = fake(request.param, at_rest, rate_hz)
        clock = bus.clock
    with closing(imu):
        yield imu, clock


class TestContract:
    def test_a_still_chip_feels_gravity_at_a_steady_rate(self, still, rate_hz):
        imu, _ = still
        samples = collect(imu, 25)
        steps_s = np.diff(samples[:, 0])
        assert steps_s.mean() == pytest.approx(1 / rate_hz, rel=0.12)
        assert steps_s.min() / steps_s.mean() > 0.7 and steps_s.max() / steps_s.mean() < 1.3
        assert np.linalg.norm(samples[:, 4:7], axis=1) == pytest.approx(9.81, rel=0.15)
        assert np.abs(samples[:, 1:4]).max() < np.radians(30)
        fields = np.linalg.norm(samples[np.isfinite(samples[:, 7]), 7:], axis=1)
        assert len(fields) == 0 if "no compass" in imu.describe() else len(fields) >= 20
        assert ((fields > 5) & (fields < 500)).all()

    def test_reads_are_prompt_and_keep_their_promise(self, still):
        imu, clock = still
        until_s = imu.read().until_s
        for _ in range(10):
            start_s = clock.monotonic_s()
            batch = imu.read()
            assert clock.monotonic_s() - start_s < 0.1
            assert until_s < batch.samples[0, 0] and batch.samples[-1, 0] == batch.until_s
            assert 0 <= clock.monotonic_s() - batch.until_s < 0.05
            until_s = batch.until_s

    def test_it_opens_again_after_a_close(self, still):
        imu, _ = still
        before, description = imu.read().until_s, imu.describe()
        imu.close()
        imu.close()
        assert imu.read().samples[0, 0] > before and imu.describe() == description

    def test_an_overflow_leaves_a_gap_and_no_wrong_sample(self, still):
        imu, clock = still
        before_s = imu.read().until_s
        pause(clock, 3)
        samples = collect(imu, 4)
        assert samples[0, 0] - before_s > 2.9
        assert np.linalg.norm(samples[:, 4:7], axis=1) == pytest.approx(9.81, rel=0.15)


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("clock_error", [-0.04, 0, 0.04])
def test_scales_axes_and_dates_are_right(board, rate_hz, clock_error):
    bus, imu = fake(board, rate_hz=rate_hz)
    bus.imu.clock_error = clock_error
    assert_true(collect(imu, 60))
    settled = collect(imu, 20)
    assert_true(settled, within_s=0.0015)
    assert np.isfinite(settled[:, 7]).sum() == (20 if bus.compass else 0)
    assert board.split("+")[0] in imu.describe()
    assert ("not a genuine" in imu.describe()) == ("clone" in board)


@pytest.mark.parametrize("board", FAMILIES)
def test_dates_hold_when_the_thread_is_held_up_and_the_chip_drifts(board):
    bus, imu = fake(board, rate_hz=200)
    random = np.random.default_rng(1)
    bus.before_transfer = lambda: pause(bus.clock, random.choice([0, 0.005, 0.03], p=[0.6, 0.37, 0.03]))
    collect(imu, 100)
    for bus.imu.clock_error in np.linspace(0, 0.001, 10):
        assert_true(collect(imu, 40), within_s=0.003)
    assert bus.imu.overflows == 0


FAULTS = {
    "brown-out": lambda bus: bus.imu.brown_out(),
    "long stall": lambda bus: pause(bus.clock, 3),
    "timeout": lambda bus: setattr(bus, "fails_with", errno.ETIMEDOUT),
    "loose wire": lambda bus: setattr(bus.imu, "plugged", False),
}


@pytest.mark.parametrize("board", FAMILIES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_transfer_gives_no_wrong_sample_and_is_got_over(board, fault):
    bus, imu = fake(board)
    collect(imu, 2)
    for moment in range(1, bus.transfers + 1):
        bus, imu = fake(board)
        bus.before_transfer = lambda bus=bus, moment=moment: bus.transfers == moment and FAULTS[fault](bus)
        samples = collect(imu, 3, forgiving=True)
        bus.fails_with, bus.imu.plugged = None, True
        samples = np.concatenate([samples, collect(imu, 9, forgiving=True), last := collect(imu, 2)])
        assert len(last) > 10, moment
        assert_true(samples, within_s=0.012)


@pytest.mark.parametrize("board", FAMILIES)
def test_a_burst_that_ends_in_ff_is_dropped(board):
    bus, imu = fake(board)
    for bus.cut_bytes in [0, *range(7 if "LSM" in board else 1, 30), 1000]:
        assert_true(collect(imu, 3))


def test_a_true_reading_of_minus_one_is_kept():
    _, imu = fake(motion=lambda times_s: at_rest(times_s) - np.radians(1 / 16.4))
    assert all(len(imu.read().samples) for _ in range(5))


def test_a_chip_that_stops_sampling_is_reported():
    bus, imu = fake()
    bus.imu.stalled = True
    with pytest.raises(DeviceError, match="no usable samples"):
        collect(imu, 12)
    assert not bus.is_open


@pytest.mark.parametrize("board", FAMILIES[1:])
def test_a_compass_comes_and_goes_without_costing_a_sample(board):
    bus, imu = fake(board, rate_hz=200)
    parts = []
    for bus.compass.plugged in (False, True, False, True):
        bus.compass.brown_out()
        parts.append(collect(imu, 50))
        assert np.isfinite(parts[-1][:, 7]).any() == bus.compass.plugged
    assert_true(np.concatenate(parts))
    assert np.diff(np.concatenate(parts)[:, 0]).max() < 0.007


@pytest.mark.parametrize("board", FAMILIES[1:])
def test_a_magnet_gives_no_reading(board):
    _, imu = fake(board, lambda times_s: at_rest(times_s) * np.repeat([1, 1, 90], 3))
    samples = collect(imu, 5)
    assert len(samples) and np.isnan(samples[:, 7:]).all()


@pytest.mark.parametrize("axes", ["y,-x,z", " +Y, -X, Z ", "y -x z"])
def test_a_separate_compass_is_turned_as_set(axes):
    bus, imu = fake("LSM6DSOX+LIS3MDL", axes=axes)
    bus.compass.chip_from_imu = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    samples = collect(imu, 5)
    assert_true(samples)
    assert np.isfinite(samples[:, 7]).any()


@pytest.mark.parametrize("axes", ["", "x,y", "x,x,z", "--x,y,z", "-,y,z"])
def test_wrong_axes_are_named(axes):
    with pytest.raises(DeviceError, match="compass_axes"):
        fake(axes=axes)[1].read()


@pytest.mark.parametrize("address", [None, 0x68])
def test_a_clock_is_never_written_to_whatever_its_ram_holds(address):
    for ram in range(256):
        bus, imu = fake(address=address)
        bus.devices = {0x68: Ds1307(bus.clock, ram)}  # a write to it fails the test
        with pytest.raises(DeviceError, match="AD0"):
            imu.read()


@pytest.mark.parametrize("claimed", [set(), {0x68}])
def test_the_imu_is_found_beside_a_clock(claimed):
    bus, imu = fake("ICM-20948")
    bus.devices[0x68], bus.claimed = Ds1307(bus.clock, 0x71), claimed
    assert imu.describe() == "ICM-20948 at 0x69, 102 Hz, compass AK09916 at 0x0C"
    bus.imu.plugged = False
    with pytest.raises(DeviceError, match="wires"):
        imu.read()
    with pytest.raises(DeviceError, match="AD0"):
        imu.read()


def test_an_icm_left_in_another_bank_is_written_to_only_at_a_set_address():
    bus, imu = fake("ICM-20948")
    bus.write_byte_data(0x69, 0x7F, 0x20)
    with pytest.raises(DeviceError, match="power off and on"):
        imu.read()
    assert "ICM-20948" in PiImu(bus.open, bus.clock, 0x69, 100, "x,y,z").describe()


@pytest.mark.parametrize(
    ("error", "fix"),
    [(ModuleNotFoundError, "apt install"), (FileNotFoundError, "do_i2c"), (PermissionError, "usermod")],
)
def test_a_bus_that_will_not_open_names_the_fix_and_is_tried_again(error, fix):
    bus, errors = FakeBus(SteppedClock(0, "test")), [error]

    def open_bus():
        if errors:
            raise errors.pop()
        return bus.open()

    imu = PiImu(open_bus, bus.clock, None, 100, "x,y,z")
    assert errors
    with pytest.raises(DeviceError, match=fix):
        imu.read()
    assert len(imu.read().samples)


@pytest.mark.parametrize("address", [0x69, 0x28])
def test_a_wrong_address_is_named(address):
    with pytest.raises(DeviceError, match=r"imu\.address"):
        fake(address=address)[1].read()
