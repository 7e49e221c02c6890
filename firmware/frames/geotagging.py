"""Giving frames their positions from a track, and mending the clock that they were taken by."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from firmware.frames.north import way
from firmware.frames.selecting import when
from firmware.frames.timekeeping import GPX, SYSTEM, mended, utc_s_by
from store.errors import LookbackError
from store.fact import Draft, Fact
from store.facts import Action
from store.formats.gpx import Track
from store.names import counted
from store.records import CLOCK, FRAME, TRACKED, Anchor, Tracked
from store.store import Store

IMPORTED = "imported"  # stands for the clock of all photos that were not taken by a device
DISAGREE_M = 100.0
NAME_LENGTH = 8

HAS_FIX = "with a position of their own"
DOUBTFUL = "taken while the clock was doubtful. Give --offset, which is 0 if it was right"
NO_ZONE = "whose photos name no time zone. Give --time-zone"
TWO_TIMES = "taken in an hour that a change of the clocks repeats or skips. Give the zone as +HH:MM"
NO_TIME = "with no time"
OFF_TRACK = "taken outside the track's times, or in a gap"
TWO_TRACKS = "taken while the tracks were in different places"


@dataclass
class Outcome:
    placed: int = 0
    cleared: int = 0  # placed before, by a time that has now been corrected
    mended: int = 0  # frames whose boot got the right time
    passed: Counter[str] = field(default_factory=Counter)  # by reason


def geotag(
    store: Store, track: Track, offset_s: float | None, zone: tzinfo | None, clock: str | None = None
) -> Outcome:
    """One action. `offset_s` is added to one clock: that named, or the only one that it brings on track."""
    facts, outcome, drafts = store.facts, Outcome(), []
    clocks: dict[str, list[Fact]] = defaultdict(list)
    for frame in facts.all(FRAME):
        if "station" not in frame.value:
            clocks[frame.value["moment"]["boot"] if "moment" in frame.value else IMPORTED].append(frame)
    wrong = None if offset_s is None else _wrong_clock(store, track, clocks, offset_s, zone, clock)
    for name, frames in clocks.items():
        shift_s, is_mended = offset_s if name == wrong else None, False
        if shift_s is not None and name != IMPORTED:
            anchor, known = _anchor(frames, shift_s), facts.get(CLOCK, name)
            if is_mended := not known or known.value != anchor:
                drafts.append(Draft(CLOCK, name, anchor))
                outcome.mended = len(frames)
        for frame, time in zip(frames, _times(store, frames, shift_s, zone), strict=True):
            found, before = _tracked(track, frame, time), facts.get(TRACKED, frame.key)
            if not isinstance(found, str):
                outcome.placed += 1
                if not before or before.value != found:
                    drafts.append(Draft(TRACKED, frame.key, found))
                continue
            outcome.passed[found] += 1
            if before and (is_mended or _was_misplaced(track, before.value, time)):
                outcome.cleared += 1
                drafts.append(Draft(TRACKED, frame.key, None))
    if drafts:
        facts.commit(drafts, Action())
    return outcome


def _wrong_clock(
    store: Store,
    track: Track,
    clocks: dict[str, list[Fact]],
    offset_s: float,
    zone: tzinfo | None,
    named: str | None,
) -> str:
    """A Pi wakes at the time of its last shutdown, so another boot's times may well fit the track too."""
    fitting = {}
    for name, frames in clocks.items():
        known = store.facts.get(CLOCK, name)
        if name.startswith((named or "").lower()) and (not known or known.value["source"] in (SYSTEM, GPX)):
            pairs = zip(frames, _times(store, frames, offset_s, zone), strict=True)
            if fits := sum(not isinstance(_tracked(track, *pair), str) for pair in pairs):
                fitting[name] = fits
    if len(fitting) > 1:
        short = len({name[:NAME_LENGTH] for name in fitting}) == len(fitting)
        choices = (
            f"\n  --clock {name[:NAME_LENGTH] if short else name}: {fits} of "
            f"{counted(len(clocks[name]), 'frame')} fit, such as {clocks[name][0].key[:12]}"
            for name, fits in fitting.items()
        )
        raise LookbackError("the offset fits more than one clock. Say which was wrong:" + "".join(choices))
    if not fitting:
        taken = (each.value["taken"] for each in clocks.get(IMPORTED, ()) if "taken" in each.value)
        lacks_zone = not zone and any(not datetime.fromisoformat(each).tzinfo for each in taken)
        raise LookbackError(
            f"that offset puts no frame on the track, which runs {span(track)}. It is added to the camera's "
            "time, and never to one that a GPS, the network or a person gave"
            + (
                ". Photos that name no time zone count as UTC, unless you give --time-zone too"
                if lacks_zone
                else ""
            )
        )
    return next(iter(fitting))


def span(track: Track) -> str:
    start, end = (datetime.fromtimestamp(each, UTC) for each in (track.start_s, track.end_s))
    return f"from {start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S} UTC"


def _anchor(frames: list[Fact], offset_s: float) -> Anchor:
    """From the clock as it stood, so that a second offset replaces the first."""
    first = min((frame.value["moment"] for frame in frames), key=lambda moment: moment["monotonic_s"])
    return Anchor(monotonic_s=first["monotonic_s"], utc_s=first["utc_s"] + offset_s, source=GPX)


def _times(
    store: Store, frames: list[Fact], offset_s: float | None, zone: tzinfo | None
) -> list[datetime | str]:
    """For the frames of one clock: when each was taken, or why that is not known."""
    if "moment" not in frames[0].value:
        return [_imported_time(store, frame, offset_s, zone) for frame in frames]
    moments = [mended(store.facts, frame.value["moment"]) for frame in frames]
    if offset_s is None:
        return [datetime.fromtimestamp(it["utc_s"], UTC) if it["trusted"] else DOUBTFUL for it in moments]
    anchor = _anchor(frames, offset_s)
    return [datetime.fromtimestamp(utc_s_by(anchor, it["monotonic_s"]), UTC) for it in moments]


def _imported_time(store: Store, frame: Fact, offset_s: float | None, zone: tzinfo | None) -> datetime | str:
    if "taken" not in frame.value:
        return NO_TIME
    time = datetime.fromisoformat(frame.value["taken"])
    if offset_s is None and (time.tzinfo or not zone):
        known = when(store, frame)  # an earlier track may have mended it
        return known if known and known.tzinfo else NO_ZONE
    try:
        time += timedelta(seconds=offset_s or 0)
    except OverflowError:
        return OFF_TRACK
    time = time.replace(tzinfo=time.tzinfo or zone or UTC)
    return time if time.utcoffset() == time.replace(fold=1).utcoffset() else TWO_TIMES


def _tracked(track: Track, frame: Fact, time: datetime | str) -> Tracked | str:
    if "position" in frame.value:
        return HAS_FIX
    if isinstance(time, str):
        return time
    if not (positions := track.at(time.timestamp())):
        return OFF_TRACK
    if any(way(positions[0], other)[0] > DISAGREE_M for other in positions[1:]):
        return TWO_TRACKS
    found = Tracked(position=[round(each, 7) for each in positions[0]])
    if "moment" not in frame.value:  # a device's frames get theirs from their boot's anchor
        found["time"] = time.isoformat()
    return found


def _was_misplaced(track: Track, before: Tracked, time: datetime | str) -> bool:
    """Whether this track placed it by a time that no longer stands."""
    if "time" not in before or isinstance(time, str):
        return False
    then_s = datetime.fromisoformat(before["time"]).timestamp()
    return then_s != time.timestamp() and bool(track.at(then_s))
