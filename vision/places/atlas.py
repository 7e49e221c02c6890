"""All stored views, and which place a query shows."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from vision.arrays import Array, Bundle
from vision.places import decision
from vision.places.gist import Ranking
from vision.places.landmarks import cells_of
from vision.places.matching import Grid, match
from vision.places.order import judge
from vision.places.sites import NEAR_M, distances_m, likely, reach_m
from vision.places.verification import verify

MIN_CHECKS, CHECKS = 4, 6  # past the first, only while the last one was not hopeless
RANK_POWER = 0.1  # between near ties, the view that the gist put first goes first
HINTED_CHECKS = 2  # at least so many of the checks go to views that the position and heading point to
LOOK_ALIKE_CHECKS = 3
MAX_VERIFIED, CONTENDING = 2, 0.85  # of the places whose order score is this share of the best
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
    near: str | None = None  # with no place: the one whose far view this is
    chance: float = 0.0  # the score that the best had to beat


NOTHING_TAUGHT = Recognition(None, "no place has been taught", [])


class _Check:
    """A query against one view. Verifying costs as much as three matchings, so it waits until it matters."""

    def __init__(self, query: Grid, stored: Grid, place: str, view: int, rank: int) -> None:
        self._query, self._stored, self.place, self.view = query, stored, place, view
        self.prior = (1 + rank) ** -RANK_POWER
        self.order_score, self.matches = judge(query, stored, match(query, stored))
        self.likeness = float(query.bundle["tone"] @ stored.bundle["tone"])
        self.agreement, self.perspective = decision.CHANCE_AGREEMENT, 0.0
        self.score = decision.verified_score(self.order_score, self.agreement)

    def verify(self) -> None:
        if self.agreement is decision.CHANCE_AGREEMENT:
            self.agreement = verify(self._query.map, cells_of(self._stored.bundle))
            self.perspective = min(float(self._stored.bundle["perspective"][0]), self._query.perspective)
            by_lens = self.chance(1) * decision.lens_lead(self.agreement, self.perspective)
            self.score = max(decision.verified_score(self.order_score, self.agreement), by_lens)

    def chance(self, views: int) -> float:
        return decision.chance_score(self.likeness, self.perspective, views)


class Atlas:
    """`gists`, `places` and `sites` have a row for each stored view; `load` reads the rest of one."""

    def __init__(
        self, gists: Array, places: Sequence[str], load: Callable[[int], Bundle], sites: Array | None = None
    ) -> None:
        self._gists, self._places = gists, places
        self._sites = None if sites is None or np.isnan(sites).all() else np.asfortranarray(sites)
        self._place_count = len(set(places))
        cached = lru_cache(VIEWS_IN_MEMORY)(load)
        self._grid = lru_cache(GRIDS_IN_MEMORY)(lambda view: Grid(cached(view)))

    def recognize(self, query: Bundle, site: Array | None = None, error_m: float = 0.0) -> Recognition:
        """A `site` adds checks of the views that it points to, and rules out the places that are far off."""
        if not self._places:
            return NOTHING_TAUGHT
        grid, ranking, views = Grid(query), Ranking(self._gists, query["gist"]), len(self._places)
        if self._sites is None or site is None or np.isnan(site).all():
            return self._decide(query, self._search(grid, ranking, None), views)
        distances = distances_m(self._sites, site)
        if not (possible := self._within(distances, reach_m(error_m))).any():
            return Recognition(None, decision.TOO_FAR, _candidates(self._search(grid, ranking, None)))
        checked, views = self._search(grid, ranking, possible), int(possible.sum())
        if checked[0].score < decision.SURE * checked[0].chance(views):
            checked = self._with_hinted(grid, ranking, checked, likely(self._sites, site) & possible)
        if distances[checked[0].view] <= NEAR_M:
            views = int((distances <= NEAR_M).sum())  # only these had the chance to be both lucky and near
        return self._decide(query, checked, views)

    def look_alike(self, view: Bundle, place: str) -> str | None:
        """The other place that would be named for this view, were its own not taught."""
        grid, others = Grid(view), self._place_column != place
        rows = islice(Ranking(self._gists, view["gist"]).nearest(others), LOOK_ALIKE_CHECKS)
        checked = _verified([self._check(grid, row) for row in rows])
        return (
            checked[0].place if checked and checked[0].score > checked[0].chance(len(self._places)) else None
        )

    @cached_property
    def _place_column(self) -> Array:
        return np.array(list(self._places))

    @cached_property
    def _place_numbers(self) -> Array:
        return np.unique(self._place_column, return_inverse=True)[1]

    def _within(self, distances: Array, reach: float) -> Array:
        """The views of all places but those whose every known position is out of reach."""
        far, close = (
            np.bincount(self._place_numbers, each) for each in (distances > reach, distances <= reach)
        )
        within: Array = ((close > 0) | (far == 0))[self._place_numbers]
        return within

    def _search(self, query: Grid, ranking: Ranking, among: Array | None) -> list[_Check]:
        """The views that the picture alone points to, checked, best first."""
        turns, checked = Counter[str](), list[_Check]()
        for view in ranking.nearest(among):
            turns[self._places[view]] += 1
            if turns[self._places[view]] <= CHECKS // 2:  # no one place takes every turn from its rivals
                checked.append(self._check(query, view, len(checked)))
            is_spent = len(checked) >= MIN_CHECKS and checked[-1].order_score < decision.HOPELESS
            if (is_spent and len(self._places) > CHECKS) or len(checked) == min(
                CHECKS, self._place_count * (CHECKS // 2)
            ):
                break
        return _verified(checked)

    def _with_hinted(
        self, query: Grid, ranking: Ranking, checked: list[_Check], hinted: Array
    ) -> list[_Check]:
        done = [each.view for each in checked]
        unchecked = (view for view in ranking.nearest(hinted) if view not in done)
        more = islice(unchecked, max(0, HINTED_CHECKS - int(hinted[done].sum())))
        return _verified(checked + [self._check(query, view) for view in more])

    def _decide(self, query: Bundle, checked: list[_Check], views: int) -> Recognition:
        best, candidates, chance = checked[0], _candidates(checked), checked[0].chance(views)
        # The gist's order earns no name: it is arbitrary between twins.
        rivals = _one_a_place(checked)[1:]
        scores = [each.score for each in rivals]
        if views > decision.FEW_VIEWS:  # the shortlist is then all look-alikes, which may verify as well
            scores = [max(it.score, decision.verified_score(it.order_score, best.agreement)) for it in rivals]
        scores = [best.score, *sorted(scores, reverse=True)]
        reason, leans = decision.doubt(query, scores, chance), decision.leans(query, scores, chance)
        is_near = best.score < decision.SURE * chance and decision.is_only_near(
            best.agreement, best.perspective
        )
        if is_near and (leans or not reason):
            return Recognition(None, decision.NEAR, candidates, near=best.place, chance=chance)
        if reason:
            return Recognition(None, reason, candidates, best.place if leans else None, chance=chance)
        return Recognition(best.place, "", candidates, chance=chance)

    def _check(self, query: Grid, view: int, rank: int = 0) -> _Check:
        return _Check(query, self._grid(view), self._places[view], view, rank)


def _verified(checked: list[_Check]) -> list[_Check]:
    """Best first, with the contenders verified."""
    contenders = _one_a_place(sorted(checked, key=lambda each: -each.order_score))
    for each in contenders[:MAX_VERIFIED]:
        if each.order_score >= max(CONTENDING * contenders[0].order_score, decision.HOPELESS):
            each.verify()
    return sorted(checked, key=lambda each: -each.score * each.prior)


def _one_a_place(checked: list[_Check]) -> list[_Check]:
    firsts: dict[str, _Check] = {}
    for each in checked:
        firsts.setdefault(each.place, each)
    return list(firsts.values())


def _candidates(checked: list[_Check]) -> list[Candidate]:
    return [
        Candidate(it.place, it.view, math.tanh(it.score * it.prior), it.matches)
        for it in _one_a_place(checked)
    ]
