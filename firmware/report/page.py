"""Gathers what the page says, and writes it."""

import base64
import gc
import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from firmware.analysis.analyst import Analyst
from firmware.frames.selecting import Frames, Selection
from firmware.frames.stills import Still, clock_time
from firmware.report import walks
from firmware.report.cover import Tally
from firmware.report.overlays import Sample, overlays
from firmware.report.places import Places, most_changed
from firmware.report.plots import Events
from firmware.report.seasons import MOST_EVENTS, MOST_STATIONS, Watch
from firmware.season.stations import stations
from firmware.upkeep.revisions import revision_of
from store.disk import replacing
from store.errors import BadFileError
from store.records import LESSON, PLACE, station_key
from store.register import Register

MARK = b'<meta name="generator" content="Lookback'


@dataclass(frozen=True)
class Options:
    title: str
    coordinates: bool
    trim_m: int


def check_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadFileError(path, "a report's name must end in .html")
    if path.exists():
        with path.open("rb") as file:
            if MARK not in file.read(500):
                raise BadFileError(
                    path, "is already there and is not a report, so it is kept; choose another name"
                )


def write(said: dict[str, Any], path: Path) -> None:
    """What was `gathered`. Let go of the analyst first: matplotlib then takes the network's room."""
    gc.collect()
    from firmware.report.drawing import drawn

    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(day=_day, percent=_percent, counted=_counted, distance=_distance, drawn=drawn)
    said = said | {"style": _inline("page.css"), "script": _inline("slider.js")}
    with replacing(path) as file:
        for text in pages.get_template("page.html").generate(said):
            file.write(text.encode(errors="replace"))


def gathered(analyst: Analyst, selection: Selection, options: Options) -> dict[str, Any]:
    store, frames = analyst.engine.store, Frames(analyst, selection)
    revision = revision_of(store)
    trim, walked, maps = walks.summed_up(frames, options.trim_m, options.coordinates)
    cameras = {station_key(each["name"]): each for each in stations(store)}
    carried, places = Tally(list(frames.classes.values())), Places(frames, trim)
    watches: dict[str, Watch] = {}
    showable = Sample()
    counts: Counter[str] = Counter()
    days: set[date] = set()
    for frame in frames:
        key = station_key(frame.shot["station"]) if "station" in frame.shot else ""
        time, is_clear = clock_time(frame, cameras.get(key)), not frame.flags
        if key not in cameras:
            carried.add(time, frame.shares, frame.flags)
        elif key in watches or len(watches) < MOST_STATIONS:
            watches[key] = watches.get(key) or Watch(frames, cameras[key])
            is_clear = watches[key].add(frame)
        else:
            counts["at_other_stations"] += 1
        places.add(frame)
        days.update([time.date()] if time else [])
        is_hidden = trim.hides(frame.shot) and not key
        counts.update(flagged=not is_clear, undated=not time, pruned=not frame.has_photo, trimmed=is_hidden)
        if is_clear and frame.has_photo and frame.shares is not None and not is_hidden:
            showable.add(frame.fact.key, Still(frame.shot["photo"], time))
    views, left_out = places.views()
    return {
        "options": options,
        "selection": selection,
        "only_place": selection.place and Register(store.facts, PLACE).name(selection.place),
        "frames": len(frames),
        "counts": counts,
        "days": sorted(days),
        "seasons": [watch.season() for watch in watches.values()],
        "most_events": MOST_EVENTS,
        "carried": carried,
        "carried_cover": carried.cover(Events()),
        "place_count": len(places.visited),
        "places": places.listed(options.coordinates),
        "views": views,
        "most_changed": most_changed(views),
        "places_left_out": left_out,
        "routes": walked,
        "listed_routes": walked[-walks.MOST_LISTED :],
        "maps": maps,
        "overlays": overlays(analyst, showable.kept),
        "lessons": store.facts.count(LESSON),
        "revision": revision,
        "engine": analyst.engine.name,
        "version": version("lookback"),
    }


def _inline(name: str) -> dict[str, str]:
    """One of our own files, and the hash by which the page's policy allows it."""
    text = (files(__package__) / "templates" / name).read_text("utf-8")
    return {"text": Markup(text), "hash": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}


def _day(time: date | datetime | None) -> str:
    return f"{time.day}\N{NO-BREAK SPACE}{time:%b}\N{NO-BREAK SPACE}{time.year}" if time else "no date"


def _percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _distance(metres: float | None) -> str:
    if metres is None:
        return "\N{EN DASH}"
    return f"{metres:.0f}\N{NO-BREAK SPACE}m" if metres < 1000 else f"{metres / 1000:.1f}\N{NO-BREAK SPACE}km"
