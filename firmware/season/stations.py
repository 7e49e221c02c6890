"""The fixed cameras of a store."""

from firmware.frames.selecting import in_time_order
from store.errors import LookbackError
from store.fact import Draft
from store.records import STATION, Station, station_key
from store.store import Store


def stations(store: Store) -> list[Station]:
    """Those that have frames."""
    return [fact.value for fact in store.facts.all(STATION) if store.facts.index.is_used(STATION, fact.key)]


def station_named(store: Store, name: str | None) -> Station:
    """With no name, the only one."""
    every = stations(store)
    found = [each for each in every if name is None or station_key(each["name"]) == station_key(name)]
    if len(found) != 1:
        names = ", ".join(each["name"] for each in every)
        raise LookbackError(
            f"name one of the fixed cameras: {names}"
            if every
            else f"{store.folder}: has no frames from a fixed camera"
        )
    return found[0]


def known_station(store: Store, name: str) -> Station:
    """Of a new one, only its name is known."""
    fact = store.facts.get(STATION, station_key(name))
    return fact.value if fact else Station(name=name)


def note_station(store: Store, station: Station) -> None:
    """What was known of it before stays, unless this says otherwise."""
    key = station_key(station["name"])
    known = fact.value if (fact := store.facts.get(STATION, key)) else {}
    if known | station != known:
        store.facts.commit([Draft(STATION, key, known | station)])


def frames_of(store: Store, name: str) -> list[str]:
    """The fact ids of its frames, oldest first."""
    index = store.facts.index
    return in_time_order(store, map(index.fact, index.use_ids(STATION, station_key(name))))
