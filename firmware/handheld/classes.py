"""The classes on offer: those of the store, a ready list, and a new name."""

from collections.abc import Sequence

from firmware.analysis.labelling import class_names
from firmware.handheld.spelling import spell
from firmware.handheld.ui import Ui
from firmware.teaching.naming import checked
from store.errors import LookbackError
from store.records import CLASS
from store.register import Register
from store.store import Store

# The usual cover types of a vegetation survey, and what else is in most views. The commonest come first.
READY = (
    *("grass", "tree", "sky", "shrub", "bare soil", "rock", "water", "litter", "forb", "moss", "lichen"),
    *("fern", "sedge", "reed", "crop", "dead wood", "burnt", "sand", "gravel", "mud", "snow", "path", "road"),
    *("fence", "building", "person", "animal", "vehicle"),
)
NEW_NAME, SKIP = "New name…", "Cannot tell: skip"  # no class has a capital


def on_offer(store: Store, guesses: Sequence[str]) -> list[str]:
    """Likeliest first. A ready name that was renamed or merged is offered only as what it became."""
    register = Register(store.facts, CLASS)
    ready = [name for name in READY if not register.find(name)]
    return list(dict.fromkeys([*guesses, *class_names(store).values(), *ready]))


def pick_class(ui: Ui, names: Sequence[str], may_skip: bool) -> str | None:
    """A name, SKIP, or None for going back."""
    items = [*[SKIP] * may_skip, NEW_NAME, *names]
    if (at := ui.choose("What is it?", items, 0 if may_skip else 1)) is None:
        return None
    if items[at] != NEW_NAME:
        return items[at]
    name = ""
    while name := spell(ui, "New class", name) or "":
        try:
            return checked(name, CLASS)
        except LookbackError as error:
            ui.tell("Try another name", str(error))
    return None
