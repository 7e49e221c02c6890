"""Reading the tracks of GPX files, and where they were at a given time."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from store.errors import BadFileError
from store.formats.files import MEGABYTE, blaming, number, read_bytes

MAX_BYTES = 50 * MEGABYTE  # days of a point a second
MAX_DEPTH = 32
MAX_STRETCHES = 200_000
LONGEST_GAP_S = 60.0

Position = tuple[float, float]  # latitude, longitude


@dataclass(frozen=True)
class Stretch:
    """Points of one segment, in order of time and with no long gap."""

    times_s: "array[float]" = field(default_factory=lambda: array("d"))
    latitudes: "array[float]" = field(default_factory=lambda: array("d"))
    longitudes: "array[float]" = field(default_factory=lambda: array("d"))

    def at(self, utc_s: float) -> Position:
        after = bisect_left(self.times_s, utc_s)
        if self.times_s[after] == utc_s:
            return self.latitudes[after], self.longitudes[after]
        back = (self.times_s[after] - utc_s) / (self.times_s[after] - self.times_s[after - 1])
        north = self.latitudes[after] - self.latitudes[after - 1]
        east = _wrapped(self.longitudes[after] - self.longitudes[after - 1])
        return self.latitudes[after] - back * north, _wrapped(self.longitudes[after] - back * east)


class Track:
    def __init__(self, stretches: Iterable[Stretch]) -> None:
        self._stretches = sorted(stretches, key=lambda each: each.times_s[0])
        self._starts_s = [each.times_s[0] for each in self._stretches]
        self._reach_s = list(accumulate((each.times_s[-1] for each in self._stretches), max))
        self.start_s, self.end_s = self._starts_s[0], self._reach_s[-1]

    def at(self, utc_s: float) -> list[Position]:
        """One for each stretch that was being recorded then."""
        begun = self._stretches[bisect_left(self._reach_s, utc_s) : bisect_right(self._starts_s, utc_s)]
        return [each.at(utc_s) for each in begun if utc_s <= each.times_s[-1]]


def read_gpx(path: Path) -> list[Stretch]:
    stretches: list[Stretch] = []
    last_s = None
    with blaming(path, "is half-written or not a GPX file"):
        for name, element in _elements(path):
            if name == "trkseg":
                last_s = None
            elif name == "trkpt" and (point := _point(path, element)) and point[0] != last_s:
                if last_s is None or not 0 < point[0] - last_s <= LONGEST_GAP_S:
                    stretches.append(Stretch())
                    if len(stretches) > MAX_STRETCHES:
                        raise BadFileError(path, f"has more than the limit of {MAX_STRETCHES} gaps")
                last_s = point[0]
                stretches[-1].times_s.append(last_s)
                stretches[-1].latitudes.append(point[1])
                stretches[-1].longitudes.append(point[2])
    if not stretches:
        raise BadFileError(path, "has no track points with times. Export the recording, not a planned route")
    return stretches


def _elements(path: Path) -> Iterator[tuple[str, Element]]:
    """Each as it ends, by its name in any version of GPX. It is then let go, so memory stays flat."""
    within: list[Element] = []
    try:
        for event, element in iterparse(BytesIO(read_bytes(path, MAX_BYTES).lstrip()), ("start", "end")):
            name = element.tag.rpartition("}")[2]
            if event == "start":
                if not within and name != "gpx":
                    raise BadFileError(path, "is not a GPX file")
                if len(within) == MAX_DEPTH:
                    raise BadFileError(path, f"is nested deeper than the limit of {MAX_DEPTH}")
                within.append(element)
                continue
            within.pop()
            yield name, element
            if within and (name != "time" or within[-1][0] is not element):
                within[-1].remove(element)
    except DefusedXmlException as error:
        raise BadFileError(path, "declares XML entities, which no GPX file needs") from error


def _point(path: Path, element: Element) -> tuple[float, float, float] | None:
    if not (text := element.findtext("{*}time", "").strip()):
        return None
    with blaming(path, f"the time {text!r:.40} is not like 2026-06-21T14:00:00Z"):
        time = datetime.fromisoformat(text.upper())
    latitude = number(path, "lat", element.get("lat"), -90, 90)
    longitude = number(path, "lon", element.get("lon"), -180, 180)
    if latitude == longitude == 0:  # how loggers write "no fix"
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp(), latitude, longitude  # GPX times are UTC


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
