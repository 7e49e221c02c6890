"""The colour of each region in each frame of a fixed camera."""

import json
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import cv2
import numpy as np

from firmware.analysis.analyst import Analyst
from firmware.frames.shots import image_of
from firmware.frames.sun import sun_elevation_deg
from firmware.frames.timekeeping import mended
from firmware.season import left_out, shifts
from firmware.season.kept_means import KeptMeans, to_keep
from firmware.season.layers import Region, SeriesKey
from firmware.season.left_out import LeftOut
from firmware.season.regions import regions_on
from firmware.season.stations import frames_of
from firmware.season.timeline import Entry, Timeline
from store.checksum import to_json
from store.fact import Fact
from store.formats.phenocam.series import MIN_SUN_DEG, is_well_exposed
from store.needs import is_pruned
from store.records import PRUNED, TRACKED
from vision.arrays import Array, Image

GREENNESS = "greenness"
VERSION = "1"
PIXELS = 640 * 480
FRAMES_PER_WRITE = 200
MIN_COLOUR = 0.25  # in levels, between the means. An infrared night photo is grey

Means = dict[Region, list[float]]  # R, G and B


@dataclass(frozen=True)
class Green:
    frame: Fact
    time: datetime  # the station's standard time
    region: str  # its name
    rgb: tuple[float, float, float]
    scene: int | None  # these two count from 1, in order of time
    series: int  # of this region. Values of two series do not compare
    flags: list[str]  # with any, it stays out of summaries

    @property
    def gcc(self) -> float:
        return self.rgb[1] / sum(self.rgb)

    @property
    def rcc(self) -> float:
        return self.rgb[0] / sum(self.rgb)


def greenness(
    analyst: Analyst,
    station_name: str,
    track: shifts.Track | None = None,
    among: Container[str] | None = None,
    counts: LeftOut | None = None,
) -> Iterator[Green]:
    """In time order, for the frames `among` these fact ids. `counts` takes those that no summary may use.

    A frame gives nothing for a region that cannot be found in it, or is wholly black.
    """
    timeline = Timeline(analyst.engine.store, station_name, track or shifts.track(analyst, station_name))
    regions, counts = regions_on(analyst, timeline), counts or LeftOut()
    kept = KeptMeans(timeline, analyst.engine.feedback)
    scenes = {key: n for n, key in enumerate(dict.fromkeys(it.scene for it in timeline.track.views), 1)}
    numbers: dict[Region, dict[SeriesKey, int]] = {region: {} for region in regions}
    for entry, frame, pruned, means in _measured(analyst, timeline, regions):
        flags = _flags(timeline, entry, frame) + ([left_out.UNREADABLE] if means is None else [])
        scene, greens, unused = scenes.get(timeline.scene_of(entry) or ""), [], {}
        for region in regions:
            placed, rgb = region.placed(entry.id), (means or {}).get(region)
            series = kept.series_of(entry, pruned, region) if pruned and rgb else placed and placed.series
            if not rgb or not series:
                unused[region.name] = (
                    left_out.PRUNED_UNMEASURED if pruned and placed else region.why_no_mask(entry.id)
                )
                continue
            if faults := _faults(rgb):
                unused[region.name] = faults[0]
            if any(rgb):
                number = numbers[region].setdefault(series, len(numbers[region]) + 1)
                colour = rgb[0], rgb[1], rgb[2]
                greens.append(Green(frame, entry.time, region.name, colour, scene, number, flags + faults))
        if among is None or entry.id in among:
            counts.add(flags, unused)
            yield from greens
    for each in frames_of(timeline.store, station_name) if regions else ():
        if each not in timeline.by_id and (among is None or each in among):
            counts.add([left_out.NO_TIME])


def kept_for(analyst: Analyst, station_name: str, track: shifts.Track | None = None) -> dict[str, Any]:
    """By each frame's fact id, what to keep if its photo goes."""
    timeline = Timeline(analyst.engine.store, station_name, track or shifts.track(analyst, station_name))
    measured = _measured(analyst, timeline, regions_on(analyst, timeline))
    return {
        entry.id: to_keep(entry.id, means) for entry, _, pruned, means in measured if means and not pruned
    }


def _flags(timeline: Timeline, entry: Entry, frame: Fact) -> list[str]:
    facts, shot, flags = timeline.store.facts, frame.value, list(timeline.track.flags_of(entry.id))
    position = timeline.station.get("position")
    if shot.get("auto_balance"):
        flags.append(left_out.AUTO_BALANCE)
    if (
        "moment" in shot
        and not mended(facts, shot["moment"])["trusted"]
        and not facts.get(TRACKED, frame.key)
    ):
        flags.append(left_out.DOUBTFUL_TIME)
    elif position and entry.time.tzinfo and sun_elevation_deg(position, entry.time) < MIN_SUN_DEG:
        flags.append(left_out.LOW_SUN)
    return flags


def _faults(rgb: list[float]) -> list[str]:
    if not is_well_exposed(rgb):
        return [left_out.BAD_EXPOSURE]
    return [left_out.NO_COLOUR] if max(rgb) - min(rgb) < MIN_COLOUR else []


def _means(image: Image, mask: Array) -> list[float]:
    left, top, width, height = cv2.boundingRect(inside := mask.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    return [round(each, 4) for each in tuple(cv2.mean(image[box], inside[box]))[:3]]


def _measured(
    analyst: Analyst, timeline: Timeline, regions: Sequence[Region]
) -> Iterator[tuple[Entry, Fact, Fact | None, Means | None]]:
    """Each frame, its `pruned` fact if its photo is gone, and its means unless the photo cannot be read."""
    store, feedback = timeline.store, analyst.engine.feedback
    unsaved: list[tuple[str, str, bytes]] = []
    for entry in feedback.progress(timeline.by_id.values() if regions else [], "Measuring greenness"):
        frame = store.facts.index.fact(entry.id)
        if is_pruned(store.facts, frame) and (pruned := store.facts.get(PRUNED, frame.key)):
            kept = pruned.value.get(GREENNESS) or {}
            yield entry, frame, pruned, {each: kept[each.key] for each in regions if each.key in kept}
            continue
        if shifts.STRAY in timeline.track.flags_of(entry.id):  # its regions may lie on anything
            yield entry, frame, None, {}
            continue
        stamps = {each: placed.stencil.stamp for each in regions if (placed := each.placed(entry.id))}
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
        means = {each: known[stamp] for each, stamp in stamps.items() if known.get(stamp)}
        yield entry, frame, None, means if all(stamp in known for stamp in stamps.values()) else None
    if unsaved:
        store.derived.put(unsaved)
