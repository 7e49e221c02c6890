"""All stored views, and which place a query shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vision.arrays import Array, Bundle
from vision.ranks import spearman


@dataclass(frozen=True, eq=False)
class Candidate:
    place: str
    view: int
    score: float
    matches: Array  # (m, 2), indices into the query's points and the view's


@dataclass(frozen=True, eq=False)
class Recognition:
    place: str | None
    reason: str  # why there is no place
    candidates: list[Candidate]  # best first, one for each place


class Atlas:
    def __init__(self, gists: Array, places: Sequence[str], load: Callable[[int], Bundle]) -> None:
        self._gists, self._places, self._load = gists, places, load

    def recognize(self, query: Bundle) -> Recognition:
        if not self._places:
            return Recognition(None, "no place has been taught", [])
        checked = [self._check(query, int(view)) for view in np.argsort(-self._gists @ query["gist"])[:5]]
        best: dict[str, Candidate] = {}
        for candidate in sorted(checked, key=lambda candidate: -candidate.score):
            best.setdefault(candidate.place, candidate)
        candidates = list(best.values())
        if candidates[0].score < 0.22:
            return Recognition(None, "like no place taught", candidates)
        return Recognition(candidates[0].place, "", candidates)

    def _check(self, query: Bundle, number: int) -> Candidate:
        view = self._load(number)
        alike = query["features"] @ view["features"].astype(np.float32).T
        there = alike.argmax(axis=1)
        here = np.flatnonzero(alike.argmax(axis=0)[there] == np.arange(len(there)))
        there = there[here]
        order = sum(spearman(query["cells"][here, axis], view["cells"][there, axis]) for axis in (0, 1)) / 2
        score = len(here) / len(alike) * order
        return Candidate(self._places[number], number, score, np.column_stack([here, there]))
