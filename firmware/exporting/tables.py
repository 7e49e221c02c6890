"""The tables of frames, of their cover and of visits."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from firmware.exporting.folder import Folder
from firmware.exporting.sheets import (
    Row,
    mapped_table,
    position_cells,
    rounded,
    table,
    time_cells,
    yes_or_no,
)
from firmware.frames.routes import Journeys
from firmware.frames.selecting import Frame, Frames
from store.names import counted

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
COMPARISON_COLUMNS = (
    *("place", "view", "frame_id", "time", "local_time", "is_first_photo", "class", "fraction"),
    *("common_area", "left_out", "revision"),
)
PARTS = 10_000  # shares are written to four decimals

_visit_row = itemgetter(*map((*FRAME_COLUMNS, "view", "note").index, VISIT_COLUMNS))


@dataclass
class Seen:
    """What the pass over the frames saves other files from looking for."""

    journeys: Journeys
    doubtful_visits: set[str] = field(default_factory=set)  # their frames' keys


def write_frames(frames: Frames, folder: Folder) -> Seen:
    seen = Seen(Journeys(frames))
    with (
        mapped_table(folder, "frames", FRAME_COLUMNS) as add_frame,
        mapped_table(folder, "visits", VISIT_COLUMNS) as add_visit,
        table(folder, "cover", COVER_COLUMNS) as add_cover,
    ):
        for frame in frames.with_progress("Exporting"):
            add_frame(row := _frame_row(frame))
            seen.journeys.add(frame)
            if frame.is_visit and frame.is_time_doubtful:
                seen.doubtful_visits.add(frame.fact.key)
            if frame.is_visit:
                add_visit(_visit_row([*row, frame.view or None, frame.note or None]))
            if frame.shares:  # else its photo could not be read, and has been named
                for name, share in _summing_to_one(frame.shares):
                    add_cover([frame.fact.key, name, share, frame.revision])
    return seen


def _frame_row(frame: Frame) -> Row:
    shot, (time, local_time), (pitch_deg, roll_deg, _) = (
        frame.shot,
        time_cells(frame.time),
        frame.pose.angles_deg(),
    )
    is_lens_known = "calibration" in shot or "hfov_deg" in shot.get("pose", {})
    return [
        frame.fact.key,
        shot["source"],
        time,
        *position_cells(frame.position),
        rounded(pitch_deg, 2),
        rounded(roll_deg, 2),
        _compass(frame.heading_deg),
        frame.place,
        yes_or_no(not frame.is_time_doubtful) if "moment" in shot else None,
        local_time,
        round(frame.pose.hfov_deg, 2) if is_lens_known else None,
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


def _summing_to_one(shares: dict[str, float]) -> Iterator[tuple[str, float]]:
    parts = {name: round(share * PARTS) for name, share in shares.items()}
    parts[max(parts, key=parts.__getitem__)] += PARTS - sum(parts.values())
    return ((name, count / PARTS) for name, count in parts.items())


def write_comparisons(frames: Frames, folder: Folder) -> None:
    from firmware.frames.comparing import compared_visits
    from firmware.frames.timekeeping import time_of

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
                for share in _summing_to_one(shares) if shares else [(None, None)]:
                    add([view.place, view.view, *row, *share, shares and area, left_out, frames.revision])
            if missed := sum(not visit.shares for visit in view.visits):
                frames.analyst.engine.feedback.warn(
                    f'"{view.place}", {view.view}: {counted(missed, "visit")} left out; see comparisons.csv'
                )
