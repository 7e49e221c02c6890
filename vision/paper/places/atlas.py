"""Compare a query with every stored view, and decide."""

from collections.abc import Callable, Iterable, Sequence

from vision.arrays import Array, Bundle
from vision.paper.places.settings import Settings
from vision.paper.places.similarity import match, score
from vision.places import NOTHING_TAUGHT, Candidate, Recognition
from vision.places.decision import BARE, NOT_CLOSE, TWO_ALIKE

LEAST_FEATURES = 50  # among fewer, a handful of chance matches is a large share
MOST_CANDIDATES = 8


class Atlas:
    """`places` has a row for each stored view, and `load` reads one. Only one is held at a time."""

    def __init__(self, places: Sequence[str], load: Callable[[int], Bundle], settings: Settings) -> None:
        self._places, self._load, self._settings = places, load, settings

    def recognize(self, query: Bundle, site: Array | None = None, error_m: float = 0.0) -> Recognition:
        if not self._places:
            return NOTHING_TAUGHT
        return decide(query, (self._check(query, row) for row in range(len(self._places))), self._settings)

    def look_alike(self, view: Bundle, place: str) -> str | None:
        rivals = (self._check(view, row) for row, each in enumerate(self._places) if each != place)
        return decide(view, rivals, self._settings._replace(least_lead=1)).place

    def _check(self, query: Bundle, row: int) -> Candidate:
        view = self._load(row)
        matches = match(query, view)
        return Candidate(self._places[row], row, score(query, view, matches, self._settings), matches)


def decide(query: Bundle, checked: Iterable[Candidate], settings: Settings) -> Recognition:
    """The paper's section 4.3. The runner-up is the best view of another place."""
    if len(query["points"]) < LEAST_FEATURES:
        return Recognition(None, BARE, [])
    candidates = _leaders(checked)
    best, second = [*(each.score for each in candidates), 0.0, 0.0][:2]
    if not best or best < settings.least_score:
        return Recognition(None, NOT_CLOSE, candidates)
    if best < settings.least_lead * second:
        return Recognition(None, TWO_ALIKE, candidates)
    return Recognition(candidates[0].place, "", candidates)


def _leaders(checked: Iterable[Candidate]) -> list[Candidate]:
    """The best view of each of the best few places, best first."""
    leaders: dict[str, Candidate] = {}
    for candidate in checked:
        if candidate.place not in leaders or candidate.score > leaders[candidate.place].score:
            leaders[candidate.place] = candidate
        if len(leaders) > MOST_CANDIDATES:
            del leaders[min(leaders.values(), key=lambda each: each.score).place]
    return sorted(leaders.values(), key=lambda each: -each.score)
