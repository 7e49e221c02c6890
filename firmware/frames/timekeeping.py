"""UTC is derived: from the clock where that was trusted, and from what was later learned of that boot."""

from datetime import UTC, datetime

from drivers.devices import Clock, System
from store.fact import Draft
from store.facts import Facts
from store.records import CLOCK, Anchor, Moment, Shot

SLACK_S, DRIFT = 2.0, 1e-4  # how far two good clocks can be apart, and how fast a crystal can wander
YEARS = range(2025, 2100)  # that a person may set
SYSTEM, NETWORK, GPX = "system", "network", "gpx"


def mended(facts: Facts, moment: Moment) -> Moment:
    if (fact := facts.get(CLOCK, moment["boot"])) is None:
        return moment
    anchor: Anchor = fact.value
    if moment["trusted"] and (anchor["source"] == SYSTEM or _agrees(anchor, moment)):
        return moment
    return moment | {"utc_s": utc_s_by(anchor, moment["monotonic_s"]), "trusted": True}


def now(facts: Facts, clock: Clock) -> Moment:
    now_s = clock.monotonic_s()
    utc_s, trusted = clock.wall_time(now_s)
    return mended(facts, Moment(boot=clock.boot_id, monotonic_s=now_s, utc_s=utc_s, trusted=trusted))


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


def time_of(facts: Facts, shot: Shot) -> datetime | None:
    """When it was taken. With no offset, it is the local time of a camera that did not say its zone."""
    if "moment" in shot:
        return datetime.fromtimestamp(round(mended(facts, shot["moment"])["utc_s"], 3), UTC)
    return datetime.fromisoformat(shot["taken"]) if "taken" in shot else None


def utc_s_by(anchor: Anchor, monotonic_s: float) -> float:
    return anchor["utc_s"] + monotonic_s - anchor["monotonic_s"]


def _agrees(anchor: Anchor, moment: Moment) -> bool:
    slack_s = SLACK_S + DRIFT * abs(moment["monotonic_s"] - anchor["monotonic_s"])
    return abs(utc_s_by(anchor, moment["monotonic_s"]) - moment["utc_s"]) <= slack_s
