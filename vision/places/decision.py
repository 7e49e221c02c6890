"""Whether the best candidate is good enough to name. A wrong name is worse than none."""

import math
from collections.abc import Sequence

from vision.arrays import Bundle

LEAST_DETAIL = 0.08  # the mean over a view's landmarks
CHANCE = 0.038
USUAL_LIKENESS, CHANCE_PER_LIKENESS = 0.6, 0.03
FEW_VIEWS, CHANCE_PER_TENFOLD = 10, 0.2
HOPELESS, SURE = 0.7, 2.0  # times the chance score
LEAD_OVER_SECOND, LEAD_OVER_THIRD = 1.1, 1.5
LEANING, LEANING_LEAD = 0.8, 1.25  # times the chance score, and the next place's score


def chance_score(query: Bundle, view: Bundle, views: int) -> float:
    """What a view of somewhere else may score.

    That is more when the two are alike in light and materials, and more for the luckiest of many `views`.
    """
    likeness = max(0.0, float(query["tone"] @ view["tone"]) - USUAL_LIKENESS)
    tenfolds = math.log10(max(1, views / FEW_VIEWS))
    return (CHANCE + CHANCE_PER_LIKENESS * likeness) * (1 + CHANCE_PER_TENFOLD * tenfolds)


def is_settled(score: float, chance: float) -> bool:
    """Whether the best score so far is so low or so high that checking more views is not worth it."""
    return not HOPELESS * chance < score < SURE * chance


def doubt(query: Bundle, scores: Sequence[float], chance: float) -> str:
    """Why the first of `scores` (one for each place, best first) should not be named; empty if it should."""
    best, second, third = [*scores, 0.0, 0.0][:3]
    if query["detail"].mean() < LEAST_DETAIL:
        is_sharp = query["sharpness"][0] >= LEAST_DETAIL
        return "little but sky or things that move" if is_sharp else "too dark, blurred or bare to tell"
    if best < chance:
        return "not close enough to any place taught"
    if best < LEAD_OVER_SECOND * second:
        return "two places look about equally like this"
    if best < min(LEAD_OVER_THIRD * third, SURE * chance):
        return "several places look a little like this"
    return ""


def leans(query: Bundle, scores: Sequence[float], chance: float) -> bool:
    """Whether the best score is so near the bar, and so far ahead, that a neighbour may settle it."""
    best, second = [*scores, 0.0][:2]
    return bool(query["detail"].mean() >= LEAST_DETAIL) and best >= max(
        LEANING * chance, LEANING_LEAD * second
    )
