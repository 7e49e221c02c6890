"""All stored views, and which place a query shows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from vision.arrays import Array, Bundle
from vision.places import decision
from vision.places.gist import Ranking, between
from vision.places.matching import Grid, match
from vision.places.order import judge
from vision.places.sites import likely, near

CHECKS_BY_ROUND = (4, 4)  # a further round only while the answer is in the balance
HINTED_CHECKS = 2  # at least so many of the checks go to views that the position and heading point to
LOOK_ALIKE_CHECKS = 3
VIEWS_IN_MEMORY = 128  # about 40 kB each
GRIDS_IN_MEMORY = 48  # about 150 kB each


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


NOTHING_TAUGHT = Recognition(None, "no place has been taught", [])


class Atlas:
    """`gists`, `places` and `sites` have a row for each stored view; `load` reads the rest of one."""

    def __init__(
        self, gists: Array, places: Sequence[str], load: Callable[[int], Bundle], sites: Array | None = None
    ) -> None:
        self._gists, self._places = gists, places
        self._sites = None if sites is None or np.isnan(sites).all() else np.asfortranarray(sites)
        self._place_count = len(set(places))
        self._load = cached = lru_cache(VIEWS_IN_MEMORY)(load)
        self._grid = lru_cache(GRIDS_IN_MEMORY)(lambda view: Grid(cached(view)))

    def recognize(self, query: Bundle, site: Array | None = None) -> Recognition:
        """`site` only adds checks and lowers the bar for near views, so a false one hides nothing."""
        if not self._places:
            return NOTHING_TAUGHT
        grid, ranking = Grid(query), Ranking(self._gists, query["gist"])
        checked = self._search(grid, ranking)
        views = len(self._places)
        if self._sites is not None and site is not None and not np.isnan(site).all():
            if checked[0].score < decision.SURE * self._chance(query, checked[0], views):
                checked = self._with_hinted(grid, ranking, checked, likely(self._sites, site))
            if (close := near(self._sites, site))[checked[0].view]:
                views = int(close.sum())  # only these had the chance to be both lucky and near
        return self._decide(query, checked, views)

    def look_alike(self, view: Bundle, place: str) -> str | None:
        """The other place that would be named for this view, were its own not taught."""
        grid, others = Grid(view), self._place_column != place
        for row in islice(Ranking(self._gists, view["gist"]).nearest(others), LOOK_ALIKE_CHECKS):
            rival = self._check(grid, row)
            if rival.score > self._chance(view, rival, len(self._places)):
                return rival.place
        return None

    @cached_property
    def _place_column(self) -> Array:
        return np.array(self._places)

    def _search(self, query: Grid, ranking: Ranking) -> list[Candidate]:
        """The views that the picture alone points to, checked, best first."""
        first, second = CHECKS_BY_ROUND
        checked = _best_first(
            [self._check(query, view) for view in self._shortlist(ranking.nearest(), first, [])]
        )
        best = checked[0]
        if decision.is_settled(best.score, self._chance(query.bundle, best, len(self._places))):
            return checked
        # Views like the best so far hold both a better match and the rivals that it must beat.
        ranking = Ranking(self._gists, between(query.bundle["gist"], self._gists[best.view]))
        more = self._shortlist(ranking.nearest(), second, checked)
        return _best_first(checked + [self._check(query, view) for view in more])

    def _with_hinted(
        self, query: Grid, ranking: Ranking, checked: list[Candidate], hinted: Array
    ) -> list[Candidate]:
        done = [candidate.view for candidate in checked]
        unchecked = (view for view in ranking.nearest(hinted) if view not in done)
        more = islice(unchecked, max(0, HINTED_CHECKS - int(hinted[done].sum())))
        return _best_first(checked + [self._check(query, view) for view in more])

    def _decide(self, query: Bundle, checked: list[Candidate], views: int) -> Recognition:
        by_place: dict[str, Candidate] = {}
        for candidate in checked:
            by_place.setdefault(candidate.place, candidate)
        candidates = list(by_place.values())
        best, scores = candidates[0], [candidate.score for candidate in candidates]
        chance = self._chance(query, best, views)
        if reason := decision.doubt(query, scores, chance):
            return Recognition(
                None, reason, candidates, best.place if decision.leans(query, scores, chance) else None
            )
        return Recognition(best.place, "", candidates)

    def _chance(self, query: Bundle, candidate: Candidate, views: int) -> float:
        return decision.chance_score(query, self._load(candidate.view), views, len(candidate.matches))

    def _check(self, query: Grid, view: int) -> Candidate:
        stored = self._grid(view)
        return Candidate(self._places[view], view, *judge(query, stored, match(query, stored)))

    def _shortlist(self, ranked: Iterator[int], count: int, checked: list[Candidate]) -> list[int]:
        """The first `count` unchecked views. No one place takes every turn from its rivals."""
        done = {candidate.view for candidate in checked}
        turns: Counter[str] = Counter()
        views = []
        for view in ranked:
            if view not in done and turns[self._places[view]] < count - 1:
                turns[self._places[view]] += 1
                views.append(view)
                if len(views) == min(count, self._place_count * (count - 1)):
                    break
        return views


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)
