"""The means that a pruned frame keeps, and the series that each of them belongs to."""

from collections.abc import Mapping
from typing import Any

from firmware.feedback import Feedback
from firmware.season.layers import Region, SeriesKey
from firmware.season.regions import drawn_regions
from firmware.season.timeline import Entry, Timeline
from store.fact import UNDO, Fact
from store.past import name_of
from store.records import REGION, Kept


def to_keep(frame_id: str, means: Mapping[Region, list[float]]) -> dict[str, Any]:
    """The part of a `pruned` fact."""
    placed = {region.key: region.placed(frame_id) for region in means}
    return {
        "printed": next((each.stencil.printed for each in placed.values() if each), (0, 0)),
        "greenness": {region.key: rgb for region, rgb in means.items()},
        "masks": {key: list(each.layer.ids) for key, each in placed.items() if each},
    }


class KeptMeans:
    def __init__(self, timeline: Timeline, feedback: Feedback) -> None:
        self._timeline, self._feedback, self._facts = timeline, feedback, timeline.store.facts
        self._revision = name_of(self._facts.index)
        self._drawn: dict[str | None, dict[str, Region]] = {}  # by revision

    def series_of(self, entry: Entry, pruned: Fact, region: Region) -> SeriesKey:
        """That of today's mask if the frame was measured with it, and else one of the earlier mask's own."""
        kept: Kept = pruned.value
        ids = kept.get("masks", {}).get(region.key) or self._inferred(entry, pruned, region)
        same = (layer.series_mask for layer in region.layers if not set(ids).isdisjoint(layer.ids))
        return SeriesKey(self._timeline.scene_of(entry), next(same, ids[0]))

    def _inferred(self, entry: Entry, pruned: Fact, region: Region) -> tuple[str, ...]:
        """Earlier releases kept no mask's ids, but only the revision of the teaching."""
        revision, then = pruned.value.get("revision"), None
        if revision == self._revision:
            then = region
        elif region.kind == "drawn":
            if revision not in self._drawn:
                found = drawn_regions(self._timeline, self._drawings_before(pruned.id), self._feedback)
                self._drawn[revision] = {each.key: each for each in found}
            then = self._drawn[revision].get(region.key)
        placed = then and then.placed(entry.id)
        return placed.layer.ids if placed else (f"revision {revision}",)

    def _drawings_before(self, fact_id: str) -> list[Fact]:
        """Those that stood when a fact was made."""

        def was_undone(action: str) -> bool:
            said = [each.value for each in self._facts.index.history(UNDO, action) if each.id < fact_id]
            return bool(said and said[-1])

        earlier = (each for each in self._facts.index.said(REGION) if each.id < fact_id)
        latest = {each.key: each for each in earlier if not (each.action and was_undone(each.action))}
        return [each for each in latest.values() if each.value]
