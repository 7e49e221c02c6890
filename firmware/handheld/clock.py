"""Setting the clock, one field at a time."""

import calendar
from datetime import UTC, datetime

from firmware.frames.timekeeping import YEARS, set_clock
from firmware.handheld.page import Key, Page
from firmware.handheld.ui import Flow, Ui

FIELDS = {"Year": YEARS, "Month": range(1, 13), "Day": range(1, 32), "Hour": range(24), "Minute": range(60)}


def clock(ui: Ui) -> Flow | None:
    zone = ui.daemon.settings.site.zone
    now = datetime.fromtimestamp(ui.device.moment()["utc_s"], zone or UTC)
    values = [now.year if now.year in YEARS else YEARS[0], now.month, now.day, now.hour, now.minute]
    at, quick = 0, False
    while 0 <= at < len(FIELDS):
        name, choices = list(FIELDS.items())[at]
        days = calendar.monthrange(values[0], values[1])[1]
        values[2], choices = min(values[2], days), choices[:days] if name == "Day" else choices
        parts = [f"{values[0]}", calendar.month_abbr[values[1]], *(f"{each:02}" for each in values[2:])]
        parts[at] = f"[{parts[at]}]"
        lines = [
            " ".join(parts[:3]),
            ":".join(parts[3:]),
            "",
            f"in {zone}" if zone else "in UTC, not local time",
        ]
        go_on = Key("Set" if name == "Minute" else "Next", tuple(values))
        label = ui.ask(
            Page(f"Clock: {name.lower()}", [go_on, Key("+", at, True), Key("−", at, True), "Back"], lines),
            quick,
        )
        if label in ("+", "−"):
            values[at] = choices[(choices.index(values[at]) + (1 if label == "+" else -1)) % len(choices)]
        else:
            at += -1 if label == "Back" else 1
        quick = True
    if at > 0:
        year, month, day, hour, minute = values
        time = datetime(year, month, day, hour, minute, tzinfo=zone or UTC)
        set_clock(ui.store.facts, ui.daemon.rig.clock, ui.daemon.rig.system, time.timestamp())
    return None
