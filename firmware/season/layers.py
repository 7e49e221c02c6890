"""A region's masks, which of them lies where in each frame, and which frames make one series."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from firmware.season import left_out
from firmware.season.stencils import Stencil
from firmware.season.timeline import Entry, Timeline
from vision.arrays import Array
from vision.geometry import Size

ROI_LIST = "ROI list"


class SeriesKey(NamedTuple):
    """A region's values compare only if both parts are the same."""

    scene: str | None
    mask: str


@dataclass(frozen=True, eq=False)
class Layer:
    """One of a region's masks, and the view that it fits."""

    png: bytes
    view: int
    ids: tuple[str, ...]  # two layers that share one are the same mask. Pruned frames keep them
    since: datetime | None = None  # by the station's clock; both ends count
    until: datetime | None = None
    is_roi_row: bool = False

    @property
    def series_mask(self) -> str:
        """By PhenoCam's convention, the rows of an ROI list follow the same plants through shifts."""
        return ROI_LIST if self.is_roi_row else self.ids[0]

    def covers(self, clock: datetime) -> bool:
        return (self.since or clock) <= clock <= (self.until or clock)


class Placed(NamedTuple):
    layer: Layer
    stencil: Stencil
    series: SeriesKey


class Region:
    def __init__(self, key: str, name: str, kind: str, layers: Sequence[Layer], timeline: Timeline) -> None:
        """The first layer that covers a frame is used."""
        self.key, self.name, self.kind = key, name, kind  # the key outlasts the renaming of a class
        self.layers, self._timeline = layers, timeline
        self._placed: dict[tuple[Layer, int], Placed | None] = {}
        self._last: tuple[tuple[str, Size], Array | None] | None = None

    def mask_for(self, frame_id: str, size: Size) -> Array | None:
        """Booleans for a frame's fact id at this width and height, not to be changed; None if unknown."""
        if (placed := self.placed(frame_id)) is None:
            return None
        if self._last is None or self._last[0] != (placed.stencil.stamp, size):
            self._last = (placed.stencil.stamp, size), placed.stencil.mask(size)
        return self._last[1]

    def why_no_mask(self, frame_id: str) -> str:
        """For a frame that `mask_for` has nothing for."""
        if self.placed(frame_id):
            return left_out.OUT_OF_PICTURE
        clock = self._timeline.by_id[frame_id].clock
        is_covered = any(layer.covers(clock) for layer in self.layers)
        return left_out.NO_MASK_IN_SCENE if is_covered else left_out.NO_MASK_THEN

    @cached_property
    def spans(self) -> list[tuple[datetime, str]]:
        """The first time and frame of each stretch with one mask. After the first, that mask may be None."""
        spans, last = [], None
        for entry in self._timeline:
            placed = self.placed(entry.id)
            if (stamp := placed and placed.stencil.stamp) != last:
                spans.append((entry.time, entry.id))
                last = stamp
        return spans

    def placed(self, frame_id: str) -> Placed | None:
        if (entry := self._timeline.by_id.get(frame_id)) is None:
            return None
        clock = entry.clock
        return next(filter(None, (self._in(entry, each) for each in self.layers if each.covers(clock))), None)

    def _in(self, entry: Entry, layer: Layer) -> Placed | None:
        # A mask for a span stands as given until a later move.
        view = max(entry.view, layer.view) if layer.since else entry.view
        if (layer, view) not in self._placed:
            move = self._timeline.move(layer.view, view)
            series = SeriesKey(self._timeline.scene_of(entry._replace(view=view)), layer.series_mask)
            printed = self._timeline.printed(series.scene)
            self._placed[layer, view] = (
                None if move is None else Placed(layer, Stencil(layer.png, move, printed), series)
            )
        return self._placed[layer, view]
