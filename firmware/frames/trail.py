"""The points of a route, packed: a summer's rides have hundreds of thousands."""

import zlib
from collections.abc import Iterator
from datetime import datetime

import msgspec

POINTS_A_BLOCK = 256


class Point(msgspec.Struct, frozen=True, array_like=True):
    """Its shares are of the picture less the rig; None if it is flagged, or no such class is taught."""

    key: str  # the frame's
    time: datetime
    position: tuple[float, float] | None
    green_view: float | None
    sky_share: float | None
    unknown_share: float | None


class Trail:
    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._loose: list[Point] = []

    def append(self, point: Point) -> None:
        self._loose.append(point)
        if len(self._loose) == POINTS_A_BLOCK:
            self.pack()

    def pack(self) -> None:
        if self._loose:
            self._blocks.append(zlib.compress(msgspec.json.encode(self._loose), 1))
            self._loose = []

    def __iter__(self) -> Iterator[Point]:
        for block in self._blocks:
            yield from msgspec.json.decode(zlib.decompress(block), type=list[Point])
        yield from self._loose
