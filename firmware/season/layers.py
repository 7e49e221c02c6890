"""A region's masks, and which of them lies where in each frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from firmware.season.stencils import Stencil
from firmware.season.timeline import Timeline
from vision.arrays import Array
from vision.geometry import Size


@dataclass(frozen=True, eq=False)
class Layer:
    """One of a region's masks, and the view that it fits."""

    png: bytes
    view: int
    since: datetime | None = None  # by the station's clock; both ends count
    until: datetime | None = None


class Region:
    def __init__(self, key: str, name: str, kind: str, layers: Sequence[Layer], timeline: Timeline) -> None:
        """The first layer that covers a frame is used."""
        self.key, self.name, self.kind = key, name, kind  # the key outlasts the renaming of a class
        self._layers, self._timeline = layers, timeline
        self._stencils: dict[tuple[Layer, int], Stencil | None] = {}
        self._last: tuple[tuple[str, Size], Array | None] | None = None

    def mask_for(self, frame_id: str, size: Size) -> Array | None:
        """Booleans for a frame's fact id at this width and height, not to be changed; None if unknown."""
        if (stencil := self.stencil_for(frame_id)) is None:
            return None
        if self._last is None or self._last[0] != (stencil.stamp, size):
            self._last = (stencil.stamp, size), stencil.mask(size)
        return self._last[1]

    @cached_property
    def spans(self) -> list[tuple[datetime, str]]:
        """The first time and frame of each stretch with one mask. After the first, that mask may be None."""
        spans, last = [], None
        for entry in self._timeline:
            stencil = self.stencil_for(entry.id)
            if (stamp := stencil and stencil.stamp) != last:
                spans.append((entry.time, entry.id))
                last = stamp
        return spans

    def stencil_for(self, frame_id: str) -> Stencil | None:
        if (entry := self._timeline.by_id.get(frame_id)) is None:
            return None
        clock = entry.clock
        for layer in self._layers:
            if (layer.since or clock) <= clock <= (layer.until or clock):
                # A mask for a span stands as given until a later move.
                view = max(entry.view, layer.view) if layer.since else entry.view
                if (layer, view) not in self._stencils:
                    move = self._timeline.move(layer.view, view)
                    self._stencils[layer, view] = None if move is None else Stencil(layer.png, move)
                if stencil := self._stencils[layer, view]:
                    return stencil
        return None
