"""A recording: a folder with `recording.json`, `frames.csv`, the frames and perhaps `imu.csv`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path, PureWindowsPath

import numpy as np

from store.errors import BadFileError
from store.formats.files import MEGABYTE, NOT_UTF8, blaming, find_file, number, read_bytes, read_fields
from store.formats.pose import RANGES_DEG
from store.formats.table import Skipped, open_table
from vision.arrays import Array

MAX_FRAMES, MAX_FRAMES_BYTES = 250_000, 25 * MEGABYTE  # frames.csv is held in memory, to be sorted
ROTATION_TOLERANCE = 0.02  # allows a matrix typed with two decimals


@dataclass(frozen=True, eq=False)
class Recording:
    folder: Path
    hfov_deg: float
    camera_from_imu: Array | None  # None from a device that was not calibrated
    start: datetime  # UTC
    imu: Path | None
    frames: list[tuple[float, str]]  # t in seconds and the file as written, in time order
    positions: dict[str, tuple[float, float]]  # latitude and longitude, by file
    start_trusted: bool

    def path_of(self, file: str) -> Path:
        return _path_in(self.folder, file)


def read_recording(folder: Path, report: Callable[[BadFileError], None]) -> Recording:
    """Rows of `frames.csv` that cannot be used go to `report`. The frames themselves are not opened."""
    with blaming(folder):
        folder.stat()
    path = find_file(folder, "recording.json")
    if path is None:
        raise BadFileError(folder, "is not a recording: that is a folder with recording.json and frames.csv")
    fields = read_fields(path)
    imu = find_file(folder, "imu.csv")
    for key in ("hfov_deg", "start", "camera_from_imu") if imu else ("hfov_deg", "start"):
        if key not in fields:
            raise BadFileError(path, f"has no {key}")
    hfov_deg = number(path, "hfov_deg", fields["hfov_deg"], *RANGES_DEG["hfov_deg"])
    mounting = fields.get("camera_from_imu", np.eye(3).tolist())
    rotation = None if mounting == "unknown" else _rotation(path, mounting)
    start = _start(path, fields["start"])
    frames, positions = _frames(folder, start, report)
    return Recording(
        folder, hfov_deg, rotation, start, imu, frames, positions, fields.get("start_trusted") is not False
    )


def _rotation(path: Path, value: object) -> Array:
    with blaming(path, "camera_from_imu must be 3 rows of 3 numbers"):
        matrix = np.array(value, float).reshape(3, 3)
    if not (np.abs(matrix) < 2).all() or np.abs(matrix @ matrix.T - np.eye(3)).max() > ROTATION_TOLERANCE:
        raise BadFileError(
            path, "camera_from_imu is not a rotation: its rows must be perpendicular, of length 1"
        )
    if np.linalg.det(matrix) < 0:
        raise BadFileError(path, "camera_from_imu is a mirror image, not a rotation: check the axes' signs")
    left, _, right = np.linalg.svd(matrix)
    nearest: Array = left @ right
    return nearest


def _start(path: Path, value: object) -> datetime:
    try:
        text = str(value).upper().removesuffix("UTC").strip().replace("/", "-")
        start = datetime.fromisoformat(text)
        return start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        cause = f"start must be a time like 2026-06-21T14:00:00Z, year first, not {value!r:.40}"
        raise BadFileError(path, cause) from error


def _frames(
    folder: Path, start: datetime, report: Callable[[BadFileError], None]
) -> tuple[list[tuple[float, str]], dict[str, tuple[float, float]]]:
    path = find_file(folder, "frames.csv") or folder / "frames.csv"
    if max(map(read_bytes(path, MAX_FRAMES_BYTES).count, b"\n\r")) > MAX_FRAMES + 1:
        raise BadFileError(path, f"has more than the limit of {MAX_FRAMES} rows; split the recording")
    frames, positions = set(), {}
    skipped = Skipped(path, report)
    with open_table(path, ("t", "file"), ("lat", "lon")) as table:
        if table.units["t"] not in ("", "s", "sec", "seconds"):
            raise BadFileError(path, f"t is in {table.units['t']}, but must be in s")
        for line, (time, file, lat, lon) in table.rows(skipped):
            try:
                time_s = number(path, "t", time)
                with blaming(path, f"t = {time_s:g} s is not a possible time"):
                    _ = start + timedelta(seconds=time_s)
                _path_in(folder, file)
                frames.add((time_s, file))
            except BadFileError as error:
                skipped.add(line, error.cause)
                continue
            try:
                if lat or lon:
                    positions[file] = number(path, "lat", lat, -90, 90), number(path, "lon", lon, -180, 180)
            except BadFileError as error:
                report(BadFileError(path, f"line {line} has no position: {error.cause}"))
    skipped.finish()
    return sorted(frames), positions


def _path_in(folder: Path, file: str) -> Path:
    written = PureWindowsPath(file)  # takes either kind of slash
    if "\N{REPLACEMENT CHARACTER}" in file or "\0" in file:
        raise BadFileError(folder, f"the file name {file!r:.80} {NOT_UTF8}")
    if not written.parts:
        raise BadFileError(folder, "no file is named")
    if written.anchor or ".." in written.parts:
        raise BadFileError(folder, f"the file {file!r:.80} lies outside the recording's folder")
    return folder.joinpath(*written.parts)
