"""One lesson from those that several devices taught on one photo, so that a merge loses no dab."""

import base64
from collections.abc import Sequence
from functools import reduce

from store.checksum import digest
from store.errors import BadFileError
from store.fact import Fact
from store.records import Dab

JOINED = "+"  # in the id of a lesson that the index made, and that no log holds


def joined(history: Sequence[Fact]) -> Fact:
    """For a photo's lessons that are not undone, oldest first: the latest file's mask under every dab."""
    start = max((i + 1 for i, fact in enumerate(history) if fact.value is None), default=0)
    lessons, last = history[start:], history[-1]
    base, dabs = last, dict[Dab, None]()
    for lesson in lessons:
        new = [tuple(dab) for dab in lesson.value.get("dabs", []) if tuple(dab) not in dabs]
        dabs |= dict.fromkeys(new)
        if not new:  # a dab says nothing of which file is right
            base = last if lesson.value["taught_as"] == last.value["taught_as"] else lesson
    drawn = {tuple(dab) for dab in base.value.get("dabs", [])} if lessons else set()
    if not (missing := [dab for dab in dabs if dab not in drawn]):
        return base
    from store.formats.annotation import Annotation, overlaid  # slow to import, and seldom needed

    under = Annotation.from_png(base.value["classes"], base64.b64decode(base.value["mask"]))
    size = under.mask.shape[1], under.mask.shape[0]
    try:
        whole = reduce(overlaid, (Annotation.dab(key, size, *disc) for key, *disc in missing), under)
    except BadFileError:  # more classes than a mask can hold
        return base
    value = base.value | {
        "classes": list(whole.classes),
        "mask": base64.b64encode(whole.to_png()).decode(),
        "dabs": [*base.value.get("dabs", []), *map(list, missing)],
    }
    return Fact(last.id + JOINED + digest([each.id for each in lessons]), last.kind, last.key, value)
