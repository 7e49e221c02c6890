"""All stored views, and which place a query shows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from vision.arrays import Array, Bundle
from vision.places import decision
from vision.places.gist import between, nearest
from vision.places.matching import Grid, match
from vision.places.order import judge

CHECKS_BY_ROUND = (4, 4)  # a further round only while the answer is in the balance
VIEWS_IN_MEMORY = 128  # about 40 kB each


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
    leaning: str | None = None  # with no place: the one that a sure neighbouring frame would settle it for


class Atlas:
    """`gists` and `places` have a row for each stored view; `load` reads the rest of one by its row."""

    def __init__(
        self, gists: Array, places: Sequence[str], load: Callable[[int], Bundle], sites: Array | None = None
    ) -> None:
        self._gists, self._places = gists, places
        self._place_count = len(set(places))
        self._load = lru_cache(VIEWS_IN_MEMORY)(load)

    def recognize(self, query: Bundle, site: Array | None = None) -> Recognition:
        if not self._places:
            return Recognition(None, "no place has been taught", [])
        grid, checked = Grid(query), list[Candidate]()
        gist = query["gist"]
        for checks in CHECKS_BY_ROUND:
            checked += [self._check(grid, view) for view in self._shortlist(gist, checks, checked)]
            checked.sort(key=lambda candidate: -candidate.score)
            best = self._load(checked[0].view)
            chance = decision.chance_score(query, best, len(self._places))
            if decision.is_settled(checked[0].score, chance):
                break
            # Views like the best so far hold both a better match and the rivals that it must beat.
            gist = between(query["gist"], best["gist"])
        by_place: dict[str, Candidate] = {}
        for candidate in checked:
            by_place.setdefault(candidate.place, candidate)
        candidates = list(by_place.values())
        reason = decision.doubt(query, [candidate.score for candidate in candidates], chance)
        return Recognition(None if reason else candidates[0].place, reason, candidates)

    def look_alike(self, view: Bundle, place: str) -> str | None:
        rivals = [each for each in self.recognize(view).candidates if each.place != place]
        if rivals and rivals[0].score > decision.chance_score(
            view, self._load(rivals[0].view), len(self._places)
        ):
            return rivals[0].place
        return None

    def _check(self, query: Grid, view: int) -> Candidate:
        stored = Grid(self._load(view))
        return Candidate(self._places[view], view, *judge(query, stored, match(query, stored)))

    def _shortlist(self, gist: Array, count: int, checked: list[Candidate]) -> list[int]:
        """The `count` unchecked views nearest to `gist`. No one place takes every turn from its rivals."""
        done = {candidate.view for candidate in checked}
        turns: Counter[str] = Counter()
        views = []
        for view in nearest(self._gists, gist):
            if view not in done and turns[self._places[view]] < count - 1:
                turns[self._places[view]] += 1
                views.append(view)
                if len(views) == min(count, self._place_count * (count - 1)):
                    break
        return views
