"""Commands that test the hardware, and record from it."""

from itertools import takewhile
from pathlib import Path

import click

from firmware.cli.session import FOLDER, Session
from store.names import counted


@click.command()
@click.pass_obj
def doctor(session: Session) -> None:
    """Test each part, and name the fix for any that fails.

    Exits 1 if the device cannot work: that takes a camera, room on the card and the model.

    \b
    Example:
      systemctl stop lookback && lookback doctor
    """
    from firmware.daemon.doctor import Doctor
    from firmware.daemon.rigging import board_named

    board = board_named(session.board_name)
    for found in Doctor(board, session.settings, session.analyst(fetch=False)).examine():
        verdict = "ok" if found.works else "FAILED" if found.needed else "without"
        click.echo(f"{verdict:8}{found.part:12}{found.text}")
        session.feedback.failures += found.needed and not found.works


@click.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@click.option(
    "--interval",
    type=click.FloatRange(0.05, 86_400),
    default=1.0,
    show_default=True,
    help="Seconds between photos.",
)
@click.option(
    "--seconds", type=click.FloatRange(0), default=float("inf"), help="How long. By default, until Ctrl-C."
)
@click.pass_obj
def record(session: Session, folder: Path, interval: float, seconds: float) -> None:
    """Save photos and IMU samples, for `run --replay`.

    \b
    Example:
      lookback record monday/ --seconds 120
    """
    from firmware.daemon import recording
    from firmware.daemon.device import running
    from firmware.daemon.running import every

    session.stop_on_signals()
    rig, stop = session.rig(), session.feedback.stop
    with running(session.store.facts, rig, session.settings.site, stop) as device:
        end_s = rig.clock.monotonic_s() + seconds
        saved = recording.record(device, folder, takewhile(end_s.__ge__, every(interval, rig.clock)), stop)
    click.echo(f"Recorded {counted(saved, 'frame')} in {folder}.")


COMMANDS = [doctor, record]
