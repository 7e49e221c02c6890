"""The home screen, and the loop that runs each flow and outlives its faults."""

import logging
from collections.abc import Callable

from drivers.errors import DeviceError
from firmware import stick
from firmware.feedback import StoppedError
from firmware.handheld.looking import look
from firmware.handheld.more import copy_to_stick, more
from firmware.handheld.page import Page
from firmware.handheld.panel import BlindError, UndoWantedError
from firmware.handheld.places import places
from firmware.handheld.status import summary
from firmware.handheld.teaching import teach
from firmware.handheld.ui import Flow, Ui
from firmware.handheld.whereabouts import still_to_do
from firmware.headless.button import mark_here
from firmware.teaching import undoing
from store.errors import LookbackError
from store.records import PLACE
from store.register import Roll

REFRESH_S = 600.0  # how often an idle home screen looks for news

log = logging.getLogger(__name__)


def run_flows(ui: Ui, start: Flow, going_on: Callable[[], bool]) -> None:
    flow: Flow | None = None
    while flow or (going_on() and not ui.daemon.stop.is_set()):
        try:
            flow = (flow or start)(ui)
        except StoppedError:
            raise
        except UndoWantedError:
            flow = undo
        except BlindError:
            flow = mark_here if ui.daemon.mode == "headless" else look
        except Exception as error:
            if not isinstance(error, LookbackError | DeviceError | OSError):
                log.exception("a screen failed")
            flow = _fault(error)


def home(ui: Ui) -> Flow | None:
    plugged = stick.sticks()
    flows: dict[str, Flow] = {"Photo": look, "Teach": teach, "Places": places, "More": more}
    if plugged != ui.sticks_offered:
        ui.sticks_offered = plugged
        if any(stick.is_paired(ui.store, each) for each in plugged):
            page = Page("USB stick", ["Photo", "Copy", None, "Back"], ["Copy the new photos to it?"])
            return {"Photo": look, "Copy": copy_to_stick}.get(ui.ask(page) or "")
    to_do = [still_to_do(ui)] if Roll(ui.store.facts, PLACE).count() else []
    page = Page("Lookback", list(flows), [*to_do, *summary(ui)])
    return flows.get(ui.ask(page, timeout_s=REFRESH_S, until=lambda: stick.sticks() != plugged) or "")


def undo(ui: Ui) -> Flow | None:
    facts = ui.store.facts
    if (last := undoing.next_to_undo(facts)) is None:
        ui.tell("Undo", "There is nothing to undo.")
    # It asks first: the last act may be a whole import, from weeks ago.
    elif ui.confirm("Take back?", "Undo", f"{last[0].upper()}{last[1:]}."):
        ui.tell("Undone", f"Took back {undoing.undo(facts)}.")
    return None


def _fault(error: Exception) -> Flow:
    if isinstance(error, LookbackError | DeviceError):
        lines = [str(error)]
    elif isinstance(error, OSError):
        lines = [f"{error.strerror or error}.", "Check the card and its free space."]
    else:
        lines = ["A fault in Lookback. Your photos are safe.", "Try again, or restart the device."]

    def tell(ui: Ui) -> Flow | None:
        return (
            look if ui.ask(Page("That did not work", ["Photo", None, None, "OK"], lines)) == "Photo" else None
        )

    return tell
