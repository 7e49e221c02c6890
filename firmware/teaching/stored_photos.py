"""Finds the stored photo that an annotation is for, when the user's own file does not come with it."""

from functools import cached_property
from pathlib import PurePath

from firmware.frames.finding import frames_naming
from store.errors import BadFileError
from store.formats.files import name_key
from store.formats.voc import PHOTOS, FoundVoc
from store.records import FRAME, LESSON, PRUNED, Shot, shots_in
from store.store import Store

MOST_SEARCHES = 20  # for more photos it is quicker to list every frame once


class StoredPhotos:
    def __init__(self, store: Store) -> None:
        self._facts, self._photos = store.facts, store.photos
        self._searches = 0

    def named(self, found: FoundVoc) -> Shot:
        shots = list(self._by_name.get(name_key(found.mask.stem), {}).values())
        if len(shots) != 1:
            cause = (
                f"could belong to {len(shots)} stored photos"
                if shots
                else "has no photo beside it or in the store"
            )
            raise BadFileError(found.mask, f"{cause}; put its photo in {PHOTOS}")
        return shots[0]

    def exported_as(self, jpeg_digest: str) -> Shot | None:
        """A lesson's shot that its export cannot restate: a PNG's identity, or what a device measured."""
        return self._exported.get(jpeg_digest) if self._photos.path(jpeg_digest).exists() else None

    def taken(self, jpeg_digest: str) -> Shot | None:
        """What a device measured, if it took this photo."""
        if not (self._photos.path(jpeg_digest).exists() or self._facts.count(PRUNED)):
            return None
        self._searches += 1
        if self._searches <= MOST_SEARCHES:
            shots = (fact.value for fact in frames_naming(self._facts, jpeg_digest))
            return next((shot for shot in shots if "moment" in shot and shot["photo"] == jpeg_digest), None)
        fact_id = self._taken.get(jpeg_digest[:16])
        return self._facts.index.fact(fact_id).value if fact_id else None

    @cached_property
    def _taken(self) -> dict[str, str]:
        return {
            fact.value["photo"][:16]: fact.id for fact in self._facts.all(FRAME) if "moment" in fact.value
        }

    @cached_property
    def _exported(self) -> dict[str, Shot]:
        shots = (fact.value["shot"] for fact in self._facts.all(LESSON))
        return {shot["photo"]: shot for shot in shots if "original" in shot or "calibration" in shot}

    @cached_property
    def _by_name(self) -> dict[str, dict[str, Shot]]:
        named: dict[str, dict[str, Shot]] = {}
        for kind in (FRAME, LESSON):
            for fact in self._facts.all(kind):
                for shot in shots_in(fact):
                    named.setdefault(name_key(PurePath(shot["source"]).stem), {})[shot["photo"]] = shot
        return named
