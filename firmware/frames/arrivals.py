"""Stays at known places."""

from dataclasses import dataclass
from datetime import datetime

from firmware.frames.frame import Frame
from firmware.frames.routes import AWAY_S, GAP_S, Camera, camera_of


@dataclass(slots=True)
class Arrival:
    place: str  # its name
    key: str  # the first frame's, as are the time and the position
    time: datetime | None
    is_time_doubtful: bool
    position: tuple[float, float] | None
    left: datetime | None  # the last frame's time
    frames: int = 1


class Arrivals:
    """One for each run of frames at a place, from frames added oldest first. A fixed camera has none."""

    def __init__(self) -> None:
        self.found: list[Arrival] = []
        self._latest: dict[Camera, Arrival] = {}
        self._away: set[Camera] = set()

    def add(self, frame: Frame) -> None:
        if "station" in frame.shot:
            return
        camera, time = camera_of(frame), frame.time
        if not frame.place:
            self._away.add(camera)
            return
        last, longest_s = self._latest.get(camera), AWAY_S if camera in self._away else GAP_S
        self._away.discard(camera)
        is_same = last and last.place == frame.place
        if last and is_same and last.left and time and (time - last.left).total_seconds() <= longest_s:
            last.left, last.frames = time, last.frames + 1
        else:
            arrival = Arrival(frame.place, frame.fact.key, time, frame.is_time_doubtful, frame.position, time)
            self._latest[camera] = arrival
            self.found.append(arrival)
