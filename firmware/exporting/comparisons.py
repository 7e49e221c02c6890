"""The table of each visit's cover, over the area that all visits to its view show."""

from collections.abc import Iterator

from firmware.exporting.folder import Folder
from firmware.exporting.sheets import PARTS, Row, in_parts, table, time_cells, trust_cell, yes_or_no
from firmware.frames.comparing import Comparison, compared_visits
from firmware.frames.selecting import Frames
from store.names import counted

COMPARISON_COLUMNS = (
    *("place", "view", "frame_id", "time", "local_time", "time_trusted", "is_first_photo"),
    *("class", "fraction", "common_area", "left_out", "revision"),
)


def write_comparisons(frames: Frames, folder: Folder) -> None:
    with table(folder, "comparisons", COMPARISON_COLUMNS) as add:
        for view in compared_visits(frames):
            for row in _rows(view):
                add([view.place, view.view, *row, frames.revision])
            if missed := sum(not visit.shares for visit in view.visits):
                frames.analyst.engine.feedback.warn(
                    f'"{view.place}", {view.view}: {counted(missed, "visit")} left out; see comparisons.csv'
                )


def _rows(view: Comparison) -> Iterator[Row]:
    def of_shares(about: Row, shares: dict[str, float]) -> Iterator[Row]:
        for name, parts in in_parts(shares).items():
            yield [*about, name, parts / PARTS, round(view.common_area, 4), None]

    first, (time, is_doubtful) = view.first["photo"], view.first_time
    if view.first_shares and all(visit.frame.shot["photo"] != first for visit in view.visits):
        yield from of_shares(
            [None, *time_cells(time), trust_cell(view.first, is_doubtful), "yes"], view.first_shares
        )
    for visit in view.visits:
        frame = visit.frame
        trusted, is_first = (
            trust_cell(frame.shot, frame.is_time_doubtful),
            yes_or_no(frame.shot["photo"] == first),
        )
        about = [frame.fact.key, *time_cells(frame.time), trusted, is_first]
        yield from (
            of_shares(about, visit.shares) if visit.shares else [[*about, None, None, None, visit.left_out]]
        )
