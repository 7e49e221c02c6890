"""Whether the best candidate is good enough to name."""

from collections.abc import Sequence

from vision.arrays import Bundle

LEAST_DETAIL = 0.08  # the mean over a view's landmarks
BAR, BAR_PER_LIKENESS = 0.03, 0.03
LEAD = 1.1  # over the next place
CROWD_LEAD = 1.4  # over the fourth place
CROWD_RANK = 3


def is_blank(query: Bundle) -> bool:
    return bool(query["detail"].mean() < LEAST_DETAIL)


def chance_score(query: Bundle, view: Bundle) -> float:
    """What a view of somewhere else may reach: more, the closer the two are in light and materials."""
    return BAR + BAR_PER_LIKENESS * max(0.0, float(query["tone"] @ view["tone"]))


def doubt(scores: Sequence[float], chance: float) -> str:
    """Why the first of `scores` (one for each place, best first) should not be named; empty if it should."""
    if scores[0] < chance:
        return "not close enough to any place taught"
    if len(scores) > 1 and scores[0] < LEAD * scores[1]:
        return "two places look about equally like this"
    return ""
