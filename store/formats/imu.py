"""`imu.csv`: gyroscope, accelerometer and compass samples, streamed in time order."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from store.errors import BadFileError
from store.formats.files import to_float
from store.formats.table import MAX_REPORTS, Skipped, Table, open_table
from vision.arrays import Array

MOTION, COMPASS = ("t", "gx", "gy", "gz", "ax", "ay", "az"), ("mx", "my", "mz")
CHUNK_ROWS = 2048
LOOK_AHEAD_ROWS = 64  # a run of wrong times shorter than this is told from a real gap
MIN_GAP_S = 0.1
MAX_RATE_RAD_S, MAX_ACCELERATION_M_S2 = 70.0, 4000.0  # 4000 deg/s and 400 g: no chip reads more

_LIMITS = np.array([1e12, *[MAX_RATE_RAD_S] * 3, *[MAX_ACCELERATION_M_S2] * 3])
_WRONG_UNITS = {
    "t": ("s", ("ms", "us", "μs", "ns")),
    "gx": ("rad/s", ("deg/s", "°/s", "dps")),
    "ax": ("m/s²", ("g", "mg")),
}


def read_imu(
    path: Path, report: Callable[[BadFileError], None], warn: Callable[[str], None]
) -> Iterator[Array]:
    """Chunks (n, 10) of t, gyro, acceleration and compass, with t rising. No compass is three NaN.

    Rows that are left out go to `report`. A file that cannot be used, as with wrong units, raises.
    """
    skipped = Skipped(path, report)
    last_s, gaps = math.nan, 0
    with open_table(path, MOTION, COMPASS) as table:
        _check_header(table)
        for lines, samples in _in_time_order(_plausible(path, _parsed(table, skipped), skipped), skipped):
            steps_s = np.diff(samples[:, 0], prepend=last_s)
            usual_s = np.quantile(steps_s[1:], 0.5, method="lower") if len(steps_s) > 1 else 0.0
            for row in np.flatnonzero(steps_s > max(MIN_GAP_S, 5 * usual_s)):
                gaps += 1
                if gaps <= MAX_REPORTS:
                    warn(f"{path}: a gap of {steps_s[row]:.3g} s before line {lines[row]}")
            last_s = samples[-1, 0]
            yield samples
    skipped.finish()
    if gaps > MAX_REPORTS:
        warn(f"{path}: {gaps - MAX_REPORTS} more gaps")
    if math.isnan(last_s):
        raise BadFileError(path, "has no usable samples")


Chunks = Iterator[tuple[Array, Array]]  # line numbers (n,), samples (n, 10)


def _parsed(table: Table, skipped: Skipped) -> Chunks:
    rows = table.rows(skipped)
    while chunk := list(islice(rows, CHUNK_ROWS)):
        lines, samples = [], []
        for line, cells in chunk:
            try:
                samples.append(_numbers(cells))
                lines.append(line)
            except ValueError as error:
                skipped.add(line, str(error))
        if lines:
            yield np.array(lines), np.array(samples)


def _numbers(cells: list[str]) -> list[float]:
    try:
        return [float(cell or "nan") for cell in cells]
    except ValueError:
        numbers = []
    for name, cell in zip(MOTION + COMPASS, cells, strict=True):
        try:
            numbers.append(to_float(cell or "nan"))
        except ValueError:
            raise ValueError(f"{name} is {cell[:20]!r}, not a number") from None
    return numbers


def _plausible(path: Path, chunks: Chunks, skipped: Skipped) -> Chunks:
    for count, (lines, samples) in enumerate(chunks):
        samples[~np.isfinite(samples[:, 7:]).all(axis=1), 7:] = np.nan
        _check_units(path, samples[(np.abs(samples[:, :7]) < 1e30).all(axis=1)], is_first=count == 0)
        sound = np.abs(samples[:, :7]) <= _LIMITS
        keep = sound.all(axis=1)
        for row in np.flatnonzero(~keep):
            column = int(sound[row].argmin())
            value = samples[row, column]
            fault = "missing or NaN" if np.isnan(value) else f"{value:g}, beyond any sensor's range"
            skipped.add(lines[row], f"{MOTION[column]} is {fault}")
        yield lines[keep], samples[keep]


def _check_header(table: Table) -> None:
    for column, (right, wrong) in _WRONG_UNITS.items():
        if table.units[column] in wrong:
            raise BadFileError(table.path, f"{column} is in {table.units[column]}, but must be in {right}")
    if 0 < sum(name in table.units for name in COMPASS) < 3:
        raise BadFileError(table.path, f"needs all of the columns {', '.join(COMPASS)}, or none")


def _check_units(path: Path, samples: Array, is_first: bool) -> None:
    """Wrong units would give a confident, wrong attitude. Degrees show only once the sensor turns."""
    if len(samples) < 20:
        return
    step_s = np.median(np.diff(samples[:, 0]))
    gravity = np.median(np.linalg.norm(samples[:, 4:7], axis=1))
    if is_first and (step_s > 1 or (step_s == 1 and len(samples) > 500)):
        raise BadFileError(
            path, f"t rises by {step_s:g} a row, so it seems to be in ms or less; it must be in s"
        )
    if is_first and (0.7 < gravity < 1.4 or gravity > 500):
        unit = "g" if gravity < 2 else "mg or raw counts"
        raise BadFileError(
            path, f"gravity reads {gravity:.3g}, so ax, ay, az seem to be in {unit}; they must be in m/s²"
        )
    if np.mean(np.linalg.norm(samples[:, 1:4], axis=1) > MAX_RATE_RAD_S / 2) > 0.1:
        raise BadFileError(
            path, "gx, gy, gz are so large that they seem to be in deg/s; they must be in rad/s"
        )


def _in_time_order(chunks: Chunks, skipped: Skipped) -> Chunks:
    """Holds back the last rows of each chunk, since a row is judged by those that follow it."""
    lines, samples = np.empty(0, int), np.empty((0, 10))
    last_s, is_last = -math.inf, False
    while not is_last:
        chunk = next(chunks, None)
        is_last = chunk is None
        if chunk is not None:
            lines, samples = np.concatenate([lines, chunk[0]]), np.concatenate([samples, chunk[1]])
        ready = len(lines) if is_last else max(0, len(lines) - LOOK_AHEAD_ROWS)
        keep = _rising(samples[:, 0], ready, last_s, lines, skipped)
        if len(keep):
            last_s = samples[keep[-1], 0]
            yield lines[keep], samples[keep]
        lines, samples = lines[ready:], samples[ready:]


def _rising(times_s: Array, count: int, last_s: float, lines: Array, skipped: Skipped) -> Array:
    """The rows to keep among the first `count`."""
    if (np.diff(times_s, prepend=last_s) > 0).all():
        return np.arange(count)
    keep = []
    lowest_ahead_s = np.minimum.accumulate(times_s[::-1])[::-1]
    for row, time_s in enumerate(times_s[:count].tolist()):
        if time_s <= last_s:
            fault = "repeats" if time_s == last_s else f"runs backwards from {last_s}"
            skipped.add(lines[row], f"time {fault}, at t = {time_s}")
        elif lowest_ahead_s[row] < time_s and _is_early(time_s, last_s, times_s[row + 1 :][:LOOK_AHEAD_ROWS]):
            skipped.add(lines[row], f"time jumps ahead to t = {time_s}, then runs backwards")
        else:
            keep.append(row)
            last_s = time_s
    return np.array(keep, int)


def _is_early(time_s: float, last_s: float, following_s: Array) -> bool:
    """Whether keeping this row would cost more of the following rows than it is worth."""
    overtaken = np.count_nonzero((following_s > last_s) & (following_s < time_s))
    return bool(overtaken > np.count_nonzero(following_s > time_s) or (overtaken > 1 and last_s > -math.inf))
