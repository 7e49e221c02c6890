"""Whether the best candidate is good enough to name. A wrong name is worse than none."""

import math
from collections.abc import Sequence

import numpy as np

from vision.arrays import Bundle
from vision.places.verification import Agreement

LEAST_DETAIL = 0.08  # the mean over a view's landmarks
FAINT_DETAIL = 0.3  # with less, the photo is the likelier cause of a poor match
# These were fitted together on real photos: see docs/methods/places.md before changing one.
CHANCE = 0.0107
USUAL_LIKENESS, CHANCE_PER_LIKENESS, CHANCE_PER_PERSPECTIVE = 0.6, 1.27, 0.112  # e-folds
MIN_PERSPECTIVE = 3.3  # any view matches itself so well by chance
USUAL_UPPER, UPPER_POWER = 0.1, 0.45
USUAL_STRENGTH, STRENGTH_POWER = 7.0, 0.35
LENS_BAR, LENS_PER_SIDES, LENS_PER_PERSPECTIVE = 1.85, 6.45, 0.372  # e-folds, beside the strength's own
CHANCE_AGREEMENT = Agreement(strength=3.0, octaves=0.0, upper=0.02, ground=0.0, sides=0.0)
LENS_OCTAVES, NEAR_OCTAVES = 0.3, 0.4
NEAR_GROUND = 0.47  # of the upper half's agreement
FEW_VIEWS = 10
TENFOLDS, CHANCE_BY_TENFOLDS = (1, 2, 3, 4), (1.0, 1.25, 1.7, 2.0)  # of the number of views
HOPELESS = 0.011  # an order score that no verification could save
SURE = 2.0  # times the chance score
LEAD_OVER_SECOND, LEAD_OVER_THIRD = 1.1, 1.4
LEANING, LEANING_LEAD = 0.9, 1.5  # times the chance score, and the next place's score

BARE = "too dark, blurred or bare to tell"
NOT_CLOSE = "not close enough to any place taught"
NEAR = "the far view is the same, but not the spot"
TOO_FAR = "too far from any place taught"
TWO_ALIKE = "two places look about equally like this"


def chance_score(likeness: float, perspective: float, views: int) -> float:
    """What a view of somewhere else may score.

    That is more when the two are alike in light and materials, more when both run to a vanishing point,
    and more for the luckiest of many `views`.
    """
    folds = CHANCE_PER_LIKENESS * max(0.0, likeness - USUAL_LIKENESS)
    folds += CHANCE_PER_PERSPECTIVE * max(perspective, MIN_PERSPECTIVE)
    return CHANCE * math.exp(folds) * float(np.interp(math.log10(views), TENFOLDS, CHANCE_BY_TENFOLDS))


def verified_score(order_score: float, agreement: Agreement) -> float:
    """The ground is left out, since all paths have it."""
    upper = max(agreement.upper, CHANCE_AGREEMENT.upper) / USUAL_UPPER
    strength = max(agreement.strength, CHANCE_AGREEMENT.strength) / USUAL_STRENGTH
    return float(order_score * upper**UPPER_POWER * strength**STRENGTH_POWER)


def lens_lead(agreement: Agreement, perspective: float) -> float:
    """How many times chance the case for another lens is, or 0. A zoom agrees to the sides, unlike a walk."""
    if agreement.octaves < LENS_OCTAVES:
        return 0.0
    folds = LENS_PER_SIDES * agreement.sides - LENS_PER_PERSPECTIVE * perspective - LENS_BAR
    return lead if (lead := agreement.strength * math.exp(folds)) >= 1 else 0.0


def is_only_near(agreement: Agreement, perspective: float) -> bool:
    """The same far view, at another scale and over other ground."""
    is_walked = agreement.octaves > NEAR_OCTAVES and agreement.ground < NEAR_GROUND * agreement.upper
    return is_walked and not lens_lead(agreement, perspective)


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
