"""Neighbouring frames of a sequence support each other."""

from collections.abc import Sequence

NEIGHBOURS = 3  # frames each way


def supported(sure: Sequence[str | None], leaning: Sequence[str | None]) -> list[str | None]:
    """Each frame's place. One that leans to a place gets it from a sure frame near by, if all the frames
    between lean there too. Support is never passed on, so a name cannot creep along a path."""
    named = list(sure)
    for start, place in enumerate(sure):
        for step in (-1, 1):
            for at in range(start + step, start + step * (NEIGHBOURS + 1), step):
                if not (place and 0 <= at < len(sure) and sure[at] is None and leaning[at] == place):
                    break
                named[at] = place
    return named
