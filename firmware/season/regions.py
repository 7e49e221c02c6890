"""The parts of a fixed camera's picture whose greenness is followed: by class, or drawn."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from firmware.analysis.analyst import Analyst
from firmware.analysis.labelling import class_names
from firmware.feedback import Feedback
from firmware.season.freezing import Freezer, references
from firmware.season.layers import Layer, Region
from firmware.season.shifts import Track
from firmware.season.stencils import mask_id, to_png
from firmware.season.timeline import Timeline
from firmware.teaching.naming import checked
from store.checksum import digest
from store.errors import LookbackError
from store.fact import Draft, Fact
from store.facts import Action
from store.formats.files import blaming
from store.formats.pixels import DAMAGED
from store.formats.png import open_png
from store.names import fold
from store.records import FREEZE, REGION, Drawn, station_key
from store.store import Store
from vision.arrays import Array

MAX_PNG_BYTES = 4_000_000  # in base64 it must fit a line of the log


def regions(analyst: Analyst, station_name: str, track: Track) -> list[Region]:
    """Those by class, then the drawn ones. No two have one name."""
    return regions_on(analyst, Timeline(analyst.engine.store, station_name, track))


def regions_on(analyst: Analyst, timeline: Timeline) -> list[Region]:
    drawn = drawn_regions(timeline, timeline.store.facts.all(REGION), analyst.engine.feedback)
    by_class, freezer, names = [], Freezer(analyst, timeline), class_names(timeline.store)
    taken = {fold(region.name) for region in drawn}
    for key, entries in references(timeline).items():
        if layers := list(freezer.layers(key, entries)):
            name = names[key]
            while fold(name) in taken:
                name += " (class)"
            taken.add(fold(name))
            by_class.append(Region(f"class/{key}", name, "class", layers, timeline))
    return by_class + drawn


def drawn_regions(timeline: Timeline, standing: Iterable[Fact], feedback: Feedback) -> list[Region]:
    drawn = []
    for key, facts in sorted(_by_name(standing, timeline.station["name"]).items()):
        # The mask that starts last comes first, and of those for all time, the newest.
        layers: list[Layer] = []
        for fact in facts:
            with feedback.one_file():
                layers += filter(None, [_layer(timeline, fact.value)])
        layers.sort(key=lambda layer: layer.since or datetime.min, reverse=True)
        drawn.append(Region(f"drawn/{key}", facts[0].value["name"], "drawn", layers, timeline))
    return drawn


def _layer(timeline: Timeline, drawn: Drawn) -> Layer | None:
    since, until = (
        timeline.clock(datetime.fromisoformat(text)) if text else None
        for text in (drawn.get("since"), drawn.get("until"))
    )
    view = timeline.view_drawn_on(drawn["frame"]) if "frame" in drawn else None
    if since:
        view = max(view or 0, timeline.view_from(since))
    elif view is None and "frame" in drawn:
        return None
    with blaming(where := f'the region "{drawn["name"]}"', f"its mask {DAMAGED}"):  # it may be a merged one
        open_png(png := base64.b64decode(drawn["mask"]), where)
    is_roi_row = since is not None and "frame" not in drawn
    return Layer(png, view or 0, (mask_id(png, drawn.get("frame")),), since, until, is_roi_row)


def drawings(store: Store, station_name: str) -> dict[str, list[Fact]]:
    """The facts of each drawn region, newest first, by its folded name."""
    return _by_name(store.facts.all(REGION), station_name)


def _by_name(facts: Iterable[Fact], station_name: str) -> dict[str, list[Fact]]:
    found = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: fact.id, reverse=True):
        if fold(fact.value["station"]) == fold(station_name):
            found[fold(fact.value["name"])].append(fact)
    return dict(found)


def draw_region(
    store: Store,
    station_name: str,
    name: str,
    mask: Array,
    drawn_on: Fact | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    action: Action | None = None,
    again: bool = False,
) -> bool:
    """Keep a mask, true inside, and say whether it is new. With no frame and no time, it fits the first view.

    What was undone, removed or replaced comes back only with `again`, so that an import can be repeated.
    """
    name, png = checked(name, REGION), to_png(mask)
    if not mask.any():
        raise LookbackError(f'the region "{name}" has no pixel inside it')
    if len(png) > MAX_PNG_BYTES:
        raise LookbackError(f'the mask of "{name}" is over the limit of {MAX_PNG_BYTES // 10**6} MB as a PNG')
    drawn = Drawn(station=station_name, name=name, mask=base64.b64encode(png).decode())
    if drawn_on:
        drawn["frame"] = drawn_on.key
    if since:
        drawn["since"] = since.isoformat()
    if until and until.year < datetime.max.year:  # PhenoCam's open end
        drawn["until"] = until.isoformat()
    key = digest(station_key(station_name), fold(name), drawn.get("since", drawn.get("frame")))
    known = (
        drawings(store, station_name).get(fold(name), [])[:1]
        if again
        else store.facts.index.history(REGION, key)
    )
    if any(fact.value == drawn for fact in known):
        return False
    store.facts.commit([Draft(REGION, key, drawn)], action or Action())
    return True


def remove_region(store: Store, station_name: str, name: str) -> None:
    every = drawings(store, station_name)
    if fold(name) not in every:
        names = ", ".join(facts[0].value["name"] for facts in every.values()) or "none"
        raise LookbackError(f'no drawn region is called "{name}". Drawn regions: {names}')
    store.facts.commit([Draft(REGION, fact.key, None) for fact in every[fold(name)]], Action())


def freeze(store: Store, station_name: str, frames: Sequence[Fact]) -> None:
    """Make the regions by class from these frames; with none, from those that Lookback chooses."""
    key, value = station_key(station_name), sorted({frame.key for frame in frames}) or None
    if value != (fact.value if (fact := store.facts.get(FREEZE, key)) else None):
        store.facts.commit([Draft(FREEZE, key, value)], Action())


def needed_photos(analyst: Analyst, station_name: str, track: Track) -> set[str]:
    """The digests of the photos that regions by class are made from, which must stay."""
    store = analyst.engine.store
    chosen = references(Timeline(store, station_name, track)).values()
    return {store.facts.index.fact(each.id).value["photo"] for entries in chosen for each in entries}
