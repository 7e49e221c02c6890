"""What people say of frames and views. It overrules what was measured."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from store.fact import Draft, Fact
from store.facts import Action, Facts
from store.records import FRAME, MOVE, SAME_VIEW, VERDICT


class Ruling(NamedTuple):
    is_good: bool | None
    has_moved: bool


def ruling_of(facts: Facts, frame: Fact) -> Ruling:
    verdict = facts.get(VERDICT, frame.key)
    return Ruling(verdict.value if verdict else None, facts.get(MOVE, frame.key) is not None)


def same_views(facts: Facts) -> Iterator[tuple[Fact, Fact]]:
    """The pairs of frames that are said to have one view."""
    for fact in facts.all(SAME_VIEW):
        if (earlier := facts.get(FRAME, fact.value)) and (later := facts.get(FRAME, fact.key)):
            yield earlier, later


def rule(facts: Facts, frames: Sequence[Fact], values: dict[str, object]) -> int:
    """Say these things, by kind of fact, of each frame, as one action. Returns how many frames it changed."""
    drafts = [
        Draft(kind, key, value)
        for key in dict.fromkeys(frame.key for frame in frames)
        for kind, value in values.items()
        if value != (fact.value if (fact := facts.get(kind, key)) else None)
    ]
    if drafts:
        facts.commit(drafts, Action())
    return len({draft.key for draft in drafts})
