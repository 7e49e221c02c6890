"""The colour of each region in each frame of a fixed camera, and of each day."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import cv2
import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.frames.shots import image_of
from firmware.frames.sun import sun_elevation_deg
from firmware.frames.timekeeping import mended
from firmware.season import shifts
from firmware.season.layers import Region
from firmware.season.regions import regions_on
from firmware.season.timeline import Entry, Timeline
from firmware.season.transitions import transition
from store.checksum import to_json
from store.fact import Fact
from store.needs import kept_of
from store.records import TRACKED
from vision.arrays import Array, Image

__all__ = ["GREENNESS", "Green", "daily", "greenness", "kept_for", "transition"]

GREENNESS = "greenness"
VERSION = "1"
PIXELS = 640 * 480
FRAMES_PER_WRITE = 200
# PhenoCam's limits for its summaries
LOWEST_SUN_DEG = 10
DIMMEST, BRIGHTEST = 100, 665  # a region's R + G + B

Colours = dict[str, list[float]]  # mean R, G and B, by a region's key


@dataclass(frozen=True)
class Green:
    frame: Fact
    time: datetime  # the station's standard time
    region: str  # its name
    rgb: tuple[float, float, float]
    scene: str | None  # values of two scenes do not compare
    flags: list[str]  # with any, it stays out of summaries

    @property
    def gcc(self) -> float:
        return self.rgb[1] / sum(self.rgb)

    @property
    def rcc(self) -> float:
        return self.rgb[0] / sum(self.rgb)


def greenness(analyst: Analyst, station_name: str, track: shifts.Track | None = None) -> Iterator[Green]:
    """In time order. A frame gives nothing for a region that cannot be found in it, or is wholly black."""
    timeline = Timeline(analyst.engine.store, station_name, track or shifts.track(analyst, station_name))
    regions = regions_on(analyst, timeline)
    for entry, frame, colours in _measured(analyst, timeline, regions):
        flags = _flags(timeline, entry, frame) if colours else []
        for region in regions:
            if (rgb := colours.get(region.key)) and any(rgb):
                exposure = [] if DIMMEST <= sum(rgb) <= BRIGHTEST else ["region too dark or bright"]
                colour, scene = (rgb[0], rgb[1], rgb[2]), timeline.scene_of(entry)
                yield Green(frame, entry.time, region.name, colour, scene, flags + exposure)


def kept_for(analyst: Analyst, station_name: str, track: shifts.Track | None = None) -> dict[str, Any]:
    """By each frame's fact id, what to keep if its photo goes."""
    timeline = Timeline(analyst.engine.store, station_name, track or shifts.track(analyst, station_name))
    regions = regions_on(analyst, timeline)
    return {entry.id: colours for entry, _, colours in _measured(analyst, timeline, regions)}


def daily(greens: Iterable[Green]) -> dict[str, dict[date, float]]:
    """For each region's name, the 90th percentile of each day's GCC, oldest first.

    Only in the scene where it has the most days: a step from one scene to another would pass for an autumn.
    """
    values: dict[tuple[str, str | None], dict[date, list[float]]] = defaultdict(lambda: defaultdict(list))
    for green in greens:
        if not green.flags:
            values[green.region, green.scene][green.time.date()].append(green.gcc)
    return {
        name: {day: float(np.percentile(days[day], 90)) for day in sorted(days)}
        for (name, _), days in sorted(values.items(), key=lambda item: len(item[1]))
    }


def _flags(timeline: Timeline, entry: Entry, frame: Fact) -> list[str]:
    facts, shot, flags = timeline.store.facts, frame.value, list(timeline.track.flags_of(entry.id))
    position = timeline.station.get("position")
    if shot.get("auto_balance"):
        flags.append("automatic white balance")
    if (
        "moment" in shot
        and not mended(facts, shot["moment"])["trusted"]
        and not facts.get(TRACKED, frame.key)
    ):
        flags.append("doubtful time")
    elif position and entry.time.tzinfo and sun_elevation_deg(position, entry.time) < LOWEST_SUN_DEG:
        flags.append("low sun")
    return flags


def _means(image: Image, mask: Array) -> list[float]:
    left, top, width, height = cv2.boundingRect(inside := mask.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    return [round(each, 4) for each in tuple(cv2.mean(image[box], inside[box]))[:3]]


def _measured(
    analyst: Analyst, timeline: Timeline, regions: Sequence[Region]
) -> Iterator[tuple[Entry, Fact, Colours]]:
    store, feedback = timeline.store, analyst.engine.feedback
    unsaved: list[tuple[str, str, bytes]] = []
    for entry in feedback.progress(timeline.by_id.values() if regions else [], "Measuring greenness"):
        frame = store.facts.index.fact(entry.id)
        if pruned := kept_of(store.facts, frame):
            yield entry, frame, pruned.get("greenness") or {}
            continue
        if shifts.STRAY in timeline.track.flags_of(entry.id):  # its regions may lie on anything
            yield entry, frame, {}
            continue
        stamps = {each: stencil.stamp for each in regions if (stencil := each.stencil_for(entry.id))}
        key = f"{GREENNESS}/{entry.id}"
        known = json.loads(store.derived.get(key, VERSION) or "{}")
        if missing := [each for each, stamp in stamps.items() if stamp not in known]:
            with feedback.one_file():
                image = image_of(store, frame.value, PIXELS)
                for region in missing:
                    mask = region.mask_for(entry.id, (image.shape[1], image.shape[0]))
                    known[stamps[region]] = [] if mask is None else _means(image, mask)
                unsaved.append((key, VERSION, to_json({stamp: known[stamp] for stamp in stamps.values()})))
        if len(unsaved) >= FRAMES_PER_WRITE:
            store.derived.put(unsaved)
            unsaved = []
        yield entry, frame, {each.key: known[stamp] for each, stamp in stamps.items() if known.get(stamp)}
    if unsaved:
        store.derived.put(unsaved)
