"""The menu of things that are done now and then."""

from contextlib import closing

from firmware import stick
from firmware.daemon import calibrating
from firmware.handheld.clock import clock
from firmware.handheld.page import Page
from firmware.handheld.review import review
from firmware.handheld.status import status
from firmware.handheld.ui import Flow, Ui
from firmware.teaching import undoing
from store.errors import LookbackError

MODES = {"Handheld": "handheld", "Mounted: a season": "mounted", "Headless: a route": "headless"}
STEPS_OF_PROGRESS = 5  # each costs a refresh


def more(ui: Ui) -> Flow | None:
    flows: dict[str, Flow] = {
        "Copy to stick": copy_to_stick,
        "Review photos": review,
        "Status": status,
        "Set the clock": clock,
        "Calibrate": calibrate,
        "Change mode": change_mode,
        "Redo": redo,
        "Switch off": switch_off,
    }
    chosen = ui.choose("More", list(flows))
    return None if chosen is None else list(flows.values())[chosen]


def copy_to_stick(ui: Ui) -> Flow | None:
    if not (sticks := stick.sticks()):
        raise LookbackError("Plug in a USB stick, wait a moment, and try again.")
    folder = next((each for each in sticks if stick.is_paired(ui.store, each)), None)
    if folder is None:
        raise LookbackError("This stick is not paired. The owner pairs it with: lookback stick pair")
    ui.show(Page("Copying", [], ["Leave the stick in."]))
    try:
        *before, last = stick.copy_home(ui.analyst, folder, ui.analyst.engine.feedback).lines()
    except stick.StickError as error:
        raise LookbackError(f"The stick {error.cause}") from error
    ui.tell("Copied", last, *before)
    return None


def calibrate(ui: Ui) -> Flow | None:
    every = calibrating.steps_for(ui.device)
    if (chosen := ui.choose("Calibrate", ["Everything", *map(str.capitalize, every)])) is None:
        return None
    for step in calibrating.steps_for(ui.device, every[chosen - 1 : chosen] if chosen else ()):
        try:
            with closing(calibrating.prompts(ui.device, step, ui.daemon.stop)) as prompts:
                for text, progress in prompts:
                    done = int(progress * STEPS_OF_PROGRESS)
                    bar = "■" * done + "□" * (STEPS_OF_PROGRESS - done)
                    if ui.aim(Page(step.capitalize(), [None, None, None, "Stop"], [text, bar])):
                        return None
        except calibrating.NoCompassError:
            if chosen:
                raise
    ui.tell("Calibrated", "It is kept, and counts from now on.")
    return None


def change_mode(ui: Ui) -> Flow | None:
    if (chosen := ui.choose("Mode", list(MODES))) is not None:
        ui.daemon.change_settings({"capture.mode": list(MODES.values())[chosen]})
    return None


def redo(ui: Ui) -> Flow | None:
    ui.tell("Redone", f"Brought back {undoing.redo(ui.store.facts)}.")
    return None


def switch_off(ui: Ui) -> Flow | None:
    if (system := ui.daemon.rig.system) is None:
        raise LookbackError("This device cannot switch itself off.")
    if ui.confirm("Switch off?", "Off", "All photos are stored."):
        # The picture outlasts the power, so it says what is true then.
        ui.show(Page("Switched off", [], ["Wait until the green light stops, then take the power off."]))
        system.halt()
        ui.daemon.stop.set()
    return None
