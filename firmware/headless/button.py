"""One press marks a place. Nothing is asked, since there may be no screen."""

import logging
from contextlib import suppress

from firmware.analysis.last_steps import earlier_shots
from firmware.analysis.model import NoModelError
from firmware.analysis.placing import measure_depth
from firmware.daemon.running import LONGEST_SILENCE_S
from firmware.frames.shots import poses_of_pair
from firmware.handheld.page import Page
from firmware.handheld.ui import Flow, Ui
from firmware.places import sweeping
from firmware.places.visiting import FIRST_VIEW, confirm
from store.errors import BadFileError, DamageError
from store.fact import Fact
from store.records import PLACE, Shot
from store.register import Register
from store.store import Store

SHOWN_S = 20.0

log = logging.getLogger(__name__)


def mark_here(ui: Ui) -> Flow | None:
    try:
        frame = ui.photo()
        with ui.daemon.workers.step(LONGEST_SILENCE_S):
            news = _file(ui, frame) or _mark(ui.store, frame)
    except Exception as error:
        log.warning("No place was marked: %s", error)  # a screen may not be there to say so
        raise
    log.info("%s", news)
    page = Page("Marked", ["Mark", None, None, "OK"], [news])
    return mark_here if ui.ask(page, timeout_s=SHOWN_S) == "Mark" else None


def _file(ui: Ui, frame: Fact) -> str | None:
    """A place that was marked twice would be mistaken for itself, and so never be named."""
    with suppress(NoModelError):
        if ui.analyst.views.known() and (
            place := ui.analyst.place_of(frame, ui.analyst.sighting(frame.value)).place
        ):
            confirm(ui.analyst, frame, place)
            return f'Filed a visit to "{Register(ui.store.facts, PLACE).name(place)}"'
    return None


def _mark(store: Store, frame: Fact) -> str:
    register, partner = Register(store.facts, PLACE), _partner(store, frame)
    # Places of one name are one place when stores merge, so two devices' names must differ.
    name = f"Mark {register.count() + 1}-{frame.key[:4].upper()}"
    sweeping.mark(store, name, FIRST_VIEW, [frame.value, *([partner] if partner else [])], frame)
    return f'Marked "{name}", with {"depth" if partner else "no depth"}'


def _partner(store: Store, frame: Fact) -> Shot | None:
    """A photo of the last steps that gives this one its depth."""
    for shot in earlier_shots(store, frame):
        with suppress(BadFileError, DamageError):  # its own analysis reports it
            jpegs = [store.photos.get(each["photo"]) for each in (frame.value, shot)]
            found = measure_depth(jpegs, poses_of_pair(store, frame.value, shot))
            if found and not found.reason:
                return shot
    return None
