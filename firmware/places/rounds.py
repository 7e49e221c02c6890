"""The day's round: where each place is, and which are still to be photographed."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from firmware.frames.north import way
from firmware.frames.timekeeping import mended, time_of
from store.facts import Facts
from store.names import fold
from store.records import FRAME, PLACE, SITE, VIEW, VISIT, Moment, Shot, Visit
from store.register import Register, Roll

SHIFT_S = 12 * 3600.0  # stands for "today" where the local day is unknown
MOST_STALE = 500  # visits in a row, from the newest back, that are not today's: the search then ends


class Stop(NamedTuple):
    place: str  # its id
    name: str
    is_done: bool  # each of its views has been photographed today
    distance_m: float | None


def local_zone(zone: tzinfo | None, position: Sequence[float] | None) -> tzinfo | None:
    """The sun's day ends in the night, as the calendar's does."""
    return zone or (timezone(timedelta(minutes=round(4 * position[1]))) if position else None)


def is_today(facts: Facts, shot: Shot, now: Moment, zone: tzinfo | None) -> bool:
    """False when in doubt: a second walk to a place costs less than a missing year."""
    moment = shot.get("moment")
    if moment and moment["boot"] == now["boot"]:
        age_s = now["monotonic_s"] - moment["monotonic_s"]
    elif not now["trusted"] or (moment and not mended(facts, moment)["trusted"]):
        return False
    elif taken := time_of(facts, shot):
        age_s = now["utc_s"] - taken.replace(tzinfo=taken.tzinfo or zone or UTC).timestamp()
    else:
        return False
    if zone is None or not now["trusted"]:
        return 0 <= age_s < SHIFT_S
    local = datetime.fromtimestamp(now["utc_s"], zone)
    return 0 <= age_s <= now["utc_s"] - local.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def visited_today(facts: Facts, now: Moment, zone: tzinfo | None) -> dict[str, set[str]]:
    """The folded names of the views photographed, by place."""
    roll, stale = Roll(facts, PLACE), 0
    visited: dict[str, set[str]] = {}
    for visit_id in _latest_visits(facts, facts.index.summary().digests.get(VISIT)):
        visit, shot = _visit_and_shot(facts, visit_id)
        if shot and is_today(facts, shot, now, zone):
            stale = 0
            if place := roll.current(visit["place"] or ""):
                visited.setdefault(place, set()).add(fold(visit["view"]))
        elif (stale := stale + 1) > MOST_STALE:
            break
    return visited


@lru_cache(1)
def _latest_visits(facts: Facts, _digest: int | None) -> list[str]:
    return sorted(facts.index.standing_ids(VISIT), reverse=True)


@lru_cache(4 * MOST_STALE)
def _visit_and_shot(facts: Facts, visit_id: str) -> tuple[Visit, Shot | None]:
    visit = facts.index.fact(visit_id)
    return visit.value, frame.value if (frame := facts.get(FRAME, visit.key)) else None


def stops(facts: Facts, visited: dict[str, set[str]], here: Sequence[float] | None) -> list[Stop]:
    """Those still to do come first; then the nearest, and then by name."""
    register = Register(facts, PLACE)
    where = positions(facts) if here else {}

    def is_done(place: str) -> bool:
        uses = (fact for each in register.members(place) for fact in facts.index.uses(PLACE, each))
        return all(fold(fact.value["name"]) in visited[place] for fact in uses if fact.kind == VIEW)

    found = [
        Stop(
            place,
            name,
            place in visited and is_done(place),
            way(here, where[place])[0] if here and place in where else None,
        )
        for place, name in register.live().items()
    ]
    return sorted(found, key=lambda it: (it.is_done, math.inf if it.distance_m is None else it.distance_m))


def positions(facts: Facts) -> dict[str, Sequence[float]]:
    """By place: what its table says, or else where its first view with a position was taken."""
    roll, read = Roll(facts, PLACE), _views_read(facts)
    ids = list(facts.index.standing_ids(VIEW))
    for each in ids:
        if each not in read:
            view = facts.index.fact(each).value
            read[each] = view.get("from_visit", False), each, view["place"], view["shots"][0].get("position")
    said = [(place, at) for _, _, place, at in sorted((read[each] for each in ids), reverse=True)]
    sites = sorted(facts.all(SITE), key=lambda site: roll.current(site.key) == site.key)
    said += [(site.key, site.value.get("position")) for site in sites]
    return {current: at for place, at in said if at and (current := roll.current(place))}  # the last stands


@lru_cache(1)
def _views_read(facts: Facts) -> dict[str, tuple[bool, str, str, list[float] | None]]:
    """A fact never changes, so each view is read once."""
    return {}
