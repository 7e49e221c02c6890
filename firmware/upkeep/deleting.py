"""Deleting frames, which undo takes back, and purging their photos, which nothing does."""

from collections.abc import Sequence
from typing import NamedTuple

from firmware.analysis import results
from store.checksum import digest
from store.disk import sync_folder
from store.fact import UNDO, Draft, Fact
from store.facts import Action, Facts
from store.needs import deleted_photos, unneeded
from store.records import (
    DELETION,
    ERASURE,
    FRAME,
    LESSON,
    PLACE,
    REFUSAL,
    UNLEARNED,
    VIEW,
    VISIT,
    content_of,
    photos_in,
)
from store.register import Register
from store.store import Store

DERIVED_OF_A_FRAME = (
    results.LABELS,
    results.PLACE,
    results.FLAGS,
    "cells",
    "aligned",
    "view",
    "canopeo",
    "greenness",
    "phenocam",
)


class Purged(NamedTuple):
    photos: int
    freed_bytes: int
    kept: int  # photos of deleted frames that something still needs


def delete(store: Store, frame: Fact) -> None:
    """Its visit goes too, and a view learned from that. A lesson or a taught view stays."""
    delete_all(store, [frame])


def delete_all(store: Store, frames: Sequence[Fact], with_teaching: bool = False) -> None:
    """As one action."""
    facts, drafts = store.facts, []
    for frame in frames:
        drafts.append(Draft(DELETION, frame.key, frame.value["photo"]))
        if not _learned_from_another(facts, frame):
            drafts.append(Draft(UNLEARNED, content_of(frame.value), True))
        for taught in _taught_with(facts, frame) if with_teaching else ():
            drafts.append(Draft(taught.kind, taught.key, None))
            if taught.kind == LESSON:
                drafts.append(Draft(REFUSAL, digest(taught.key, taught.value["taught_as"]), True))
    if drafts:
        facts.commit(drafts, Action())


def consequences(store: Store, frame: Fact, with_teaching: bool = False) -> list[str]:
    """A short sentence for each thing that goes with a frame, or keeps its photo. Most frames have none."""
    facts, places, lines = store.facts, Register(store.facts, PLACE), []
    visit, view = facts.get(VISIT, frame.key), facts.get(VIEW, content_of(frame.value))
    if visit and (name := places.name(visit.value["place"] or "")):
        lines.append(f'Its visit to "{name}" goes too.')
    learned = view and view.value.get("from_visit") and not _learned_from_another(facts, frame)
    if view and learned and (name := places.name(view.value["place"])):
        lines.append(f'"{name}" forgets how it looked then.')
    for taught in _taught_with(facts, frame):
        what = "Its lesson"
        if taught.kind == VIEW:
            name = places.name(taught.value["place"])
            what = f'The view of "{name}"' if name else "The view of a removed place"
        lines.append(f"{what} {'goes too' if with_teaching else 'stays, and keeps the photo'}.")
    return lines


def _learned_from_another(facts: Facts, frame: Fact) -> bool:
    """Two frames can have one photo."""
    view = facts.get(VIEW, content_of(frame.value))
    return bool(
        view
        and view.value.get("from_visit")
        and view.value["shots"][0].get("moment") != frame.value.get("moment")
    )


def _taught_with(facts: Facts, frame: Fact) -> list[Fact]:
    naming = facts.index.naming(frame.value["photo"])
    views = (view for view in naming if view.kind == VIEW and not view.value.get("from_visit"))
    return [*filter(None, [facts.get(LESSON, content_of(frame.value))]), *views]


class _Plan(NamedTuple):
    photos: set[str]  # to erase
    frames: list[Fact]  # all that ever named them
    taught: list[Fact]
    kept: set[str]


def purge(store: Store) -> Purged:
    """Erase the photos of deleted frames. Facts come first and bytes last, so a second run ends a cut one."""
    facts = store.facts
    planned_at, plan = facts.index.summary().log_bytes, _plan(store)  # slow, so not under the lock
    with facts.locked():
        facts.catch_up()
        arrived = (line for line, _ in facts.log.read(planned_at) if isinstance(line, Fact))
        if any(fact.kind in (UNDO, LESSON, VIEW) or photos_in(fact) & plan.photos for fact in arrived):
            plan = _plan(store)
        if plan.photos:
            facts.commit(_last_words(facts, plan))
        store.derived.drop(f"{part}/{frame.id}" for frame in plan.frames for part in DERIVED_OF_A_FRAME)
        if watched := [frame for frame in plan.frames if "station" in frame.value]:
            from firmware.season.traces import keys_about  # which loads OpenCV

            store.derived.drop(keys_about(store, watched))
        if keys := {fact.key for fact in plan.taught}:  # its features, and each model that they went into
            store.derived.drop_large(
                lambda path: path.name in keys or path.parent.name not in ("lessons", "views")
            )
        paths = [path for path in map(store.photos.path, plan.photos) if path.exists()]
        freed_bytes = sum(path.stat().st_size for path in paths)
        for path in paths:
            path.unlink()
    for folder in {path.parent for path in paths}:
        sync_folder(folder)
    return Purged(len(paths), freed_bytes, len(plan.kept))


def _plan(store: Store) -> _Plan:
    facts = store.facts
    frames = [each for fact in facts.all(DELETION) for each in facts.index.history(FRAME, fact.key)]
    deleted = deleted_photos(facts, pruned_too=False) | photos_in(*frames)
    doomed = unneeded(facts, deleted)
    for kind in (LESSON, VIEW):  # a second opinion, as the index's keys have no checksums
        doomed.difference_update(*map(photos_in, facts.all(kind)))
    photos = {each for each in doomed if store.photos.path(each).exists() or not facts.get(ERASURE, each)}
    taught = [fact for kind in (LESSON, VIEW) for fact in facts.index.said(kind) if photos_in(fact) & photos]
    return _Plan(photos, [frame for frame in frames if photos_in(frame) & photos], taught, deleted - doomed)


def _last_words(facts: Facts, plan: _Plan) -> list[Draft]:
    """How things stand, said again outside any action, so that no undo or redo can call for these photos."""
    said: dict[tuple[str, str], object] = {}
    for frame in plan.frames:
        said[DELETION, frame.key] = frame.value["photo"]
        said[UNLEARNED, content_of(frame.value)] = True
    for fact in plan.taught:
        if not fact.value.get("from_visit"):
            standing = facts.get(fact.kind, fact.key)
            said[fact.kind, fact.key] = standing.value if standing else None
    said |= {(ERASURE, photo): True for photo in sorted(plan.photos)}
    return [Draft(kind, key, value) for (kind, key), value in said.items()]
