"""What fixed cameras measured: greenness, its dates, and the shifts of their views."""

from collections.abc import Iterator

from firmware.exporting.folder import Folder
from firmware.exporting.sheets import Row, rounded, table_if_any, time_cells, trust_cell, yes_or_no
from firmware.frames.selecting import Frames
from firmware.season import dates
from firmware.season.greenness import greenness
from firmware.season.series import Summary
from firmware.season.shifts import Track, track
from firmware.season.stations import stations

SHIFT_COLUMNS = (
    "station",
    "frame_id",
    "time",
    "local_time",
    "time_trusted",
    "moved_px",
    "turned_deg",
    "is_drift",
)
GREENNESS_COLUMNS = (
    *("station", "region", "frame_id", "time", "local_time"),
    *("gcc", "rcc", "r_mean", "g_mean", "b_mean", "flags", "scene", "series"),
)
TRANSITION_COLUMNS = ("station", "region", "scene", "series", *dates.COLUMNS)


def tracks_of(frames: Frames) -> dict[str, Track]:
    return {each["name"]: track(frames.analyst, each["name"]) for each in stations(frames.store)}


def write_seasons(frames: Frames, tracks: dict[str, Track], folder: Folder) -> list[str]:
    """Returns what to tell of the frames left out, and of regions with several series."""
    summaries = {station: Summary() for station in tracks}
    table_if_any(folder, "shifts", SHIFT_COLUMNS, _shift_rows(frames, tracks))
    table_if_any(folder, "greenness", GREENNESS_COLUMNS, _greenness_rows(frames, tracks, summaries))
    table_if_any(folder, "transitions", TRANSITION_COLUMNS, _transition_rows(summaries))
    return [f"{station}: {note}" for station, summary in summaries.items() for note in summary.notes()]


def _shift_rows(frames: Frames, tracks: dict[str, Track]) -> Iterator[Row]:
    for station, found in tracks.items():
        for view in found.moves:
            if view.first.id in frames.ids:
                frame = frames.reader.frame(view.first.id, None)
                trusted = trust_cell(frame.shot, frame.is_time_doubtful)
                moved = rounded(view.moved_px, 1), rounded(view.turned_deg, 2), yes_or_no(view.is_drift)
                yield [station, view.first.key, *time_cells(frame.time), trusted, *moved]


def _greenness_rows(frames: Frames, tracks: dict[str, Track], summaries: dict[str, Summary]) -> Iterator[Row]:
    for station, summary in summaries.items():
        for green in greenness(frames.analyst, station, tracks[station], frames.ids, summary.left_out):
            summary.add(green)
            colour = round(green.gcc, 5), round(green.rcc, 5), *(round(mean, 2) for mean in green.rgb)
            which = station, green.region, green.frame.key, *time_cells(green.time)
            yield [*which, *colour, "; ".join(green.flags), green.scene, green.series]


def _transition_rows(summaries: dict[str, Summary]) -> Iterator[Row]:
    for station, summary in summaries.items():
        for region, every in summary.series.items():
            for series in every:
                for each in series.transitions:
                    yield [station, region, series.scene, series.number, *dates.row_of(each)]
