"""How the device is: space, time, GPS and faults."""

import shutil
from datetime import UTC, datetime

from firmware.handheld.ui import Flow, Ui
from store.names import counted
from store.records import FRAME

OPTIONAL = {"GPS"}  # most devices have none, so its absence is no news on the home screen
TOLD_APART = {"space", "supply", "clock"}  # these have lines of their own


def summary(ui: Ui) -> list[str]:
    """For the home screen. It holds no clock, as the page stays up while the device sleeps."""
    lines = [counted(ui.store.facts.count(FRAME), "photo"), _space(ui)]
    if "space" in ui.device.faults.now():
        lines.append("Card full: paused")
    if not ui.device.moment()["trusted"]:
        lines.append("Clock not set: see More")
    elif (next_s := ui.daemon.outlook.next_shot_utc_s) and "space" not in ui.device.faults.now():
        lines.append(f"Next {when(ui, next_s)}")
    if ui.daemon.rig.system and ui.daemon.rig.system.health().under_voltage:
        lines.append("Battery low!")
    if faults := [part for part in ui.device.faults.now() if part not in OPTIONAL | TOLD_APART]:
        lines.append(f"Check {', '.join(faults)}: see More, Status")
    return lines


def status(ui: Ui) -> Flow | None:
    moment, fix, system = ui.device.moment(), ui.device.fix(), ui.daemon.rig.system
    lines = [*summary(ui)[:2], when(ui, moment["utc_s"]) + ("" if moment["trusted"] else " (not set)")]
    lines.append(f"{fix.latitude:.4f}, {fix.longitude:.4f}" if fix else "No GPS fix")
    if system and (health := system.health()).temperature_c is not None:
        lines.append(f"{health.temperature_c:.0f} °C" + (", battery low!" if health.under_voltage else ""))
    elif system and health.under_voltage:
        lines.append("Battery low!")
    faults = [f"{part}: {told}" for part, told in ui.device.faults.now().items() if part != "supply"]
    lines += faults or ["No faults"]
    ui.tell("Status", *lines)
    return None


def when(ui: Ui, utc_s: float) -> str:
    time = datetime.fromtimestamp(utc_s, ui.daemon.settings.site.zone or UTC)
    return f"{time.day} {time:%b %H:%M %Z}"


def _space(ui: Ui) -> str:
    free = f"{shutil.disk_usage(ui.store.folder).free / 1e9:.1f} GB"
    days = ui.daemon.outlook.days_left(ui.store.folder, ui.daemon.settings.capture.reserve_mb)
    return f"{free} free" if days is None else f"{free}: {counted(days, 'day')}"
