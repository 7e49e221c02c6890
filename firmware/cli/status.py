"""How the store and the device are. It answers at once, so it loads no numpy."""

import json
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from firmware.analysis.results import Results
from firmware.cli.session import Session, json_option
from firmware.daemon.space import pause_message, spare_bytes
from firmware.daemon.state import is_running, last_state
from store.names import counted
from store.read_only import is_read_only
from store.records import FRAME, LESSON, PLACE
from store.register import Roll


@click.command()
@json_option
@click.pass_obj
def status(session: Session, as_json: bool) -> None:
    """Count what the store holds, and say how the daemon is.

    Pending frames have no current result; `run` and `export` bring them up to date.

    \b
    Example:
      lookback status --json
    """
    facts = session.store.facts
    counts = {
        "frames": facts.count(FRAME),
        "lessons": facts.count(LESSON),
        "places": Roll(facts, PLACE).count(),
    }
    counts["pending"] = Results(session.store, session.engine_name).count_pending()
    lines = [f"{name:9}{value}" for name, value in {"store": session.store_folder, **counts}.items()]
    lines += [f"{name:9}{value}" for name, value in _of_daemon(session.store_folder)]
    click.echo(json.dumps(counts) if as_json else "\n".join(lines))


def _of_daemon(folder: Path) -> list[tuple[str, str]]:
    if is_read_only(folder):  # even asking whether the daemon runs writes a lock file
        return [("disk", "read-only, so nothing can be stored")]
    if (state := last_state(folder)) is None:
        return []
    running, outlook, faults = is_running(folder), state.outlook, dict(state.faults)
    alive = running or outlook.wake_utc_s is not None
    doing = "running" if running else "halted until its alarm" if alive else "not running"
    rows = [("daemon", ", ".join(filter(None, (doing, state.mode))))]
    if alive and outlook.next_shot_utc_s is not None:
        due = datetime.fromtimestamp(
            outlook.next_shot_utc_s, ZoneInfo(state.time_zone) if state.time_zone else UTC
        )
        rows.append(("next", f"{due:%Y-%m-%d %H:%M:%S %Z}"))
    spare, days = spare_bytes(folder, state.reserve_mb), outlook.days_left(folder, state.reserve_mb)
    lasting = "" if days is None else f", about {counted(days, 'day')}"
    rows.append(("space", f"{max(0, spare) / 1e9:.1f} GB above the reserve{lasting}"))
    pause = faults.pop("space", None)
    if spare < 0:  # measured here, as a full card keeps the daemon from saying so
        rows.append(("paused", pause_message(state.reserve_mb)))
    elif pause and running:
        rows.append(("paused", pause))
    return rows + [("fault" if running else "had", f"{part}: {told}") for part, told in faults.items()]


COMMANDS = [status]
