"""Naming the teaching that an export was made with, and going back to it."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from store.errors import LookbackError
from store.index import Index
from store.names import counted
from store.needs import kept_of
from store.past import NAME_DIGITS, Overlay, name_of, replayed, with_teaching
from store.records import FRAME, LESSON, PLACE, PRUNED, VIEW, VISIT, photos_in
from store.register import Roll
from store.store import Store

if TYPE_CHECKING:
    from firmware.analysis.analyst import Analyst


class Revision(NamedTuple):
    name: str
    lessons: int
    views: int
    visits: int
    change: str  # the kind of the last fact that led to it


def revision_of(store: Store) -> str:
    """The same for any two stores whose teaching is the same."""
    return name_of(store.facts.index)


def revisions(store: Store) -> Iterator[Revision]:
    """Oldest first, one for each act of teaching. A name comes again if its teaching does."""
    with _scratch() as (then, _):
        states = ((fact, name_of(then), then.summary().counts) for fact in replayed(store, then))
        before = name_of(then)
        for _action, acts in groupby(states, lambda state: state[0].action or state[0].id):
            *_, (fact, name, counts) = acts
            if name != before:
                lessons, views, visits = (counts.get(kind, 0) for kind in (LESSON, VIEW, VISIT))
                yield Revision(before := name, lessons, views, visits, fact.kind)


@contextmanager
def at_revision(analyst: "Analyst", revision: str) -> Iterator["Analyst"]:
    """An analyst of today's frames with that revision's teaching. What it derives is thrown away."""
    store, revision = analyst.engine.store, revision.strip().lower()
    with _scratch() as (then, folder):
        names = (name_of(then) for _ in replayed(store, then))
        if not re.fullmatch(f"[0-9a-f]{{{NAME_DIGITS}}}", revision) or (
            name_of(then) != revision and revision not in names
        ):
            raise LookbackError(
                f'{store.folder}: has had no revision "{revision}". `lookback revisions` lists them'
            )
        with closing(Overlay(folder / "derived", store.derived)) as derived:
            engine = copy(analyst.engine)
            engine.store = with_teaching(store, then, derived)
            engine.results = replace(engine.results, store=engine.store)
            _check_photos(engine.store, revision)
            kept = (kept_of(store.facts, frame) for frame in store.facts.all(FRAME))
            if store.facts.count(PRUNED) and any(each and each["revision"] != revision for each in kept):
                engine.feedback.warn(
                    "pruned frames keep the results of the revision that they were pruned at"
                )
            yield type(analyst)(engine)


@contextmanager
def _scratch() -> Iterator[tuple[Index, Path]]:
    with tempfile.TemporaryDirectory() as folder, closing(Index(Path(folder), durable=False)) as index:
        yield index, Path(folder)


def _check_photos(past: Store, revision: str) -> None:
    places = Roll(past.facts, PLACE)
    views = (view for view in past.facts.all(VIEW) if places.current(view.value["place"]))
    photos = photos_in(*past.facts.all(LESSON), *views)
    if gone := sum(not past.photos.path(photo).exists() for photo in photos):
        raise LookbackError(
            f"{past.folder}: revision {revision} cannot be made again, as it was taught with "
            f"{counted(gone, 'photo')} since purged or lost"
        )
