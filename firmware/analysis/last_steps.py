"""A frame's depth from the steps walked just before it, for when that could change its place."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from firmware.analysis.placing import DEPTH_PIXELS, Known
from firmware.frames.shots import image_of, poses_of_pair
from store.errors import BadFileError, DamageError
from store.fact import Fact
from store.records import FRAME, Shot
from store.store import Store
from vision import sweep
from vision.arrays import Array, Bundle, Image
from vision.depth import Depth
from vision.geometry import Pose
from vision.places import Atlas, Candidate, Recognition, decision
from vision.places.matching import Grid
from vision.places.order import DEPTH_WEIGHT, FEWEST_DEPTHS
from vision.ranks import spearman

AGES_S = (1.0, 3.0)  # a step or so back, and a few for a far view
OLDEST_S = 6.0
MOST_FACTS = 64  # to look back through
CONTENDERS = 3
LIKE_GROUND = 0.7  # the rank correlation of depth with height in the view


def could_change(
    known: Known | None, read: Callable[[str], Bundle], query: Bundle, answer: Recognition
) -> bool:
    """Whether the name could differ if depth spoke against some of the candidates, as strongly as it can.

    `read` gives a stored view by its fact id.
    """
    candidates = answer.candidates[:CONTENDERS]
    if not (known and candidates and isinstance(known.atlas, Atlas)):
        return False

    def stored(candidate: Candidate) -> Bundle:
        return read(known.views[candidate.view])

    best = stored(candidates[0])
    if np.isnan(best["depth"]).all():
        return False

    def named(factors: Sequence[float]) -> int | None:
        scores = [each.score * factor for each, factor in zip(candidates, factors, strict=True)]
        return (
            None
            if decision.doubt(query, sorted(scores, reverse=True), answer.chance)
            else int(np.argmax(scores))
        )

    def could(choices: Sequence[Sequence[float]]) -> bool:
        return len({named(factors) for factors in product(*choices)}) > 1

    either = (1, 1 - DEPTH_WEIGHT)
    if not could([either] * len(candidates)):
        return False
    rows, views = Grid(query).cells[0], [best, *map(stored, candidates[1:])]
    telling = [_is_telling(view, each.matches, rows) for view, each in zip(views, candidates, strict=True)]
    return could([either if each else (1,) for each in telling])


def _is_telling(view: Bundle, matches: Array, rows: Array) -> bool:
    """Whether a view's matched depths say more than that lower is nearer, as nearly any query's do."""
    depths = view["depth"][matches[:, 1]]
    known = np.isfinite(depths)
    return bool(
        known.sum() >= FEWEST_DEPTHS and spearman(depths[known], -rows[matches[known, 0]]) < LIKE_GROUND
    )


def walked_depth(store: Store, frame: Fact) -> Depth | None:
    """It rests on earlier frames alone, so it is the same whenever it is asked for."""
    if not (earlier := earlier_shots(store, frame)):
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


def earlier_shots(store: Store, frame: Fact) -> list[Shot]:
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
