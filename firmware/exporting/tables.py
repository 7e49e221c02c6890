"""The tables of frames, of their cover and of visits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter

from firmware.exporting.folder import Folder
from firmware.exporting.sheets import (
    Row,
    mapped_table,
    position_cells,
    rounded,
    share_table,
    time_cells,
    trust_cell,
)
from firmware.frames.frame import Frame

FRAME_COLUMNS = (
    *("frame_id", "source", "time", "lat", "lon", "pitch_deg", "roll_deg", "heading_deg", "place"),
    *("time_trusted", "local_time", "hfov_deg", "photo", "bearing_deg", "north", "accuracy_m"),
    *("flags", "placed_by", "station"),
)
VISIT_COLUMNS = (
    *("place", "view", "frame_id", "time", "lat", "lon", "bearing_deg", "north", "pitch_deg", "roll_deg"),
    *("note", "accuracy_m", "placed_by", "time_trusted", "local_time", "flags"),
)
COVER_COLUMNS = ("frame_id", "class", "fraction", "revision")

_visit_row = itemgetter(*map((*FRAME_COLUMNS, "view", "note").index, VISIT_COLUMNS))


@contextmanager
def frame_tables(folder: Folder) -> Iterator[Callable[[Frame], None]]:
    with (
        mapped_table(folder, "frames", FRAME_COLUMNS) as add_frame,
        mapped_table(folder, "visits", VISIT_COLUMNS) as add_visit,
        share_table(folder, "cover", COVER_COLUMNS) as add_cover,
    ):

        def add(frame: Frame) -> None:
            add_frame(row := _frame_row(frame))
            if frame.is_visit:
                add_visit(_visit_row([*row, frame.view or None, frame.note or None]))
            if frame.shares:  # else its photo could not be read, and has been named
                add_cover(frame.fact.key, frame.shares, frame.revision)

        yield add


def _frame_row(frame: Frame) -> Row:
    shot, (time, local_time) = frame.shot, time_cells(frame.time)
    is_lens_known = "calibration" in shot or "hfov_deg" in shot.get("pose", {})
    return [
        frame.fact.key,
        shot["source"],
        time,
        *position_cells(frame.position),
        rounded(frame.pitch_deg, 2),
        rounded(frame.roll_deg, 2),
        _compass(frame.heading_deg),
        frame.place,
        trust_cell(shot, frame.is_time_doubtful),
        local_time,
        round(frame.hfov_deg, 2) if is_lens_known else None,
        f"photos/{shot['photo'][:2]}/{shot['photo']}.jpg" if frame.has_photo else None,
        frame.bearing and _compass(frame.bearing.degrees),
        frame.bearing and frame.bearing.north,
        rounded(frame.accuracy_m, 1),
        "; ".join(frame.flags) or None,
        frame.placed and frame.placed.how,
        shot.get("station"),
    ]


def _compass(degrees: float | None) -> float | None:
    return None if degrees is None else round(degrees, 2) % 360
