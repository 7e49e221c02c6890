"""Photos of one view, each with what lays it on the first. The report and the time-lapse show these."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Generic, TypeVar

import cv2
import numpy as np

from firmware.frames.comparing import Visit
from firmware.frames.frame import Frame
from firmware.frames.shots import image_of
from firmware.frames.timekeeping import standard_time
from firmware.season.shifts import Track
from store.records import Shot, Station
from store.store import Store
from vision.arrays import Array, Image
from vision.geometry import Size

T = TypeVar("T")
UNSEEN = 40, 40, 40  # where a photo does not reach
MOST_SAMPLED = 256
PRUNED_PHOTO, UNALIGNED = "pruned", "not aligned"


@dataclass(frozen=True, eq=False, slots=True)
class Still:
    photo: str
    time: datetime | None
    from_first: Array | None = None  # (3, 3), in shares of width and height; None for the first itself

    def size(self, store: Store, longest_px: int) -> Size:
        """Its shape, no larger than itself, in the even numbers that video needs."""
        height, width = self._image(store, longest_px**2).shape[:2]
        scale = min(1.0, longest_px / max(width, height))
        return 2 * max(1, round(width * scale / 2)), 2 * max(1, round(height * scale / 2))

    def laid(self, store: Store, size: Size) -> Image:
        """As the first photo's camera saw it."""
        whole = self._image(store, size[0] * size[1])
        image = np.asarray(cv2.resize(whole, size, interpolation=cv2.INTER_AREA), np.uint8)
        if self.from_first is None:
            return image
        px_from_shares = np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])
        matrix = px_from_shares @ self.from_first @ np.linalg.inv(px_from_shares)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpPerspective(image, matrix, size, flags=flags, borderValue=UNSEEN), np.uint8)

    def _image(self, store: Store, pixels: int) -> Image:
        return image_of(store, Shot(photo=self.photo, source=""), pixels)


def still_of_visit(visit: Visit) -> Still | str:
    """Or why there is none."""
    frame = visit.frame
    if frame.flags or not frame.has_photo or visit.to_first is None:
        return "flagged" if frame.flags else UNALIGNED if frame.has_photo else PRUNED_PHOTO
    return Still(frame.shot["photo"], clock_time(frame), np.linalg.inv(visit.to_first))


def still_of_station(frame: Frame, station: Station, track: Track, scene: str | None) -> Still | str:
    """Laid on the first photo of a scene, or why there is none."""
    if frame.flags or track.flags_of(frame.fact.id) or not track.views:
        return "flagged"
    if not frame.has_photo:
        return PRUNED_PHOTO
    if (view := track.views[track.view_of(frame.fact.id)]).scene != scene:
        return "of another scene"
    return Still(frame.shot["photo"], clock_time(frame, station), view.from_reference)


def clock_time(frame: Frame, station: Station | None = None) -> datetime | None:
    """With no offset, so that any two compare. None if it is doubtful."""
    return None if frame.is_time_doubtful else on_the_clock(frame.time, station)


def on_the_clock(time: datetime | None, station: Station | None = None) -> datetime | None:
    """A fixed camera's standard time if that is known, and else the time as it was written."""
    time = standard_time(station, time) if time and station else time
    return time and time.replace(tzinfo=None)


def middays(stills: Iterable[Still]) -> list[Still]:
    """The middle one of each day's, so that the light changes little from one to the next."""
    days: dict[date, list[Still]] = {}
    for still in stills:
        if still.time:
            days.setdefault(still.time.date(), []).append(still)
    return [each[len(each) // 2] for each in days.values()]


class Sample(Generic[T]):
    """Evenly spaced items, with the first and the last, out of however many are to come."""

    def __init__(self) -> None:
        self._kept: list[T] = []
        self._last: list[T] = []  # unless it is kept
        self._seen, self._stride = 0, 1

    def add(self, item: T) -> None:
        self._last = [item] if self._seen % self._stride else []
        self._kept += [] if self._last else [item]
        self._seen += 1
        if len(self._kept) > MOST_SAMPLED:
            self._kept, self._stride = self._kept[::2], self._stride * 2

    def items(self) -> list[T]:
        return self._kept + self._last


def evenly(items: Sequence[T], most: int) -> Iterator[T]:
    """With the last, and with the first if there is room for two."""
    rows = np.linspace(len(items) - 1, 0, min(most, len(items))).round().astype(int)
    return (items[row] for row in rows[::-1].tolist())
