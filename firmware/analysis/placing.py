"""The atlas that a store's views make, kept up to date."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np

from firmware.analysis import bundles, results
from firmware.analysis.engine import Engine
from firmware.frames.shots import pose_of, poses_of, site_of
from store.checksum import digest
from store.errors import DamageError
from store.fact import Fact
from store.formats.photo import decode
from store.records import MEND, PLACE, SITE, VIEW, fate_of
from store.register import Roll
from vision import depth
from vision.arrays import Array, Bundle
from vision.engines import Atlas
from vision.geometry import Pose

DEPTH_PIXELS = 640 * 480


@dataclass(frozen=True)
class Known:
    views: list[str]  # the fact id of each of the atlas's views
    atlas: Atlas  # its places are ids, after any merges
    whole: bool  # no view was unreadable


def measure_depth(jpegs: Sequence[bytes], poses: Sequence[Pose]) -> depth.Depth | None:
    """Of a TBL pair; None for a single photo."""
    if len(jpegs) == 1:
        return None
    first, second = (decode(jpeg, DEPTH_PIXELS)[0] for jpeg in jpegs)
    return depth.measure(first, second, *poses)


class Views:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        self._lock = Lock()  # the daemon's workers share one
        self._state: tuple[int, ...] | None = None
        self._known: Known | None = None

    def known(self) -> Known | None:
        """The views that stand now; None if there are none."""
        with self._lock:
            while (state := self._state_now()) != self._state:
                self._known, self._state = None, None  # let go of the old atlas before making the new
                self._known, self._state = self._gather(state[0]), state
            return self._known

    def described(self, view: Fact) -> Bundle:
        method, store = self._engine.method, self._store

        def describe() -> Bundle:
            jpegs = [store.photos.get(shot["photo"]) for shot in view.value["shots"]]
            poses = poses_of(store, view.value["shots"])
            measured = measure_depth(jpegs, poses)
            bundle = method.describe(method.look(decode(jpegs[0], method.pixels)[0], poses[0]), measured)
            reason = measured.reason if measured else ""
            return method.keep(bundle) | {"no_depth": np.frombuffer(reason.encode(), np.uint8)}

        key = f"{self._engine.name}/views/{view.key}"
        return bundles.cached(
            store.derived, key, digest(self._engine.results.basis(results.PLACE), view.id), describe
        )

    def no_depth(self, view: Fact) -> str:
        """Why a TBL pair gave no depth; empty if it did, or if the view is a single photo."""
        return self.described(view)["no_depth"].tobytes().decode()

    def look_alike(self, view: Fact) -> str | None:
        """The id of another place that this view could be taken for."""
        place, known = Roll(self._store.facts, PLACE).current(view.value["place"]), self.known()
        return known.atlas.look_alike(self.described(view), place) if known and place else None

    def closest(self, query: Bundle, views: Sequence[Fact]) -> Fact:
        """Which of a few views is most like a query."""
        described = [self.described(view) for view in views]
        gists, sites = np.stack([each["gist"] for each in described]), np.full((len(views), 3), np.nan)
        atlas = self._engine.method.atlas(gists, [view.id for view in views], described.__getitem__, sites)
        candidates = atlas.recognize(query).candidates
        return views[candidates[0].view if candidates else 0]

    def _state_now(self) -> tuple[int, ...]:
        digests = self._store.facts.index.summary().digests
        return (
            digests.get(VIEW, 0),
            digests.get(fate_of(PLACE), 0),
            digests.get(MEND, 0),
            digests.get(SITE, 0),
        )

    def _gather(self, views_digest: int) -> Known | None:
        facts = self._store.facts
        if not facts.count(VIEW):
            return None
        table = self._table(digest(views_digest))
        views, taught_as = _texts(table["ids"]), _texts(table["places"])
        whole = len(views) == facts.count(VIEW)
        places = list(map((roll := Roll(facts, PLACE)).current, taught_as))
        listed = {roll.current(each.key): each.value.get("position") for each in facts.all(SITE)}
        table["sites"] = sites = table["sites"].copy()
        for row, place in enumerate(places) if listed else ():
            sites[row, :2] = listed.get(place) or sites[row, :2]  # a table of places overrules the photos
        if None in places:
            rows = np.flatnonzero([each is not None for each in places])
            table, views = {part: table[part][rows] for part in ("gists", "sites")}, [views[i] for i in rows]
        if not views:
            return None
        atlas = self._engine.method.atlas(
            table["gists"],
            list(filter(None, places)),
            lambda row: self.described(facts.index.fact(views[row])),
            table["sites"],
        )
        return Known(views, atlas, whole)

    def _table(self, state: str) -> Bundle:
        """A row for each view, in one file, so that start-up reads no more than this."""
        store, kept_as = (
            self._store,
            (f"{self._engine.name}/atlas", self._engine.results.basis(results.PLACE)),
        )
        old = bundles.load(store.derived, *kept_as)
        if old and old.pop("state").tobytes().decode() == state:
            return old
        standing = list(store.facts.index.standing_ids(VIEW))
        rows = {each: row for row, each in enumerate(_texts(old["ids"]))} if old else {}
        parts, feedback = [old] if old else [], self._engine.feedback
        for fact_id, row in feedback.each(
            self._row, [each for each in standing if each not in rows], "Describing places"
        ):
            parts.append(row)
            rows[fact_id] = len(rows)
        order = [rows[each] for each in standing if each in rows]
        if not order:
            raise DamageError(f"{store.folder}: none of its views can be read")
        table = {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
        is_current = len(order) == len(standing) and state == digest(self._state_now()[0])
        bundles.save(store.derived, *kept_as, table | {"state": _bytes(state if is_current else "")})
        return table

    def _row(self, fact_id: str) -> Bundle:
        view = self._store.facts.index.fact(fact_id)
        shot = view.value["shots"][0]
        row = {
            "ids": _bytes(view.id),
            "places": _bytes(view.value["place"]),
            "gists": self.described(view)["gist"],
            "sites": site_of(shot.get("position"), pose_of(self._store, shot)),
        }
        return {name: column[None] for name, column in row.items()}


def _bytes(text: str) -> Array:
    return np.frombuffer(text.encode(), np.uint8)


def _texts(rows: Array) -> list[str]:
    texts: list[str] = rows.view(f"S{rows.shape[1]}").ravel().astype(str).tolist()
    return texts
