"""A frame's depth from the steps walked just before it, for when that could change its place."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from firmware.placing import DEPTH_PIXELS, Views
from firmware.shots import image_of, poses_of_pair
from store.errors import BadFileError, DamageError
from store.fact import Fact
from store.records import FRAME, Shot
from store.store import Store
from vision import sweep
from vision.arrays import Array, Bundle, Image
from vision.depth import Depth
from vision.geometry import Pose
from vision.places import Atlas, Candidate, Recognition, decision
from vision.places.order import DEPTH_WEIGHT, FEWEST_DEPTHS

AGES_S = (1.0, 3.0)  # a step or so back, and a few for a far view
OLDEST_S = 6.0
MOST_FACTS = 64  # to look back through
CONTENDERS = 3


def could_change(store: Store, views: Views, query: Bundle, answer: Recognition) -> bool:
    """Whether the name could differ if depth spoke against some of the candidates, as strongly as it can."""
    known, candidates = views.known(), answer.candidates[:CONTENDERS]
    if not (known and candidates and isinstance(known.atlas, Atlas)):
        return False

    def stored(candidate: Candidate) -> Bundle:
        return views.described(store.facts.index.fact(known.views[candidate.view]))

    best = stored(candidates[0])
    if not _has_depth(best, candidates[0].matches):
        return False
    chance = decision.chance_score(query, best, len(known.views))

    def named(factors: Sequence[float]) -> int | None:
        scores = [each.score * factor for each, factor in zip(candidates, factors, strict=True)]
        return None if decision.doubt(query, sorted(scores, reverse=True), chance) else int(np.argmax(scores))

    def could(choices: Sequence[Sequence[float]]) -> bool:
        return len({named(factors) for factors in product(*choices)}) > 1

    either = (1, 1 - DEPTH_WEIGHT)
    # The rivals' views are read only if they matter.
    return could([either] * len(candidates)) and could(
        [either, *(either if _has_depth(stored(each), each.matches) else (1,) for each in candidates[1:])]
    )


def _has_depth(view: Bundle, matches: Array) -> bool:
    return bool(np.isfinite(view["depth"][matches[:, 1]]).sum() >= FEWEST_DEPTHS)


def walked_depth(store: Store, frame: Fact) -> Depth | None:
    """It rests on earlier frames alone, so it is the same whenever it is asked for."""
    if not (earlier := _earlier(store, frame)):
        return None

    def frames() -> Iterator[tuple[Image, Pose, None]]:
        shot = frame.value
        pose = poses_of_pair(store, shot, earlier[0])[0]
        yield image_of(store, shot, DEPTH_PIXELS), pose, None
        for other in earlier:
            with suppress(BadFileError, DamageError):  # its own analysis reports it
                yield image_of(store, other, DEPTH_PIXELS), poses_of_pair(store, shot, other)[1], None

    found = sweep.choose(frames(), keep_first=True, tries=1).depth
    return None if found.reason else found


def _earlier(store: Store, frame: Fact) -> list[Shot]:
    """The frames of the same boot that are nearest to each of `AGES_S`."""
    now, by_age = frame.value["moment"], {}
    for fact in store.facts.index.before(frame.id, MOST_FACTS):
        moment = fact.value.get("moment") if fact.kind == FRAME and fact.value else None
        if moment and moment["boot"] == now["boot"]:
            age_s = now["monotonic_s"] - moment["monotonic_s"]
            if 0 < age_s <= OLDEST_S and store.facts.get(FRAME, fact.key) == fact:
                by_age[age_s] = fact.value
    ages_s = {min(by_age, key=lambda age_s: abs(age_s - wanted_s)) for wanted_s in AGES_S if by_age}
    return [by_age[age_s] for age_s in sorted(ages_s)]
