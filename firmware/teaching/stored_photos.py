"""Finds the stored photo that an annotation is for, when the user's own file does not come with it."""

from functools import cached_property
from pathlib import PurePath

from store.errors import BadFileError
from store.formats.files import name_key
from store.formats.voc import PHOTOS, FoundVoc
from store.records import FRAME, LESSON, Shot, shots_in
from store.store import Store


class StoredPhotos:
    def __init__(self, store: Store) -> None:
        self._facts, self._photos = store.facts, store.photos

    def named(self, found: FoundVoc) -> Shot:
        facts = map(self._facts.index.fact, self._by_name.get(name_key(found.mask.stem), ()))
        shots = list({shot["photo"]: shot for fact in facts for shot in shots_in(fact)}.values())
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
        naming = self._facts.index.naming(jpeg_digest) if self._photos.path(jpeg_digest).exists() else ()
        shots = (fact.value["shot"] for fact in naming if fact.kind == LESSON)
        return next((shot for shot in shots if "original" in shot or "calibration" in shot), None)

    def taken(self, jpeg_digest: str) -> Shot | None:
        """What a device measured, if it took this photo."""
        shots = (fact.value for fact in self._facts.index.naming(jpeg_digest) if fact.kind == FRAME)
        return next((shot for shot in shots if "moment" in shot), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Fact ids alone, as every frame is in it."""
        named: dict[str, list[str]] = {}
        for kind in (FRAME, LESSON):
            for fact in self._facts.all(kind):
                named.setdefault(name_key(PurePath(shots_in(fact)[0]["source"]).stem), []).append(fact.id)
        return named
