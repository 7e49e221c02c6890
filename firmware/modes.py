"""Running the mode that the settings name, and the next when the person changes it."""

from functools import partial
from threading import Event

from firmware import headless, mounted
from firmware.daemon import Daemon
from firmware.handheld.home import home, run_flows
from firmware.handheld.more import more
from firmware.handheld.page import Page
from firmware.handheld.status import summary
from firmware.handheld.ui import Flow, Ui

UNATTENDED = {"mounted": mounted.run, "headless": headless.run}
NEWS_S = 1800.0  # how often an unattended screen is brought up to date


def by_settings(daemon: Daemon, ui: Ui | None = None) -> None:
    ui, done = ui or Ui(daemon), Event()
    daemon.workers.start("keys", lambda: ui.listen(done))
    ui.show(Page("Lookback", [], ["Starting…"]))
    has_screen = bool(daemon.rig.screen and daemon.rig.keys) and "screen" not in daemon.device.faults.now()

    def wanted() -> str:
        named = daemon.settings.capture.mode
        return named if named != "auto" else "handheld" if has_screen else "headless"

    try:
        while not daemon.stop.is_set():
            daemon.mode, daemon.mode_ended = wanted(), Event()
            if daemon.mode != "handheld":
                daemon.workers.start("schedule", partial(UNATTENDED[daemon.mode], daemon))
            try:
                run_flows(
                    ui, home if daemon.mode == "handheld" else _unattended, lambda: wanted() == daemon.mode
                )
            finally:
                daemon.mode_ended.set()
    finally:
        done.set()


def _unattended(ui: Ui) -> Flow | None:
    page = Page(ui.daemon.mode.capitalize(), [None, None, None, "More"], summary(ui))
    return more if ui.ask(page, timeout_s=NEWS_S) else None
