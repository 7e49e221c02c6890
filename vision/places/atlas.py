"""All stored views, and which place a query shows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from vision.arrays import Array, Bundle
from vision.places import decision
from vision.places.gist import nearest
from vision.places.matching import Grid, match
from vision.places.order import judge

FEWEST_CHECKS, MOST_CHECKS = 4, 10
CHECKS_PER_PLACE = 3  # so that a place with many views leaves room for its rivals
NEAREST_VIEWS = 64
VIEWS_IN_MEMORY = 32  # about 0.2 MB each


@dataclass(frozen=True, eq=False)
class Candidate:
    place: str
    view: int
    score: float  # from 0 to 1
    matches: Array  # (m, 2), indices into the query's points and the view's


@dataclass(frozen=True, eq=False)
class Recognition:
    place: str | None
    reason: str  # why there is no place
    candidates: list[Candidate]  # best first, one for each place


class Atlas:
    """`gists` and `places` have a row for each stored view; `load` reads the rest of one by its row."""

    def __init__(self, gists: Array, places: Sequence[str], load: Callable[[int], Bundle]) -> None:
        self._gists, self._places = gists, places
        self._grid = lru_cache(VIEWS_IN_MEMORY)(lambda view: Grid(load(view)))

    def recognize(self, query: Bundle) -> Recognition:
        if not self._places:
            return Recognition(None, "no place has been taught", [])
        grid = Grid(query)
        best: dict[str, Candidate] = {}
        for checks, view in enumerate(self._shortlist(query), 1):
            place, stored = self._places[view], self._grid(view)
            found = Candidate(place, view, *judge(grid, stored, match(grid, stored)))
            if place not in best or found.score > best[place].score:
                best[place] = found
            candidates = sorted(best.values(), key=lambda candidate: -candidate.score)
            scores = [candidate.score for candidate in candidates]
            chance = decision.chance_score(query, self._grid(candidates[0].view).bundle)
            if checks >= MOST_CHECKS or (checks >= FEWEST_CHECKS and not 0.6 < scores[0] / chance < 2):
                break
        reason = "too dark, blurred or bare" if decision.is_blank(query) else decision.doubt(scores, chance)
        return Recognition(None if reason else candidates[0].place, reason, candidates)

    def _shortlist(self, query: Bundle) -> Iterator[int]:
        offered: Counter[str] = Counter()
        for view in nearest(self._gists, query["gist"], NEAREST_VIEWS):
            offered[self._places[view]] += 1
            if offered[self._places[view]] <= CHECKS_PER_PLACE:
                yield view
