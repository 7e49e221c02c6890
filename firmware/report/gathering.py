"""What the page says, from one pass over the frames."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from importlib.metadata import version
from typing import Any

from firmware.analysis.analyst import Analyst
from firmware.frames.routes import Routes, routes
from firmware.frames.selecting import EVERYTHING, Frames, Selection
from firmware.frames.stills import Sample, clock_time
from firmware.report import walks
from firmware.report.cover import Tally
from firmware.report.overlays import overlays
from firmware.report.places import Places, most_changed
from firmware.report.plots import Events
from firmware.report.privacy import Candidate, Trim
from firmware.report.seasons import MOST_EVENTS, MOST_STATIONS, Watch
from firmware.season.stations import stations
from store.records import LESSON, PLACE, Shot, station_key
from store.register import Register


@dataclass(frozen=True)
class Options:
    title: str
    coordinates: bool
    trim_m: int


Shown = tuple[Shot, datetime | None]


def gathered(analyst: Analyst, selection: Selection, options: Options) -> dict[str, Any]:
    """Comparisons and overlays need the network, so they wait until what was held for each frame has gone."""
    said, places, trim, showable = _figures(analyst, selection, options)
    views, left_out = places.views(trim)
    return said | {
        "views": views,
        "most_changed": most_changed(views),
        "places_left_out": left_out,
        "overlays": overlays(analyst, showable),
    }


def _figures(
    analyst: Analyst, selection: Selection, options: Options
) -> tuple[dict[str, Any], Places, Trim, list[Shown]]:
    store, frames = analyst.engine.store, Frames(analyst, selection)
    cameras = {station_key(each["name"]): each for each in stations(store)}
    carried, places = Tally(list(frames.classes.values())), Places(frames)
    watches: dict[str, Watch] = {}
    sample, walking = Sample[Candidate](), Routes(store.facts)
    counts: Counter[str] = Counter()
    days: set[date] = set()
    for frame in frames:
        key = station_key(frame.shot["station"]) if "station" in frame.shot else ""
        time, is_clear = clock_time(frame, cameras.get(key)), not frame.flags
        can_show = is_clear and frame.has_photo
        if key not in cameras:
            carried.add(time, frame.shares, frame.flags)
        elif key in watches or len(watches) < MOST_STATIONS:
            watches[key] = watches.get(key) or Watch(frames, cameras[key])
            is_clear, can_show = watches[key].add(frame)
        else:
            counts["at_other_stations"] += 1
            can_show = False
        places.add(frame)
        walking.add(frame)
        days.update([time.date()] if time else [])
        counts["flagged"] += not is_clear
        counts["undated"] += not time
        counts["pruned"] += not frame.has_photo
        if can_show and frame.shares is not None:
            sample.add(Candidate(frame.fact.key, frame.shot, time, frame.is_visit))
    walked = walking.finished()
    every = frames if selection == EVERYTHING else Frames(analyst, catch_up=False)
    (trim := Trim(walked if every is frames else routes(every), options.trim_m)).look_through(every)
    counts["trimmed"] = len(trim.frame_ids.intersection(frames.fact_ids))
    walked = [] if selection.place else walked  # the frames at one place are no route
    showable = [(each.shot, each.time) for each in trim.picked_from(sample.items())]
    counts["none_shown"] = bool(sample.items() and not showable)
    places.narrow()
    said = {
        "options": options,
        "selection": selection,
        "only_place": selection.place and Register(store.facts, PLACE).name(selection.place),
        "frames": len(frames),
        "counts": counts,
        "days": sorted(days),
        "seasons": [watch.season() for watch in watches.values()],
        "most_events": MOST_EVENTS,
        "carried": carried.summed_up(Events()),
        "place_count": len(places.visited),
        "places": places.listed(trim, options.coordinates),
        "routes": walked,
        "listed_routes": walked[-walks.MOST_LISTED :],
        "maps": walks.drawn(walked, trim, options.coordinates),
        "lessons": store.facts.count(LESSON),
        "revision": frames.revision,
        "engine": analyst.engine.name,
        "version": version("lookback"),
    }
    return said, places, trim, showable
