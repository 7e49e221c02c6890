"""Whether the best candidate is good enough to name. A wrong name is worse than none."""

import math
from collections.abc import Sequence

import numpy as np

from vision.arrays import Bundle

LEAST_DETAIL = 0.08  # the mean over a view's landmarks
FAINT_DETAIL = 0.3  # with less, the photo is the likelier cause of a poor match
CHANCE = 0.038
DUE_AGREEMENT, MOST_SHORTFALL = 0.25, 1.6  # the share of landmarks that should agree, in like light
LIKE_LIGHT = (0.65, 0.75)  # the likeness of tones over which that comes to apply
USUAL_LIKENESS, CHANCE_PER_LIKENESS = 0.6, 0.03
FEW_VIEWS, CHANCE_PER_TENFOLD = 10, 0.2
HOPELESS, SURE = 0.7, 2.0  # times the chance score
LEAD_OVER_SECOND, LEAD_OVER_THIRD = 1.1, 1.5
LEANING, LEANING_LEAD = 0.9, 1.5  # times the chance score, and the next place's score

BARE = "too dark, blurred or bare to tell"
NOT_CLOSE = "not close enough to any place taught"
TWO_ALIKE = "two places look about equally like this"


def chance_score(query: Bundle, view: Bundle, views: int, agreeing: int) -> float:
    """What a view of somewhere else may score.

    That is more when the two are alike in light and materials, and more for the luckiest of many `views`.
    In like light much of a true view agrees, so a score from few `agreeing` landmarks must be higher.
    """
    likeness = float(query["tone"] @ view["tone"])
    usual = CHANCE + CHANCE_PER_LIKENESS * max(0.0, likeness - USUAL_LIKENESS)
    landmarks = min(np.count_nonzero(each["detail"]) for each in (query, view))
    shortfall = min(max(1.0, DUE_AGREEMENT * landmarks / max(agreeing, 1)), MOST_SHORTFALL)
    narrowness = float(np.interp(likeness, LIKE_LIGHT, (1, shortfall)))
    tenfolds = math.log10(max(1, views / FEW_VIEWS))
    return usual * narrowness * (1 + CHANCE_PER_TENFOLD * tenfolds)


def is_settled(score: float, chance: float) -> bool:
    """Whether the best score so far is so low or so high that checking more views is not worth it."""
    return not HOPELESS * chance < score < SURE * chance


def doubt(query: Bundle, scores: Sequence[float], chance: float) -> str:
    """Why the first of `scores` (one for each place, best first) should not be named; empty if it should."""
    best, second, third = [*scores, 0.0, 0.0][:3]
    if (detail := query["detail"].mean()) < (FAINT_DETAIL if best < chance else LEAST_DETAIL):
        is_hidden = query["sharpness"][0] > max(LEAST_DETAIL, 2 * detail)
        return "little but sky or things that move" if is_hidden else BARE
    if best < chance:
        return NOT_CLOSE
    if best < LEAD_OVER_SECOND * second:
        return TWO_ALIKE
    if best < min(LEAD_OVER_THIRD * third, SURE * chance):
        return "several places look a little like this"
    return ""


def leans(query: Bundle, scores: Sequence[float], chance: float) -> bool:
    """Whether the best score is so near the bar, and so far ahead, that a neighbour may settle it."""
    best, second = [*scores, 0.0][:2]
    bar = max(LEANING * chance, LEANING_LEAD * second)
    return best >= bar and bool(query["detail"].mean() >= LEAST_DETAIL)
