"""The views of a fixed camera: when it moved, and by how much."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from firmware.analysis import Analyst
from firmware.frames import when
from firmware.results import FLAGS
from firmware.season.stations import frames_of
from store.fact import Fact
from vision.arrays import Array


@dataclass(frozen=True, eq=False)
class View:
    first: Fact
    time: datetime | None
    # (3, 3), in shares of width and height, from the reference photo; None if it could not be registered
    from_reference: Array | None
    moved_px: float | None  # from the view before, at 640x480; None if that could not be measured
    turned_deg: float | None  # from the view before, by the IMU
    is_drift: bool


@dataclass
class Track:
    analyst: Analyst
    reference: Fact | None = None  # the first clear frame
    views: list[View] = field(default_factory=list)  # oldest first; empty while there is no clear frame

    def view_of(self, frame_id: str) -> int:
        """By its fact id, the frame's place in `views`."""
        return 0

    def flags_of(self, frame_id: str) -> list[str]:
        results = self.analyst.engine.results
        return list(results.get(frame_id, results.stamps()).get(FLAGS, []))


def track(analyst: Analyst, station_name: str) -> Track:
    store, found = analyst.engine.store, Track(analyst)
    for frame_id in frames_of(store, station_name):
        analyst.catch_up([frame_id])
        if not found.flags_of(frame_id):
            found.reference = first = store.facts.index.fact(frame_id)
            found.views = [View(first, when(store, first), np.eye(3), 0.0, None, False)]
            break
    return found


def kept_for(track: Track, frame_id: str) -> Any:
    """What to keep of a frame whose photo is about to go."""
    return {}


def needed_photos(track: Track) -> set[str]:
    """The digests of the photos that must stay."""
    return {view.first.value["photo"] for view in track.views}
