"""Freeing space: frames lose their photos, and keep their results as facts."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain
from typing import Any, NamedTuple

from firmware.analysis.analyst import Analyst
from firmware.frames.selecting import Frames, Selection
from firmware.season import greenness, regions, shifts
from firmware.season.stations import stations
from firmware.upkeep.revisions import revision_of
from store.disk import sync_folder
from store.errors import LookbackError
from store.fact import Draft, Fact
from store.needs import is_pruned
from store.records import FRAME, FREEZE, LESSON, PRUNED, REGION, VIEW, VISIT, photos_in, station_key
from store.store import Store

PHOTOS_PER_COMMIT = 100  # bounds how long a running daemon waits for the lock
NEEDED, UNDATED, UNREAD = (
    "that teaching, a visit or a season needs",
    "whose time is doubtful or unknown",
    "that could not be analysed",
)


class Rule(NamedTuple):
    """A photo goes only if each part that is given allows it."""

    before: date | None = None
    per_day: int = 0  # so many stay, of each fixed camera and of all other frames
    free_bytes: int | None = None  # the oldest go, until so much is free


class _Candidate(NamedTuple):
    fact_id: str
    photo: str
    day: date
    is_flagged: bool


@dataclass
class Plan:
    revision: str
    log_bytes: int
    frames: dict[str, list[str]] = field(default_factory=dict)  # fact ids by photo, oldest first
    days: set[date] = field(default_factory=set)
    size_bytes: int = 0
    short_bytes: int = 0  # of the free space that was asked for
    spared: Counter[str] = field(default_factory=Counter)  # frames, by why
    seasons: dict[str, Callable[[str], dict[str, Any]]] = field(default_factory=dict)  # by station key


def plan(analyst: Analyst, rule: Rule) -> Plan:
    """Brings results up to date, and changes no fact and no photo."""
    store = analyst.engine.store
    found = Plan(revision_of(store), store.facts.index.summary().log_bytes)
    needed = _taught_with(store)
    for station in stations(store):
        photos, found.seasons[station_key(station["name"])] = _season(analyst, station["name"])
        needed |= photos
    going = []
    for each in _candidates(analyst, rule, found.spared):
        if each.photo in needed:
            found.spared[NEEDED] += 1
        else:
            going.append(each)
    ids = {each.fact_id for each in going}
    shared = {  # with a frame that stays, or with a deleted one that undo could bring back
        fact.value["photo"]
        for fact in store.facts.index.said(FRAME)
        if fact.value and (store.facts.get(FRAME, fact.key) or fact).id not in ids
    }
    wanted_bytes = rule.free_bytes - shutil.disk_usage(store.folder).free if rule.free_bytes else None
    for each in (each for each in going if each.photo not in shared):
        if each.photo not in found.frames:
            if wanted_bytes is not None and found.size_bytes >= wanted_bytes:
                continue
            found.size_bytes += store.photos.path(each.photo).stat().st_size
        found.frames.setdefault(each.photo, []).append(each.fact_id)
        found.days.add(each.day)
    found.short_bytes = max(0, (wanted_bytes or 0) - found.size_bytes)
    return found


def prune(analyst: Analyst, planned: Plan) -> int:
    """Returns how many photos went. Facts come first and bytes last, so a second run ends a cut one."""
    store, photos, gone = analyst.engine.store, list(planned.frames), 0
    facts, stamps, read_to = store.facts, analyst.engine.results.stamps(), planned.log_bytes
    starts, named_since = range(0, len(photos), PHOTOS_PER_COMMIT), set[str]()
    for start in analyst.engine.feedback.progress(starts, "Pruning"):
        drafts = {
            photo: [_kept(analyst, planned, stamps, each) for each in planned.frames[photo]]
            for photo in photos[start : start + PHOTOS_PER_COMMIT]
        }
        with facts.locked():
            if revision_of(store) != planned.revision or analyst.engine.results.stamps() != stamps:
                raise LookbackError(
                    f"something was taught meanwhile, so prune stopped at {gone}. Run it again"
                )
            for line, end in facts.log.read(read_to):
                named_since.update(photos_in(line) if isinstance(line, Fact) else ())
                read_to = end
            going = [
                photo
                for photo, kept in drafts.items()
                if photo not in named_since and all(each.value for each in kept)
            ]
            if going:
                facts.commit([each for photo in going for each in drafts[photo]])
            for photo in going:
                store.photos.path(photo).unlink(missing_ok=True)
        for folder in {store.photos.path(photo).parent for photo in going}:
            sync_folder(folder)
        gone += len(going)
    return gone


def _kept(analyst: Analyst, planned: Plan, stamps: dict[str, str], frame_id: str) -> Draft:
    """Its value is None if the results have gone stale since the plan."""
    results = analyst.engine.results
    frame = results.store.facts.index.fact(frame_id)
    if results.stale_parts(frame_id, stamps):
        return Draft(PRUNED, frame.key, None)
    kept = results.get(frame_id, stamps) | {"photo": frame.value["photo"], "revision": planned.revision}
    if "station" in frame.value and (season := planned.seasons.get(station_key(frame.value["station"]))):
        kept |= season(frame_id)
    return Draft(PRUNED, frame.key, kept)


def _season(analyst: Analyst, name: str) -> tuple[set[str], Callable[[str], dict[str, Any]]]:
    """The photos that a fixed camera's figures rest on, and what to keep of any of its frames."""
    track = shifts.track(analyst, name)
    means = greenness.kept_for(analyst, name, track)
    return (
        shifts.needed_photos(track) | regions.needed_photos(analyst, name, track),
        lambda each: {"shift": shifts.kept_for(track, each)} | means.get(each, {}),
    )


def _taught_with(store: Store) -> set[str]:
    """Teaching that was undone or replaced counts too: redo and earlier revisions need it."""
    index = store.facts.index
    keys = {visit.key for visit in store.facts.all(VISIT) if visit.value["place"]}
    keys.update(key for fact in index.said(FREEZE) for key in fact.value or ())
    keys.update(fact.value["frame"] for fact in index.said(REGION) if "frame" in (fact.value or ()))
    frames = filter(None, (index.standing(FRAME, key) for key in keys))
    return {
        photo for fact in chain(index.said(LESSON), index.said(VIEW), frames) for photo in photos_in(fact)
    }


def _candidates(analyst: Analyst, rule: Rule, spared: Counter[str]) -> Iterator[_Candidate]:
    """The frames that the rule's dates and thinning let go, oldest first."""
    store, results = analyst.engine.store, analyst.engine.results
    if rule.before == date.min:
        return
    frames = Frames(analyst, Selection(until=rule.before and rule.before - timedelta(days=1)))
    every: list[_Candidate] = []
    by_day: dict[tuple[str, date], list[_Candidate]] = {}
    for frame in frames:
        if is_pruned(store.facts, frame.fact):
            continue
        if frame.time is None or frame.is_time_doubtful:
            spared[UNDATED] += 1
        elif (
            results.stale_parts(frame.fact.id, frames.stamps)
            or not store.photos.path(frame.shot["photo"]).exists()
        ):
            spared[UNREAD] += 1
        else:
            every.append(_Candidate(frame.fact.id, frame.shot["photo"], frame.time.date(), bool(frame.flags)))
            camera = station_key(frame.shot.get("station", ""))
            by_day.setdefault((camera, frame.time.date()), []).append(every[-1])
    staying = {each for day in by_day.values() for each in _spread(day, rule.per_day)}
    yield from (each for each in every if each not in staying)


def _spread(day: list[_Candidate], count: int) -> list[_Candidate]:
    """So many, evenly through the day. Flagged frames only make up the number."""
    clear = [each for each in day if not each.is_flagged]
    if len(clear) < count:
        return [*clear, *(each for each in day if each.is_flagged)][:count]
    return [clear[(2 * i + 1) * len(clear) // (2 * count)] for i in range(count)]
