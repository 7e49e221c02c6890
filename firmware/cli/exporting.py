"""The command that writes results for other tools, and the options that choose frames."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from firmware.cli.session import Session
from store.errors import LookbackError
from store.names import counted
from store.records import LESSON, PLACE
from store.register import Register

if TYPE_CHECKING:
    from firmware.frames import Selection

F = TypeVar("F", bound=Callable[..., Any])
DAY = click.DateTime(["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %B %Y", "%d %b %Y"])


def selection_options(command: F) -> F:
    """Gives a command `since`, `until` and `place`, for `selection_of`."""
    for option in (
        click.option("--place", metavar="NAME", help="Only the frames at this place."),
        click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="The last day to include."),
        click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first day to include."),
    ):
        command = option(command)
    return command


def selection_of(session: Session, since: date | None, until: date | None, place: str | None) -> "Selection":
    from firmware.frames import Selection
    from firmware.naming import existing

    since, until = (day.date() if isinstance(day, datetime) else day for day in (since, until))
    if since and until and since > until:
        raise LookbackError(f"--since {since} is after --until {until}")
    return Selection(
        since, until, None if place is None else existing(Register(session.store.facts, PLACE), place)
    )


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
@click.pass_obj
def export(session: Session, folder: Path) -> None:
    """Write frames.csv and cover.csv.

    Stale results are brought up to date first.

    \b
    Example:
      lookback export results/
    """
    from firmware import exporting

    frames = exporting.export(session.analyst(), folder)
    if not frames:
        session.feedback.warn(f"{session.store_folder}: has no frames yet, so the tables are empty")
    elif not session.store.facts.count(LESSON):
        session.feedback.warn(f"{session.store_folder}: has no lessons yet, so all cover is unknown")
    click.echo(f"Exported {counted(frames, 'frame')} to {folder}.")


COMMANDS = [export]
