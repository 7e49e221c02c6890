"""Running the mode that the settings name, and the next when the person changes it."""

import time
from functools import partial
from threading import Event

from firmware import headless, mounted
from firmware.daemon.running import Daemon
from firmware.handheld.home import home, run_flows
from firmware.handheld.more import more
from firmware.handheld.page import Page
from firmware.handheld.status import summary
from firmware.handheld.ui import Flow, Ui
from firmware.headless.button import mark_here

UNATTENDED = {"mounted": mounted.run, "headless": headless.run}
NEWS_S = 1800.0  # how often an unattended screen is brought up to date
SOONEST_NEWS_S = 180.0  # the panel's maker asks for this long between refreshes
HANDOVER_S = 15.0
LAST_REFRESH_S = 2.5  # from a stop. A full refresh can outlast the workers' grace
LONGEST_VISIT_S = 3000.0  # in the menus, where a copy may be under way. Then the board may halt again


def by_settings(daemon: Daemon, ui: Ui | None = None) -> None:
    ui, done = ui or Ui(daemon), Event()
    daemon.workers.start("keys", lambda: ui.listen(done))
    daemon.workers.start("screen", partial(_cut_refresh_short, daemon, done))
    ui.show(Page("Lookback", [], ["Starting…"]))
    has_screen = bool(daemon.rig.screen and daemon.rig.keys) and "screen" not in daemon.device.faults.now()

    def wanted() -> str:
        named = daemon.settings.capture.mode
        return named if named != "auto" else "handheld" if has_screen else "headless"

    try:
        while not daemon.stop.is_set():
            daemon.mode, daemon.mode_ended = wanted(), Event()
            left = Event()
            if daemon.mode == "handheld":
                left.set()
            else:
                daemon.workers.start("schedule", partial(UNATTENDED[daemon.mode], daemon), left)
            try:
                run_flows(
                    ui, home if daemon.mode == "handheld" else _unattended, lambda: wanted() == daemon.mode
                )
            finally:
                daemon.mode_ended.set()
                left.wait(HANDOVER_S)  # so that its last shot is stored, and its marks reach no other mode's
    finally:
        done.set()


def _cut_refresh_short(daemon: Daemon, done: Event) -> None:
    daemon.stop.wait()
    if daemon.rig.screen and not done.wait(LAST_REFRESH_S):
        daemon.rig.screen.close()


def _unattended(ui: Ui) -> Flow | None:
    daemon, start_s = ui.daemon, time.monotonic()
    daemon.attended_s = min(daemon.attended_s, daemon.rig.clock.monotonic_s())
    outlook, faults = daemon.outlook, set(daemon.device.faults.now())

    def has_news() -> bool:
        now = set(daemon.device.faults.now())
        if "space" in now ^ faults or (outlook.next_shot_utc_s is None and daemon.outlook != outlook):
            return True
        return time.monotonic() > start_s + SOONEST_NEWS_S and (daemon.outlook, now) != (outlook, faults)

    keys = ["Mark" if daemon.mode == "headless" else None, None, None, "More"]
    if (
        label := ui.ask(Page(daemon.mode.capitalize(), keys, summary(ui)), timeout_s=NEWS_S, until=has_news)
    ) != "More":
        return mark_here if label else None
    daemon.attended_s = daemon.rig.clock.monotonic_s() + LONGEST_VISIT_S
    return more
