"""The table of each visit's cover, over the area that all visits to its view show."""

from firmware.exporting.folder import Folder
from firmware.exporting.sheets import PARTS, Row, in_parts, table, time_cells, yes_or_no
from firmware.frames.comparing import compared_visits
from firmware.frames.selecting import Frames
from firmware.frames.timekeeping import time_of
from store.names import counted

COMPARISON_COLUMNS = (
    *("place", "view", "frame_id", "time", "local_time", "is_first_photo", "class", "fraction"),
    *("common_area", "left_out", "revision"),
)


def write_comparisons(frames: Frames, folder: Folder) -> None:
    with table(folder, "comparisons", COMPARISON_COLUMNS) as add:
        for view in compared_visits(frames):
            photos: list[tuple[Row, dict[str, float] | None, str]] = []
            first, area = view.first["photo"], round(view.common_area, 4)
            if view.first_shares and all(visit.frame.shot["photo"] != first for visit in view.visits):
                cells = time_cells(time_of(frames.store.facts, view.first))
                photos.append(([None, *cells, "yes"], view.first_shares, ""))
            for visit in view.visits:
                frame = visit.frame
                about = [frame.fact.key, *time_cells(frame.time), yes_or_no(frame.shot["photo"] == first)]
                photos.append((about, visit.shares, visit.left_out))
            for row, shares, left_out in photos:
                for name, parts in in_parts(shares).items() if shares else [(None, None)]:
                    share = name, None if parts is None else parts / PARTS
                    add([view.place, view.view, *row, *share, shares and area, left_out, frames.revision])
            if missed := sum(not visit.shares for visit in view.visits):
                frames.analyst.engine.feedback.warn(
                    f'"{view.place}", {view.view}: {counted(missed, "visit")} left out; see comparisons.csv'
                )
