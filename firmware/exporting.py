"""The tables that people take away."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from firmware.analysis import Analyst
from firmware.labelling import class_names
from firmware.results import LABELS
from firmware.shots import pose_of
from firmware.timekeeping import mended, time_of
from firmware.visiting import places_of
from store import records
from store.fact import Fact
from store.facts import Facts
from store.formats.table import write_table
from store.register import Register
from vision.geometry import Pose

FRAME_COLUMNS = (
    *("frame_id", "source", "time", "lat", "lon", "pitch_deg", "roll_deg", "heading_deg", "place"),
    *("time_trusted", "local_time", "hfov_deg", "photo"),
)
COVER_COLUMNS = ("frame_id", "class", "fraction")
UNKNOWN_CLASS = "unknown"
PARTS = 10_000  # shares are written to four decimals

Row = list[str | float | None]


def export(analyst: Analyst, folder: Path) -> int:
    """Write frames.csv and cover.csv, oldest frame first. Returns the number of frames."""
    store, results = analyst.engine.store, analyst.engine.results
    index = store.facts.index
    frame_ids = [
        fact_id for _, fact_id in sorted(_order(store.facts, each) for each in store.facts.all(records.FRAME))
    ]
    while True:  # again if something is taught meanwhile, so that all rows come from the same lessons
        stamps = results.stamps()
        analyst.catch_up()
        classes, places = class_names(store), Register(store.facts, records.PLACE).live()
        if stamps == results.stamps():
            break

    def frame_rows() -> Iterator[Row]:
        for frame, placed in zip(
            map(index.fact, frame_ids), places_of(results, stamps, frame_ids), strict=True
        ):
            shot: records.Shot = frame.value
            time, pose, lens_deg = time_of(store.facts, shot), Pose(), None
            with analyst.engine.feedback.one_file():
                pose = pose_of(store, shot)
                if "calibration" in shot or "hfov_deg" in shot.get("pose", {}):
                    lens_deg = round(pose.hfov_deg, 2)
            text = time.isoformat(timespec="milliseconds") if time else None
            zoned = bool(time and time.tzinfo)
            pitch, roll, heading = (
                None if angle is None else round(angle, 2) + 0.0 for angle in pose.angles_deg()
            )
            yield [
                frame.key,
                shot["source"],
                text if zoned else None,
                *([round(degrees, 7) for degrees in shot.get("position", ())] or (None, None)),
                *(pitch, roll, heading and heading % 360),
                placed and places.get(placed.place),
                ("yes" if mended(store.facts, shot["moment"])["trusted"] else "no")
                if "moment" in shot
                else None,
                None if zoned else text,
                lens_deg,
                store.photos.path(shot["photo"]).relative_to(store.folder).as_posix(),
            ]

    def cover_rows() -> Iterator[Row]:
        for frame in map(index.fact, frame_ids):
            if (shares := results.get(frame.id, stamps).get(LABELS)) is None:
                continue  # its photo could not be read, and has been named
            named = {name: shares[key] for key, name in classes.items() if key in shares}
            for name, share in _rounded(named).items():
                yield [frame.key, name, share]

    write_table(folder / "frames.csv", FRAME_COLUMNS, frame_rows())
    write_table(folder / "cover.csv", COVER_COLUMNS, cover_rows())
    return len(frame_ids)


def _order(facts: Facts, frame: Fact) -> tuple[datetime, str]:
    time = time_of(facts, frame.value) or datetime.max
    return time if time.tzinfo else time.replace(tzinfo=UTC), frame.id


def _rounded(shares: dict[str, float]) -> dict[str, float]:
    """The shares, with what is left as unknown, rounded so that they still sum to 1."""
    parts = {name: round(share * PARTS) for name, share in shares.items()}
    parts[UNKNOWN_CLASS] = max(0, round((1 - sum(shares.values())) * PARTS))
    parts[max(parts, key=parts.__getitem__)] += PARTS - sum(parts.values())
    return {name: count / PARTS for name, count in parts.items()}
