"""UTC is derived: from the clock where that was trusted, and from what was later learned of that boot."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from drivers.devices import Clock, System
from store.fact import Draft, Fact
from store.facts import Facts
from store.records import CLOCK, STATION, TRACKED, Anchor, Moment, Shot, Station, station_key

SLACK_S, DRIFT = 2.0, 1e-4  # how far two good clocks can be apart, and how fast a crystal can wander
YEARS = range(2025, 2100)  # that a person may set
SYSTEM, NETWORK, GPX = "system", "network", "gpx"


def mended(facts: Facts, moment: Moment) -> Moment:
    return _mended_by(facts.get(CLOCK, moment["boot"]), moment)


def _mended_by(fact: Fact | None, moment: Moment) -> Moment:
    if fact is None:
        return moment
    anchor: Anchor = fact.value
    if moment["trusted"] and (anchor["source"] == SYSTEM or _agrees(anchor, moment)):
        return moment
    return moment | {"utc_s": utc_s_by(anchor, moment["monotonic_s"]), "trusted": True}


def read_clock(clock: Clock, at_s: float) -> Moment:
    """What the clock itself says of a monotonic time."""
    utc_s, trusted = clock.wall_time(at_s)
    return Moment(boot=clock.boot_id, monotonic_s=at_s, utc_s=utc_s, trusted=trusted)


def now(facts: Facts, clock: Clock) -> Moment:
    return mended(facts, read_clock(clock, clock.monotonic_s()))


def note_time(facts: Facts, moment: Moment, source: str) -> None:
    """Keep a moment whose UTC is known, unless it tells nothing new of its boot."""
    known = facts.get(CLOCK, moment["boot"])
    if known is None or (source != SYSTEM and not _agrees(known.value, moment)):
        anchor = Anchor(monotonic_s=moment["monotonic_s"], utc_s=moment["utc_s"], source=source)
        facts.commit([Draft(CLOCK, moment["boot"], anchor)])


def set_clock(facts: Facts, clock: Clock, system: System | None, utc_s: float) -> None:
    """A person says what time it is. This boot's frames are right even if the system then refuses."""
    note_time(
        facts,
        Moment(boot=clock.boot_id, monotonic_s=clock.monotonic_s(), utc_s=utc_s, trusted=True),
        "person",
    )
    if system:
        system.set_time(utc_s)


def standard_time(station: Station, time: datetime) -> datetime:
    """In the station's zone, or failing that by its longitude, so that a day never ends in daylight."""
    offset_h = station.get("utc_offset_h")
    if offset_h is None and time.tzinfo and "position" in station:
        offset_h = round((station["position"][1] + 180) % 360 / 15) - 12
    if offset_h is None:
        return time
    zone = timezone(timedelta(hours=offset_h))
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


class Times:
    """When photos were taken. It looks each boot up once, so it is for one pass over the frames."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._anchors: dict[str, Fact | None] = {}
        self._stations: dict[str, Station] = {}

    def of(self, shot: Shot, tracked: dict[str, Any]) -> tuple[datetime | None, bool]:
        """Also whether that is doubtful. With no offset, it is a camera's local time."""
        if "time" in tracked:
            return datetime.fromisoformat(tracked["time"]), False
        if "moment" not in shot:
            taken = datetime.fromisoformat(shot["taken"]) if "taken" in shot else None
            if taken and not taken.tzinfo and "station" in shot:  # its zone may be given or mended later
                taken = standard_time(self.station(shot["station"]), taken)
            return taken, False
        if (boot := shot["moment"]["boot"]) not in self._anchors:
            self._anchors[boot] = self._facts.get(CLOCK, boot)
        moment = _mended_by(self._anchors[boot], shot["moment"])
        time = datetime.fromtimestamp(round(moment["utc_s"], 3), UTC)
        if "station" in shot:
            time = standard_time(self.station(shot["station"]), time)
        elif "utc_offset_h" in shot:
            time = time.astimezone(timezone(timedelta(hours=shot["utc_offset_h"])))
        return time, not moment["trusted"]

    def station(self, name: str) -> Station:
        if name not in self._stations:
            fact = self._facts.get(STATION, station_key(name))
            self._stations[name] = fact.value if fact else Station(name=name)
        return self._stations[name]


def time_of(facts: Facts, shot: Shot) -> datetime | None:
    return Times(facts).of(shot, {})[0]


def tracked_of(facts: Facts, frame: Fact) -> dict[str, Any]:
    """What a GPX track gave it, if anything."""
    return fact.value if (fact := facts.get(TRACKED, frame.key)) else {}


def utc_s_by(anchor: Anchor, monotonic_s: float) -> float:
    return anchor["utc_s"] + monotonic_s - anchor["monotonic_s"]


def _agrees(anchor: Anchor, moment: Moment) -> bool:
    slack_s = SLACK_S + DRIFT * abs(moment["monotonic_s"] - anchor["monotonic_s"])
    return abs(utc_s_by(anchor, moment["monotonic_s"]) - moment["utc_s"]) <= slack_s
