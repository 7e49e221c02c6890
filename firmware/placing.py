"""The atlas that a store's views make, kept up to date."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from firmware.bundles import cached
from firmware.engine import Engine
from firmware.results import PLACE
from firmware.shots import pose_of, poses_of_pair
from store.checksum import digest
from store.errors import DamageError
from store.fact import Fact
from store.formats.photo import decode
from store.records import VIEW, Shot
from vision import depth, places
from vision.arrays import Bundle
from vision.geometry import Pose
from vision.versions import VERSIONS

DEPTH_PIXELS = 640 * 480


@dataclass(frozen=True)
class Known:
    views: list[str]  # the fact id of each of the atlas's views
    atlas: places.Atlas
    whole: bool  # no view was unreadable


class Views:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store
        self._stamp = ""
        self._known: Known | None = None

    def known(self) -> Known | None:
        """The views that stand now; None if there are none."""
        while (stamp := self._engine.results.stamps()[PLACE]) != self._stamp:
            self._known, self._stamp = self._gather(), stamp
        return self._known

    def described(self, view: Fact) -> Bundle:
        def describe() -> Bundle:
            bundle, no_depth = self.describe(view.value["shots"])
            return places.keep(bundle) | {"no_depth": np.frombuffer(no_depth.encode(), np.uint8)}

        return cached(self._store.derived, self._key(view), self._view_stamp(view), describe)

    def no_depth(self, view: Fact) -> str:
        """Why a TBL pair gave no depth; empty if it did, or if the view is a single photo."""
        return self.described(view)["no_depth"].tobytes().decode()

    def describe(self, shots: Sequence[Shot]) -> tuple[Bundle, str]:
        store = self._store
        poses = poses_of_pair(store, *shots) if len(shots) == 2 else (pose_of(store, shots[0]),)
        return self.describe_photos([store.photos.get(shot["photo"]) for shot in shots], poses)

    def describe_photos(self, jpegs: Sequence[bytes], poses: Sequence[Pose]) -> tuple[Bundle, str]:
        """One photo or a TBL pair, and why a pair has no depth."""
        sight = self._engine.method.look(decode(jpegs[0], self._engine.method.pixels)[0], poses[0])
        if len(jpegs) == 1:
            return places.describe(sight), ""
        first, second = (decode(jpeg, DEPTH_PIXELS)[0] for jpeg in jpegs)
        measured = depth.measure(first, second, *poses)
        return places.describe(sight, measured), measured.reason

    def _gather(self) -> Known | None:
        index, feedback = self._store.facts.index, self._engine.feedback
        views, place_ids, gists = [], [], []
        for fact_id in feedback.progress(list(index.standing_ids(VIEW)), "Describing places"):
            with feedback.one_file():
                view = index.fact(fact_id)
                gists.append(self._gist(view))
                views.append(fact_id)
                place_ids.append(view.value["place"])
        if not views:
            if self._store.facts.count(VIEW):
                raise DamageError(f"{self._store.folder}: none of its views can be read")
            return None
        atlas = places.Atlas(np.stack(gists), place_ids, lambda i: self.described(index.fact(views[i])))
        return Known(views, atlas, whole=len(views) == self._store.facts.count(VIEW))

    def _gist(self, view: Fact) -> np.ndarray:
        """Kept apart from the rest of the view, so that start-up reads no more than this."""
        derived, key, stamp = self._store.derived, self._key(view), self._view_stamp(view)
        if (stored := derived.get(key, stamp)) is None:
            stored = safetensors.numpy.save({"gist": self.described(view)["gist"]})
            derived.put([(key, stamp, stored)])
        return safetensors.numpy.load(stored)["gist"]

    def _key(self, view: Fact) -> str:
        return f"{self._engine.name}/views/{view.key}"

    def _view_stamp(self, view: Fact) -> str:
        return digest(VERSIONS[self._engine.name].places, view.id)
